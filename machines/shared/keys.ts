// How attempts are named. The store needs this too, so it loads no library.

/**
 * Names one attempt for good. `task` is the task's row, which stays the same when the plan is reordered, and an
 * attempt's number is never used again.
 */
export type AttemptKey = { task: number; attempt: number };

export const keyOf = ({ context: { task, attempt } }: { context: AttemptKey }): AttemptKey => ({ task, attempt });

/** Stands for the suite, where that runs or is ruled on with no attempt. */
export const NO_ATTEMPT: AttemptKey = { task: 0, attempt: 0 };
