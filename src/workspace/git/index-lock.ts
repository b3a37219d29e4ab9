// The lock on the user's index. While it is held, no git command of theirs can begin a commit, stage or switch.
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { runInGroup } from '../exec/process-group.ts';
import { statAt } from '../files/places.ts';
import { type Git, GitError } from './git.ts';

/** Longer than the git commands that run under the lock may take. */
const TIMEOUT_MS = 60 * 60_000;

/** Holds the lock until its input ends. The system ends that when the engine dies, so a kill leaves no lock behind. */
const HOLDER = `trap '' INT TERM PIPE; set -C
  echo "$2" >"$1" || exit
  echo held; read -r _; rm -f "$1"`;

const lockOf = (git: Git): string => join(git.folder, 'index.lock');
/** Projects that share a repository each have their own. */
const markOf = (git: Git): string => `agentic-flow ${encodeURIComponent(git.prefix)}`;

/** Takes the lock, and gives what releases it. It fails at once if somebody else has it. */
export async function lockIndex(git: Git): Promise<() => Promise<void>> {
  const [input, { root, env, scratch }] = [new PassThrough(), git.runner];
  let errors = '';
  let noteHeld = (): void => {};
  const held = new Promise<'held'>((resolve) => {
    noteHeld = () => resolve('held');
  });
  const ended = runInGroup({
    script: HOLDER,
    args: [lockOf(git), markOf(git)],
    cwd: root,
    env: { PATH: env.PATH },
    timeoutMs: TIMEOUT_MS,
    input,
    mark: join(scratch, 'git'),
    onOutput: noteHeld,
    onErrors: (chunk) => {
      errors += chunk.toString();
    },
  });
  if ((await Promise.race([held, ended])) !== 'held') {
    const cause = /exist/.test(errors) ? 'Another git command, such as an open `git commit`, has it' : errors.trim();
    throw new GitError(`cannot lock ${lockOf(git)}. ${cause}.`);
  }
  return async () => {
    input.end();
    await ended;
  };
}

/** Removes the lock if its holder died with the engine. A power cut may have left it empty, and then only its time tells. */
export function clearIndexLock(git: Git, isOfThatTime: (path: string) => boolean): void {
  const lock = lockOf(git);
  const text = statAt(lock)?.isFile() ? readFileSync(lock, 'latin1') : undefined;
  if (text === `${markOf(git)}\n` || (text === '' && isOfThatTime(lock))) rmSync(lock, { force: true });
}
