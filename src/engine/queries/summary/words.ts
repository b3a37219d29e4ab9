// Phrases that the terminal, the report and the page have in common.
import { count, duration, list } from '../../../core/text/wording.ts';
import type { TaskStatus } from '../../../persistence/run/progress.ts';

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** Such as "2 of 4 tasks done, 2 skipped". Only a completed task is done. */
export function tallyOf(tasks: readonly { status: TaskStatus }[]): string {
  const having = (wanted: TaskStatus): number => tasks.filter(({ status }) => status === wanted).length;
  const others = (['provisional', 'skipped'] as const).flatMap((one) =>
    having(one) > 0 ? `${having(one)} ${one}` : [],
  );
  return [`${having('completed')} of ${count(tasks.length, 'task')} done`, ...others].join(', ');
}

/** Such as "Task 2" or "Tasks 1, 3". */
export const namesOf = (tasks: readonly number[]): string =>
  `Task${tasks.length === 1 ? '' : 's'} ${list(tasks.map(String), 12)}`;

type Place = { branch: string | null; isCommitting: boolean; worktree: string | null };

/** Where the run's code is, to follow "The code is". */
export function whereabouts({ branch, isCommitting, worktree }: Place): string {
  if (!isCommitting) return 'in this folder, uncommitted';
  if (branch === null) return 'on a detached HEAD';
  return `on the branch ${branch}${worktree === null ? '' : `, which is checked out in ${worktree}`}`;
}

export type Wait = { on?: 'provider' | 'workers'; untilMs: number; message: string };

export function waitWords({ on, untilMs, message }: Wait, nowMs = Date.now()): string {
  const left = duration(Math.max(0, untilMs - nowMs));
  return on === 'workers'
    ? `waiting, as ${message} (pauses in ${left})`
    : `waiting ${left} for the provider (${message})`;
}

/** Puts the items that say the same together, in the order in which they first appear. */
export function grouped<Item>(items: readonly Item[], sayingOf: (item: Item) => string): [Item, ...Item[]][] {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) {
    const group = groups.get(sayingOf(item));
    if (group) group.push(item);
    else groups.set(sayingOf(item), [item]);
  }
  return [...groups.values()];
}

/** The kinds of thing that a person should read closely, in the order in which they are listed. */
export const CAUTIONS = {
  unproven: 'Unproven',
  ruling: 'Exception',
  changedTests: 'Changed tests',
  findings: 'Review',
  caveat: 'Caveat',
  warning: 'Warning',
  unusedNote: 'Note never used',
};

/** The flag of the budget that is spent, from the command with which a run goes on. */
export const budgetFlagIn = (next: string | null): string | undefined => /(--[\w-]+) MORE$/.exec(next ?? '')?.[1];
