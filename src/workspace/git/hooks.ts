import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { oneLine } from '../../core/text/printable.ts';
import type { CommandResult, Wrapper } from '../exec/runner.ts';
import { statAt } from '../files/places.ts';
import { privateIndex, STAGE } from './commit.ts';
import type { Git } from './git.ts';

/** The hooks that `git commit` runs before it commits, with the arguments that it gives them. */
const BEFORE_COMMIT = {
  'pre-commit': '',
  'prepare-commit-msg': '"$AGENTIC_FLOW_MESSAGE" message',
  'commit-msg': '"$AGENTIC_FLOW_MESSAGE"',
};

type Limits = { timeoutMs: number; signal: AbortSignal };

/** From 2.54 on, git also takes hooks from its configuration, so only git can tell that there are none. */
const mayHave = (git: Git, hook: string): boolean =>
  statAt(join(git.hooksFolder, hook)) !== undefined || git.isAtLeast(2, 54);

export const hasCommitHooks = (git: Git): boolean => Object.keys(BEFORE_COMMIT).some((hook) => mayHave(git, hook));

export async function runPostCommitHook(git: Git, limits: Limits): Promise<void> {
  if (!mayHave(git, 'post-commit')) return;
  await git.runner.run({ line: 'git hook run --ignore-missing post-commit', kind: 'hook', ...limits });
}

type HookRun = CommandResult & { hook: string };
export type HooksResult = {
  runs: HookRun[];
  /** The run that refused the files, or else the first message if none was accepted. */
  refusal: HookRun | undefined;
  message: string;
  /** What was staged afterwards. */
  staged: string[];
};

/** Shows a change set to the commit hooks as `git commit` would, but commits nothing. The first message that they accept is given back. */
export async function runCommitHooks(
  git: Git,
  { parent, paths, messages }: { parent: string | null; paths: readonly string[]; messages: readonly string[] },
  options: Limits & { wrapper?: Wrapper; isPatient: boolean },
): Promise<HooksResult> {
  const { signal } = options;
  const messageFile = join(git.runner.scratch, 'COMMIT_EDITMSG');
  const env = { ...privateIndex(git), GIT_EDITOR: ':', AGENTIC_FLOW_MESSAGE: messageFile };
  writeFileSync(messageFile, messages[0] ?? '');
  const stage = `${STAGE} git update-index -q --refresh || :`;
  await git.text(stage, { args: [parent ?? '', ...paths], env, signal, writes: true });

  const runs: HookRun[] = [];
  const refusalBy = async (...hooks: (keyof typeof BEFORE_COMMIT)[]): Promise<HookRun | undefined> => {
    for (const hook of hooks.filter((name) => mayHave(git, name))) {
      const line = `git -c core.fsync=committed hook run --ignore-missing ${hook} -- ${BEFORE_COMMIT[hook]}`;
      const run = { hook, ...(await git.runner.run({ line, kind: 'hook', env, ...options })) };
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
  const staged = await git.entries(script, { args: [parent ?? ''], env, signal });
  return { runs, refusal, message: readFileSync(messageFile, 'utf8'), staged };
}

export const messageRefusal = ({ hook, output }: HookRun): string =>
  `The ${hook} hook refused the commit message (${oneLine(output, 400) || 'it gave no reason'}). Give a subject that it accepts in the setting "commitSubject", such as "chore: {title}".`;
