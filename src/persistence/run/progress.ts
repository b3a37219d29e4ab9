// How a run and its tasks stand.
import type { StateValue } from 'xstate';
import type { Outage } from '../../../machines/shared/backoff.ts';
import type { Reason } from '../../../machines/shared/vocabulary.ts';
import type { Question } from '../../../machines/stages-setup.ts';
import type { Journal } from '../runtime/journal.ts';

export const TASK_STATUSES = [
  'pending',
  'in progress',
  'completed',
  'failed',
  'skipped',
  'provisional',
  'waiting',
] as const;
export type TaskStatus = (typeof TASK_STATUSES)[number];

/** Whether the run has nothing more to do about a task, though a provisional one is still to be confirmed. */
export const isSettled = (status: TaskStatus): boolean => ['completed', 'skipped', 'provisional'].includes(status);

/** Whether a run has paused only because some of its tasks wait for a person. */
export const waitsForTasks = (reason: Reason | null): boolean =>
  reason !== null && ['TASKS_WAITING', 'TESTS_CHANGED', 'PROOF_MISSING'].includes(reason.code);

/** How status.md marks a task that waits to be accepted. A lost store is rebuilt from that file, so this is a part of its format. */
export const UNTIL_ACCEPTED = 'until you accept it';

export type RunState = 'running' | 'interrupted' | 'paused' | 'halted' | 'completed';

/** The few parts of a stored snapshot that are read without its machine, which would take far longer to load. */
type Stored = {
  value: StateValue | undefined;
  tags?: string[];
  context?: {
    reason?: Reason | null;
    running?: number[];
    queue?: number[];
    steered?: { task: number } | null;
    question?: Question;
    outage?: Outage;
  };
  children?: Record<string, { src: string; snapshot: Stored }>;
};

type Progress = {
  value: StateValue | undefined;
  /** Set if the run has come to rest. */
  rest: 'paused' | 'halted' | 'completed' | undefined;
  reason: Reason | null;
  /** The keys of the tasks that have a machine. */
  running: number[];
  /** Those of them that are in the merge queue, in order. */
  queue: number[];
  /** The key of the task that a person is being asked about. */
  steered: number | null;
  /** What they have been asked about it. */
  question: Question;
  holdsGitLocks: boolean;
  wait: { untilMs: number; message: string } | null;
};

const flatten = (snapshot: Stored): Stored[] => [
  snapshot,
  ...Object.values(snapshot.children ?? {}).flatMap((child) => flatten(child.snapshot)),
];

/** The id of the machine that an actor of this name runs. */
export const machineNamed = (name: string): string =>
  ['proposer', 'reviewer', 'committer'].includes(name) ? 'sub-agent' : name;

/** Each machine of the stored tree, by its id, with its state and its context. */
export function machinesIn(
  journal: Pick<Journal, 'snapshot'>,
): { machine: string; value: StateValue; context: object | undefined }[] {
  const under = (src: string, { value, context, children = {} }: Stored): ReturnType<typeof machinesIn> => [
    ...(value === undefined ? [] : [{ machine: machineNamed(src), value, context }]),
    ...Object.values(children).flatMap((child) => under(child.src, child.snapshot)),
  ];
  return under('run', (journal.snapshot() ?? {}) as Stored);
}

/** Whether a process has resumed the run, and its machine has yet to hear of that. */
export const isBeingResumed = (journal: Pick<Journal, 'inbox'>): boolean =>
  journal.inbox().some(({ event }) => event.type === 'RESUME');

/** Whether a person has asked for a pause that has not come yet, and has not cancelled it. */
export function isPauseAsked(journal: Pick<Journal, 'inbox' | 'snapshot'>): boolean {
  const word = journal.inbox().findLast(({ event }) => event.type === 'WIND_DOWN' || event.type === 'CANCEL_PAUSE');
  const { value } = progressOf(journal);
  return word ? word.event.type === 'WIND_DOWN' : typeof value === 'object' && value.control === 'windingDown';
}

export function withdrawPause(journal: Pick<Journal, 'inbox' | 'consume' | 'post'>): void {
  for (const { seq, event } of journal.inbox()) if (event.type === 'WIND_DOWN') journal.consume(seq);
  journal.post({ type: 'CANCEL_PAUSE' });
}

export function progressOf(journal: Pick<Journal, 'snapshot'>): Progress {
  const root = (journal.snapshot() ?? { value: undefined }) as Stored;
  const tree = flatten(root);
  const [wait] = tree
    .flatMap(({ tags, context }) => (tags?.includes('waitsForProvider') && context?.outage?.wait) || [])
    .sort((a, b) => b.deadlineMs - a.deadlineMs);
  return {
    value: root.value,
    rest: (['paused', 'halted', 'completed'] as const).find((tag) => root.tags?.includes(tag)),
    reason: root.context?.reason ?? null,
    running: root.context?.running ?? [],
    queue: root.context?.queue ?? [],
    steered: root.context?.steered?.task ?? null,
    question: root.children?.stages?.snapshot.context?.question ?? 'move',
    holdsGitLocks: tree.some(({ tags }) => tags?.includes('holdsGitLocks')),
    wait: wait ? { untilMs: wait.deadlineMs, message: wait.message } : null,
  };
}
