// Finds what later commits have taken back of a run's work, on purpose or from files that were out of date.
import { STEP_TRAILER, sinceOf } from './commit.ts';
import type { Git } from './git.ts';

/** `from` and `to` are the ids of a file's contents. */
type Change = { path: string; from: string; to: string; isUndone: boolean };

/** The files of a step's commit that are back as they were before it, and whether those are all that it changed. */
export type Undone = { paths: string[]; isWhole: boolean };

/** By step. Only the exact reverse of a change counts, and only in a commit that no run has made. */
export async function undoneSteps(git: Git, startedAtMs: number): Promise<Map<string, Undone>> {
  const script = `git log -z --reverse --topo-order --no-show-signature --since="@$1 +0000" --format='/%B' \\
    --raw --root --relative --no-abbrev --no-renames HEAD --`;
  const entries = (await git.entries(script, { args: [sinceOf(startedAtMs)] })).values();
  const [byStep, byPath] = [new Map<string, Change[]>(), new Map<string, Change[]>()];
  let own: Change[] | undefined;
  for (const entry of entries) {
    if (entry.startsWith('/')) {
      const step = new RegExp(`^${STEP_TRAILER}: (\\S+)`, 'm').exec(entry)?.[1];
      own = step === undefined ? undefined : [];
      if (step && own) byStep.set(step, own);
      continue;
    }
    const [[, , from = '', to = ''], path = ''] = [entry.split(' '), entries.next().value];
    const earlier = byPath.get(path) ?? [];
    if (own) {
      const change = { path, from, to, isUndone: false };
      own.push(change);
      byPath.set(path, [...earlier, change]);
      continue;
    }
    const redone = earlier.findLast((one) => one.isUndone && one.from === from && one.to === to);
    const last = earlier.findLast((one) => !one.isUndone);
    if (redone) redone.isUndone = false;
    else if (last && from !== to && last.from === to && last.to === from) last.isUndone = true;
  }
  const undone = new Map<string, Undone>();
  for (const [step, changes] of byStep) {
    const paths = changes.filter(({ isUndone }) => isUndone).map(({ path }) => path);
    if (paths.length > 0) undone.set(step, { paths, isWhole: paths.length === changes.length });
  }
  return undone;
}
