import { z } from 'zod';

/** Tasks work apart, and only one at a time may touch the project itself. That is its turn. */
export const Turns = z.strictObject({
  /** The tasks that have a child machine. */
  running: z.array(z.int()),
  /** The first of these has the turn, and the others wait for it. */
  queue: z.array(z.int()),
  /** The running tasks that cannot go on without a person. */
  stalled: z.array(z.int()),
});
export type Turns = z.infer<typeof Turns>;

export const without = (tasks: readonly number[], task: number): number[] => tasks.filter((other) => other !== task);

/** Whether no running task can take another step: each is stalled, or waits for a turn that a stalled one has. */
export function isAtStandstill({ running, queue, stalled }: Turns): boolean {
  const isTurnStalled = queue.slice(0, 1).some((task) => stalled.includes(task));
  return running.every((task) => stalled.includes(task) || (isTurnStalled && queue.includes(task)));
}
