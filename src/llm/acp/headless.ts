import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { couldNotRun } from '../../core/rules/commands.ts';
import type { Assignment, Ending } from './agent.ts';
import { describeExit, launch, Tail } from './process.ts';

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
