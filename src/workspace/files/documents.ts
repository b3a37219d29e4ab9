import { cpSync, utimesSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { statAt } from './places.ts';

/** Where projects write down their rules for coding agents. */
export const RULES_FILES = ['AGENTS.md', 'CLAUDE.md'];
const NAMES = ['spec.md', 'requirements.md', 'design.md', 'proposal.md', 'research.md', 'data-model.md'];

/** The documents that planning tools keep beside a plan. Spec-kit calls its design `plan.md`, beside `tasks.md`. */
export function documentsBeside(root: string, source: string): string[] {
  const names = source.endsWith('tasks.md') ? [...NAMES, 'plan.md'] : NAMES;
  const paths = isAbsolute(source) ? [] : names.map((name) => join(dirname(source), name));
  return paths.filter((path) => path !== source && statAt(join(root, path))?.isFile());
}

/** A copy is given this time, which any edit takes away. */
const COPIED_AT = new Date(1000);

export const isUntouchedCopy = (path: string): boolean => statAt(path)?.mtimeMs === COPIED_AT.getTime();

/** What a sub-agent is told to read need not have been committed, so a worktree is given copies. */
export function copyBriefingFiles(from: string, to: string, source: string): void {
  for (const path of [...RULES_FILES, ...documentsBeside(from, source)]) {
    const [original, copy] = [join(from, path), join(to, path)];
    if (!statAt(original)?.isFile() || (statAt(copy) && !isUntouchedCopy(copy))) continue;
    cpSync(original, copy);
    utimesSync(copy, COPIED_AT, COPIED_AT);
  }
}
