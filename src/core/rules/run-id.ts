/** The id that a run began with. That grows by a `+` and a suffix when the run's store is rebuilt. */
export const firstIdOf = (runId: string): string => runId.split('+')[0] ?? runId;
