import { constants } from 'node:os';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Turns the signals that ask a process to end into an abort, and sets the exit code that each stands for. */
export function interruptionBySignals(): AbortSignal {
  const interruption = new AbortController();
  const interrupt = (signal: (typeof SIGNALS)[number]): void => {
    process.exitCode = 128 + constants.signals[signal];
    // Asked twice, it leaves at once. That is as safe as any other crash.
    if (interruption.signal.aborted) process.exit();
    interruption.abort();
  };
  for (const signal of SIGNALS) process.on(signal, interrupt);
  return interruption.signal;
}
