// The command's own process: how it is started again, how it is interrupted, and how it keeps the machine awake.
import { spawn } from 'node:child_process';
import { fstatSync, readSync, realpathSync } from 'node:fs';
import { constants } from 'node:os';
import { isatty } from 'node:tty';

export const ownProgram = (): string => realpathSync(process.argv[1] ?? '');

/** The flags that Commander has read, written out again. */
export const flagsOf = (settings: object): string[] =>
  Object.entries(settings).flatMap(([setting, value]) => {
    const name = setting.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    if (value === undefined) return [];
    return typeof value === 'boolean' ? `--${value ? '' : 'no-'}${name}` : `--${name}=${value}`;
  });

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** In the place of a terminal, `nohup` gives a command a standard input that cannot be read. */
function isInputUnreadable(): boolean {
  try {
    if (fstatSync(0).isCharacterDevice()) readSync(0, Buffer.alloc(1));
    return false;
  } catch {
    return true;
  }
}

/**
 * Node forgets that `nohup` has told it to ignore a hang-up, so that has to be told from the streams. A hang-up counts
 * if there is a terminal, or a program that reads the output.
 */
function isAttended(): boolean {
  const output = fstatSync(1);
  return [0, 1, 2].some(isatty) || ((output.isFIFO() || output.isSocket()) && !isInputUnreadable());
}

/** Turns the signals that ask a process to end into an abort, and sets the exit code that each stands for. */
export function interruptionBySignals(): AbortSignal {
  const interruption = new AbortController();
  const interrupt = (signal: (typeof SIGNALS)[number]): void => {
    process.exitCode = 128 + constants.signals[signal];
    // Asked twice, it leaves at once. That is as safe as any other crash.
    if (interruption.signal.aborted) process.exit();
    interruption.abort();
  };
  const ignored = isAttended() ? undefined : 'SIGHUP';
  for (const signal of SIGNALS) process.on(signal, signal === ignored ? () => {} : interrupt);
  return interruption.signal;
}

const INHIBITOR =
  process.platform === 'darwin'
    ? ['caffeinate', '-i']
    : ['systemd-inhibit', '--what=idle:sleep', '--who=agentic-flow', '--why=A plan is running'];

/**
 * Keeps the machine from going to sleep, where it has a program for that and allows it, and gives what ends this. The
 * program lasts as long as its input, which the system also closes if this process is killed.
 */
export function keepAwake(): () => void {
  const [program = '', ...flags] = INHIBITOR;
  // With no terminal of its own, it cannot ask for a password.
  const child = spawn(program, [...flags, 'cat'], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
  child.on('error', () => {}).unref();
  return () => child.stdin.destroy();
}
