import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { Duplex, type Readable } from 'node:stream';
import type { Environment } from '../../core/rules/secrets.ts';
import { awakeTimer } from './awake.ts';

/** How long output is still read after a command has ended, and how long a dying group is waited for. */
export const LINGER_MS = 2000;

/**
 * Leads the command's process group, and ends all of it: when the command ends, and when descriptor 3, whose other end
 * only the engine holds, closes. The system closes that even when the engine is killed outright.
 *
 * The mark, a file named after the group, tells a later engine what to wait for and until when it was alive. Another
 * file tells when the last command of its kind ended.
 *
 * Output for people goes through `cat`, since Node's own pipes are sockets, which `/dev/stdout` cannot open.
 *
 * With a tag, what has left the group is ended too: on Linux it is found by the variable that it has inherited.
 */
const LEADER = `
mark=\${1:+$1.$$} ended=\${1:+$1.ended} output=$2 tag=$3 script=$4; shift 4
trap '' INT TERM PIPE # The leader, the watcher and cat outlast the polite signals.
echo >>"\${mark:=/dev/null}"

sweep() {
  for _ in \${tag:+1 2 3 4 5}; do
    pids=$(grep -lsxz "AGENTIC_FLOW_TREE=$tag" /proc/[0-9]*/environ | cut -d/ -f3)
    [ -n "$pids" ] || return
    kill -KILL $pids
  done 2>/dev/null
}

# The watcher sleeps until the engine is gone, or wants the command ended.
{
  read -r _ <&3; echo >>"$mark"
  kill -TERM 0; sleep 0.3; sweep; kill -KILL 0
} >/dev/null 2>&1 &
watcher=$!

# Runs the command, reports its exit code, and asks whatever it has left running to end.
work() {
  (trap - INT TERM PIPE; exec 3>&-; [ -z "$tag" ] || export AGENTIC_FLOW_TREE=$tag; eval "$script")
  code=$?; echo $code >&3
  kill -TERM 0; sweep
}
case $output in
  merged) work "$@" 2>&1 | { cat || cat >/dev/null; } ;;
  piped) { work "$@" 2>&1 >&4 4>&- | cat >&2; } 4>&1 | cat ;;
  *) work "$@" ;;
esac

# If the engine still listens, the watcher is not needed. If not, it gives the others their moment to tidy up.
exec 2>/dev/null
echo >"\${ended:-/dev/null}"
echo >&3 && kill -KILL $watcher || echo >>"$mark"
wait
kill -KILL 0`;

type GroupOptions = {
  /** For `sh`, with `args` as its arguments. */
  script: string;
  args: readonly string[];
  cwd: string;
  env: Environment;
  timeoutMs: number;
  signal?: AbortSignal;
  input?: string | Readable;
  /** For a program that starts groups of its own, as agents and shells do. */
  followsEscapes?: boolean;
  /** Where to put the group's mark. A command that writes nothing needs none. */
  mark?: string;
  onOutput: (chunk: Buffer) => void;
  /** Without this, errors are merged into the output. */
  onErrors?: (chunk: Buffer) => void;
};

/** Runs a command so that none of its processes outlives it, or the engine. Gives its exit code, or null on time-out. */
export async function runInGroup(options: GroupOptions): Promise<number | null> {
  const { script, args, cwd, env, timeoutMs, signal, input, mark = '', followsEscapes, onOutput, onErrors } = options;
  const [output, tag] = [
    onErrors ? (followsEscapes ? 'piped' : 'apart') : 'merged',
    followsEscapes ? randomUUID() : '',
  ];
  signal?.throwIfAborted();
  const child = spawn('/bin/sh', ['-c', LEADER, 'agentic-flow', mark, output, tag, script, ...args], {
    cwd,
    env,
    detached: true,
    stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', onErrors ? 'pipe' : 'ignore', 'pipe'],
  });
  const closed = once(child, 'close');
  const lifeline = child.stdio?.[3];
  if (!(lifeline instanceof Duplex)) return closed.then(() => null);

  let exitCode: number | undefined;
  let isTimedOut = false;
  const timers: NodeJS.Timeout[] = [];
  const end = (): void => {
    lifeline.destroy();
    // A process that has left the group may hold the pipes open for ever, and a stopped watcher would never act.
    timers.push(
      setTimeout(() => {
        if (child.pid && child.exitCode === null && child.signalCode === null) process.kill(-child.pid, 'SIGKILL');
        for (const stream of child.stdio) stream?.destroy();
      }, LINGER_MS),
    );
  };
  const timeOut = awakeTimer(() => {
    isTimedOut = exitCode === undefined;
    end();
  }, timeoutMs);
  signal?.addEventListener('abort', end);
  lifeline
    .on('error', () => {})
    .once('data', (chunk: Buffer) => {
      exitCode = Number.parseInt(chunk.toString(), 10);
      timers.push(setTimeout(end, LINGER_MS));
    });
  child.stdout?.on('data', onOutput);
  if (onErrors) child.stderr?.on('data', onErrors);
  child.stdin?.on('error', () => {});
  if (typeof input === 'string') child.stdin?.end(input);
  else if (child.stdin) input?.pipe(child.stdin);

  try {
    await closed;
  } finally {
    timeOut.clear();
    for (const timer of timers) clearTimeout(timer);
    signal?.removeEventListener('abort', end);
  }
  signal?.throwIfAborted();
  if (mark) rmSync(`${mark}.${child.pid}`, { force: true });
  const KILLED = 137;
  return isTimedOut ? null : (exitCode ?? KILLED);
}
