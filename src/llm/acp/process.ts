import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { couldNotRun } from '../../core/rules/commands.ts';
import { duration } from '../../core/text/wording.ts';
import { runInGroup } from '../../workspace/exec/process-group.ts';
import { UNCONFINED } from '../../workspace/exec/runner.ts';
import type { Assignment, Ending } from './agent.ts';

const KEPT_BYTES = 4000;
const LAST_LINES = 5;

/** The end of a stream, where a program says why it stops. */
export class Tail {
  #bytes = Buffer.alloc(0);

  add(chunk: Buffer): void {
    this.#bytes = Buffer.concat([this.#bytes, chunk]).subarray(-KEPT_BYTES);
  }

  toString(): string {
    return this.#bytes
      .toString()
      .split('\n')
      .filter((line) => line.trim() !== '')
      .slice(-LAST_LINES)
      .join('\n');
  }
}

type Launch = {
  script: string;
  args: string[];
  input?: Readable;
  onOutput: (chunk: Buffer) => void;
  onErrors: (chunk: Buffer) => void;
};

export async function launch(assignment: Assignment, { script, args, ...streams }: Launch): Promise<number | null> {
  const { root, env, timeoutMs, signal, mark, wrapper = UNCONFINED } = assignment;
  const { exitCode } = await wrapper(['/bin/sh', '-c', script, 'sh', ...args], { ...env, PWD: root }, (all, confined) =>
    runInGroup({
      script: 'exec "$@"',
      args: all,
      ...streams,
      cwd: root,
      env: confined,
      timeoutMs,
      signal,
      mark,
      followsEscapes: true,
    }),
  );
  return exitCode;
}

export const describeExit = (exitCode: number | null, { timeoutMs }: Assignment): string =>
  exitCode === null ? `did not finish in ${duration(timeoutMs)}` : `exited with code ${exitCode}`;

/** Runs a line of `sh` with the prompt on its standard input. What it prints is its reply, and any exit code but 0 an error. */
export async function workHeadless(line: string, assignment: Assignment): Promise<Ending> {
  const { scratch, prompt = '', observer } = assignment;
  // From a file, since a program cannot open one of Node's pipes as /dev/stdin.
  writeFileSync(join(scratch, 'prompt.md'), `${prompt}\n`);
  const [decoder, output, errors] = [new StringDecoder(), new Tail(), new Tail()];
  const exitCode = await launch(assignment, {
    script: 'exec /bin/sh -c "$1" <"$2"',
    args: [line, join(scratch, 'prompt.md')],
    onOutput(chunk) {
      output.add(chunk);
      observer.stirred();
      observer.said(decoder.write(chunk));
    },
    onErrors(chunk) {
      errors.add(chunk);
      observer.stirred();
    },
  });
  if (exitCode === 0) return { kind: 'finished' };
  // Some programs print their error as they would a reply, and it is then their last line.
  const error = exitCode === null ? '' : `${errors}\n${String(output).split('\n').at(-1)}`.trim();
  return {
    kind: 'failed',
    what: describeExit(exitCode, assignment),
    error,
    hasBegun: !couldNotRun(exitCode),
  };
}
