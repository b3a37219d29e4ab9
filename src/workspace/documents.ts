import { cpSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { look } from './places.ts';

const NAMES = ['spec.md', 'requirements.md', 'design.md', 'proposal.md', 'research.md', 'data-model.md'];

/** The documents that planning tools keep beside a plan. Spec-kit calls its design `plan.md`, beside `tasks.md`. */
export function documentsBeside(root: string, source: string): string[] {
  const names = source.endsWith('tasks.md') ? [...NAMES, 'plan.md'] : NAMES;
  const paths = isAbsolute(source) ? [] : names.map((name) => join(dirname(source), name));
  return paths.filter((path) => path !== source && look(join(root, path))?.isFile());
}

/** What a sub-agent is told to read need not have been committed, so a worktree is given copies. */
export const briefingFiles = (root: string, source: string): string[] =>
  ['AGENTS.md', ...documentsBeside(root, source)].filter((path) => look(join(root, path))?.isFile());

export function copyBriefingFiles(from: string, to: string, source: string): void {
  for (const path of briefingFiles(from, source)) if (!look(join(to, path))) cpSync(join(from, path), join(to, path));
}
