import type { Readable } from 'node:stream';
import { duration } from '../../core/text/wording.ts';
import { runInGroup } from '../../workspace/exec/process-group.ts';
import { UNCONFINED } from '../../workspace/exec/runner.ts';
import type { Assignment } from './agent.ts';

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
