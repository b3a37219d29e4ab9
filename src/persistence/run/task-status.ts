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

/** How status.md marks a task that waits to be accepted. A lost store is rebuilt from that file, so this is a part of its format. */
export const UNTIL_ACCEPTED = 'until you accept it';
