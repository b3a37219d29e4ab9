import { dirname, isAbsolute, join } from 'node:path';
import { look } from './places.ts';

const NAMES = ['spec.md', 'requirements.md', 'design.md', 'proposal.md', 'research.md', 'data-model.md'];

/** The documents that planning tools keep beside a plan. Spec-kit calls its design `plan.md`, beside `tasks.md`. */
export function documentsBeside(root: string, source: string): string[] {
  const names = source.endsWith('tasks.md') ? [...NAMES, 'plan.md'] : NAMES;
  const paths = isAbsolute(source) ? [] : names.map((name) => join(dirname(source), name));
  return paths.filter((path) => path !== source && look(join(root, path))?.isFile());
}
