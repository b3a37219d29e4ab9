import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { oneLine } from '../../core/text/printable.ts';
import type { CommandResult, Wrapper } from '../exec/runner.ts';
import { statAt } from '../files/places.ts';
import { LEAVE_OUT, STAGE, stageArgs } from './commit.ts';
import type { Git } from './git.ts';
import { nulEnded } from './git.ts';

/** The hooks that `git commit` runs before it commits, with the arguments that it gives them. */
const BEFORE_COMMIT = {
  'pre-commit': '',
  'prepare-commit-msg': '"$AGENTIC_FLOW_MESSAGE" message',
  'commit-msg': '"$AGENTIC_FLOW_MESSAGE"',
};

/**
 * Hooks run in `git`, and share an index and a message with the engine in `folder`. They can write that repository's
 * configuration, so what they have staged is read through `ownGit`. A `pre-commit` that fails may have run tests that
 * need the secrets files, so it is tried once more `likeTests`, which have those in the internet's place.
 */
export type HookPlace = {
  git: Git;
  ownGit: Git;
  folder: string;
  leftOut: ReadonlySet<string>;
  wrapper?: Wrapper;
  likeTests?: Wrapper;
};

type Limits = { timeoutMs: number; signal: AbortSignal };

/** From 2.54 on, git also takes hooks from its configuration, so only git can tell that there are none. */
const mayHave = (git: Git, hook: string): boolean =>
  statAt(join(git.hooksFolder, hook)) !== undefined || git.isAtLeast(2, 54);

export const hasCommitHooks = (git: Git): boolean => Object.keys(BEFORE_COMMIT).some((hook) => mayHave(git, hook));

export const hasPostCommitHook = (git: Git): boolean => mayHave(git, 'post-commit');

export const runPostCommitHook = ({ git, wrapper }: HookPlace, limits: Limits): Promise<CommandResult> =>
  git.runner.run({ line: 'git hook run --ignore-missing post-commit', kind: 'hook', wrapper, ...limits });

type HookRun = CommandResult & { hook: string };
type HooksResult = {
  runs: HookRun[];
  /** The run that refused the files, or else the first message if none was accepted. */
  refusal: HookRun | undefined;
  message: string;
  /** What was staged afterwards. */
  staged: string[];
};

/** Shows a change set to the commit hooks as `git commit` would, but commits nothing. The first message that they accept is given back. */
export async function runCommitHooks(
  { git, ownGit, folder, leftOut, wrapper, likeTests }: HookPlace,
  { parent, paths, messages }: { parent: string | null; paths: readonly string[]; messages: readonly string[] },
  options: Limits,
): Promise<HooksResult> {
  const { signal } = options;
  const messageFile = join(folder, 'COMMIT_EDITMSG');
  const env = { GIT_INDEX_FILE: join(folder, 'index'), GIT_EDITOR: ':', AGENTIC_FLOW_MESSAGE: messageFile };
  writeFileSync(messageFile, messages[0] ?? '');
  const stage = `${STAGE} ${LEAVE_OUT}; git update-index -q --refresh || :`;
  await git.text(stage, { args: stageArgs(git, parent, paths), input: nulEnded(leftOut), env, signal, writes: true });

  const runs: HookRun[] = [];
  const refusalBy = async (...hooks: (keyof typeof BEFORE_COMMIT)[]): Promise<HookRun | undefined> => {
    for (const hook of hooks.filter((name) => mayHave(git, name))) {
      const line = `git -c core.fsync=committed hook run --ignore-missing ${hook} -- ${BEFORE_COMMIT[hook]}`;
      const command = { line, kind: 'hook', env, ...options } as const;
      const first = await git.runner.run({ ...command, wrapper });
      const mayLackSecrets = likeTests && hook === 'pre-commit' && first.exitCode;
      const run = { hook, ...(mayLackSecrets ? await git.runner.run({ ...command, wrapper: likeTests }) : first) };
      runs.push(run);
      if (run.exitCode !== 0) return run;
    }
    return undefined;
  };
  let refusal = await refusalBy('pre-commit');
  for (const message of refusal ? [] : messages) {
    writeFileSync(messageFile, message);
    const ofMessage = await refusalBy('prepare-commit-msg', 'commit-msg');
    refusal = ofMessage && (refusal ?? ofMessage);
    if (!ofMessage) break;
  }
  const script = 'git diff-index --cached -z --name-only --no-renames --relative "$(tree_of "$1")" --';
  const staged = await ownGit.entries(script, { args: [parent ?? ''], env, signal });
  return { runs, refusal, message: readFileSync(messageFile, 'utf8'), staged };
}

export const messageRefusal = ({ hook, output }: HookRun): string =>
  `The ${hook} hook refused the commit message (${oneLine(output, 400) || 'it gave no reason'}). Give a subject that it accepts in the setting "commitSubject", such as "chore: {title}".`;
