import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Edit, FileHistory } from '../../patch/change-set.ts';
import { isSameState } from '../../patch/operations.ts';
import { readState } from '../files.ts';
import { look } from '../places.ts';
import type { CommandResult } from '../runner.ts';
import { privateIndex, STAGE } from './commit.ts';
import type { Git } from './git.ts';
import { statusOf } from './status.ts';

/** The hooks that `git commit` runs before it commits, with the arguments that it gives them. */
const BEFORE_COMMIT = {
  'pre-commit': '',
  'prepare-commit-msg': '"$AGENTIC_FLOW_MESSAGE" message',
  'commit-msg': '"$AGENTIC_FLOW_MESSAGE"',
};

type Limits = { timeoutMs: number; signal: AbortSignal };
type HookRun = CommandResult & { hook: string };

export const hasHook = (git: Git, hook: string): boolean => look(join(git.hooksFolder, hook)) !== undefined;

/** From 2.54 on, git also takes hooks from its configuration, so only git can tell that there are none. */
const mayHave = (git: Git, hook: string): boolean => hasHook(git, hook) || git.isAtLeast(2, 54);

export const hasCommitHooks = (git: Git): boolean => Object.keys(BEFORE_COMMIT).some((hook) => mayHave(git, hook));

export async function runPostCommitHook(git: Git, limits: Limits): Promise<void> {
  if (!mayHave(git, 'post-commit')) return;
  await git.runner.run({ line: 'git hook run --ignore-missing post-commit', kind: 'hook', ...limits });
}

type HooksResult = {
  /** Each hook that ran. If one refused, it is the last. */
  runs: HookRun[];
  message: string;
  /** What the hooks did to the change set, and, if none refused, to the clean files that they staged. */
  edits: Edit[];
  /** The other files that changed while they ran. These may be the user's, and are left as they are. */
  otherChanges: string[];
};

/** Shows a change set to the commit hooks as `git commit` would, but commits nothing. */
export async function runCommitHooks(
  git: Git,
  { parent, changes, message }: { parent: string | null; changes: FileHistory[]; message: string },
  limits: Limits,
): Promise<HooksResult> {
  const { root, scratch } = git.runner;
  const { signal } = limits;
  const messageFile = join(scratch, 'COMMIT_EDITMSG');
  const env = { ...privateIndex(git), GIT_EDITOR: ':', AGENTIC_FLOW_MESSAGE: messageFile };
  const paths = changes.map(({ path }) => path);
  const before = await statusOf(git, undefined, signal);
  const stampsBefore = stampsOf(root, before.uncommitted);
  writeFileSync(messageFile, message);
  await git.text(`${STAGE} git update-index -q --refresh || :`, {
    args: [parent ?? '', ...paths],
    env,
    signal,
    writes: true,
  });

  const runs: HookRun[] = [];
  for (const [hook, args] of Object.entries(BEFORE_COMMIT).filter(([name]) => mayHave(git, name))) {
    const line = `git -c core.fsync=committed hook run --ignore-missing ${hook} -- ${args}`;
    runs.push({ hook, ...(await git.runner.run({ line, kind: 'hook', env, ...limits })) });
    if (runs.at(-1)?.exitCode !== 0) break;
  }

  // A hook that stages everything also stages the user's own work. Only files that were clean before it are taken.
  const script = 'git diff-index --cached -z --name-only --no-renames --relative "$(tree_of "$1")" --';
  const staged = await git.entries(script, { args: [parent ?? ''], env, signal });
  const hasRefused = runs.some(({ exitCode }) => exitCode !== 0);
  const added = (hasRefused ? [] : staged).filter((path) => !paths.includes(path) && !before.uncommitted.has(path));
  const earlier: Pick<Edit, 'path' | 'after'>[] = [...changes];
  for (const path of added) {
    const bytes = before.tracked.has(path)
      ? await git.bytes('git cat-file --filters "$1"', { args: [`${parent}:./${path}`], signal })
      : null;
    earlier.push({ path, after: bytes && { bytes, mode: (look(join(root, path))?.mode ?? 0o644) & 0o777 } });
  }
  const edits = earlier.flatMap(({ path, after: was }): Edit[] => {
    const now = readState(root, path);
    return now === 'other' || isSameState(was, now)
      ? []
      : [{ path, before: was, after: now, head: parent, folder: '' }];
  });
  const stampsAfter = stampsOf(root, (await statusOf(git, undefined, signal)).uncommitted);
  const otherChanges = [...new Set([...stampsBefore.keys(), ...stampsAfter.keys()])].filter(
    (path) => stampsBefore.get(path) !== stampsAfter.get(path) && !earlier.some((own) => own.path === path),
  );
  return { runs, message: readFileSync(messageFile, 'utf8'), edits, otherChanges };
}

const stampsOf = (root: string, paths: Set<string>): Map<string, number> =>
  new Map([...paths].map((path) => [path, look(join(root, path))?.mtimeMs ?? 0]));
