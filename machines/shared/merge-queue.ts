import { z } from 'zod';

/** Tasks work side by side, and land one at a time. */
export const MergeQueue = z.strictObject({
  /** The tasks that have a child machine. */
  running: z.array(z.int()),
  /** The first of these may rebase, test and land, and the others wait for it. */
  queue: z.array(z.int()),
  /** The running tasks that cannot go on without a person. */
  stalled: z.array(z.int()),
});
export type MergeQueue = z.infer<typeof MergeQueue>;

/** Tells a task who is now ahead of it. `isSpeculationStale` is set if what it has speculated on, if anything, no longer holds. */
export type QueueMoved = { type: 'QUEUE_MOVED'; ahead: number[]; isSpeculationStale: boolean };

export type QueueRequest = { type: 'QUEUE'; task: number } | { type: 'UNQUEUE'; task: number };

export const without = (tasks: readonly number[], task: number): number[] => tasks.filter((other) => other !== task);

/** What those behind a task are told when it leaves the queue. */
export function noticesOnLeaving(queue: readonly number[], task: number, hasLanded: boolean): [number, QueueMoved][] {
  const rest = without(queue, task);
  return (queue.includes(task) ? rest.slice(queue.indexOf(task)) : []).map((other) => [
    other,
    { type: 'QUEUE_MOVED', ahead: rest.slice(0, rest.indexOf(other)), isSpeculationStale: !hasLanded },
  ]);
}

/** Whether no running task can take another step: each is stalled, or is queued behind one that is. */
export function isAtStandstill({ running, queue, stalled }: MergeQueue): boolean {
  const isFirstStalled = queue.slice(0, 1).some((task) => stalled.includes(task));
  return running.every((task) => stalled.includes(task) || (isFirstStalled && queue.includes(task)));
}
