/** A time in which a process was at work on the run. */
export type Period = { fromMs: number; toMs: number };

export type Timed = { startedAtMs: number; endedAtMs: number | null };

/** How much of the time from a start to an end, if that has come, lies within the periods. */
export const timeWithin = (periods: readonly Period[], { startedAtMs, endedAtMs }: Timed): number =>
  periods.reduce(
    (sum, { fromMs, toMs }) => sum + Math.max(0, Math.min(toMs, endedAtMs ?? toMs) - Math.max(fromMs, startedAtMs)),
    0,
  );
