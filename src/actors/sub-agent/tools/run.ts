// The tools that run commands: a shell, and the commands that the plan or the project names.

import { z } from 'zod';
import { asSetup, commandOf, type Setup } from '../../../core/gate/setups.ts';
import type { FileVersion } from '../../../core/patch/change-set.ts';
import { commandsNamedIn } from '../../../core/plan/mentions.ts';
import { verdictOf } from '../../../core/results/describe.ts';
import { gitWritesIn, permitCommand } from '../../../core/rules/commands.ts';
import { isCheck, permitProjectCommand, projectCommands } from '../../../core/rules/project-commands.ts';
import { withoutCredentials } from '../../../core/rules/secrets.ts';
import { excerptOf, failuresOf } from '../../../core/text/excerpt.ts';
import { oneLine } from '../../../core/text/printable.ts';
import { list } from '../../../core/text/wording.ts';
import { renderPrompt } from '../../../llm/prompts.ts';
import type { TestRun } from '../../../persistence/run/tables/commands.ts';
import { readText } from '../../../workspace/files/files.ts';
import { type Kept, keepWrites } from '../../commands/admit.ts';
import { execute, noteRegenerations, recordRun, runForAttempt } from '../../commands/execute.ts';
import { gateOf, namedFor } from '../../commands/list.ts';
import { runDueSetup, runInstall } from '../../gate/set-up.ts';
import type { CommandScope, WorkspaceScope } from '../../shared/scope.ts';
import { hookRequest } from '../../shared/task-files.ts';
import { rulesForTask } from '../project-rules.ts';
import { defineTool, refusal, type ToolAnswer, type ToolContext } from './tool.ts';

const OUTPUT_CHARS = 12_000;
const PASSING_TESTS_CHARS = 2000;
const LISTED_FILES = 30;
const LISTED_DENIALS = 10;

/** What a model is told of a command: how it ended, what it printed, and what became of the files that it wrote. */
function describeCommand({ kept, denials, unwanted, artifacts, ...run }: TestRun & Kept): string {
  const { runBy, exitCode, output } = run;
  const isShell = runBy === 'shell';
  const shown =
    isShell || exitCode === 0
      ? excerptOf(output, isShell ? OUTPUT_CHARS : PASSING_TESTS_CHARS)
      : failuresOf(output, OUTPUT_CHARS);
  const writes = renderPrompt('command-writes', {
    kept: list(kept, LISTED_FILES),
    dropped: list(unwanted, LISTED_FILES),
    artifacts: list(isShell ? artifacts : [], LISTED_FILES),
    reasons: [...new Set(denials.map(({ why }) => why))].slice(0, LISTED_DENIALS),
  });
  const ending =
    isShell && exitCode !== null ? `Exit code ${exitCode}.` : `\`${oneLine(run.command, 4000)}\` ${verdictOf(run)}.`;
  return [`${ending}\n${shown}`.trimEnd(), writes].filter(Boolean).join('\n\n');
}

/** Quoted, this still fits the system's limit on one argument. */
const MAX_COMMAND_CHARS = 30_000;

/** By default a shell is offered only where it can do no more than the tests can. */
export const hasShell = ({
  settings: { commands },
  tester,
  workers,
}: Pick<CommandScope, 'settings' | 'tester' | 'workers'>): boolean =>
  commands === 'any' || (commands === 'auto' && tester.sandbox !== undefined && !workers);

/** What stands in the place of the secrets files while a command runs: nothing, or an .npmrc without its tokens. */
const standInsFor = ({ root, workspace }: WorkspaceScope): FileVersion[] =>
  workspace.secretsFiles().map((path) => {
    const text = path.endsWith('.npmrc') ? readText(root, path) : undefined;
    return { path, after: text === undefined ? null : { bytes: Buffer.from(withoutCredentials(text)), mode: 0o644 } };
  });

const ShellArgs = z.object({
  command: z
    .string()
    .min(1)
    .max(MAX_COMMAND_CHARS)
    .regex(/^[^\0]*$/, 'must not hold a NUL'),
});

export const runCommand = defineTool(
  { name: 'run_command', schema: ShellArgs, subject: 'command' },
  async ({ command }, { scope, key, step }) => {
    const { store, workspace, workspaces } = scope;
    // A set-up that fails is reported along with the command, which may be the model's way to find out why.
    const setup = await runDueSetup(scope, key, step);
    if (setup?.exitCode === 0) return { text: '', outcome: { kind: 'advanced' } };

    const [edits, standIns, sinceMs] = [store.edits.of(key), standInsFor(scope), Date.now()];
    workspaces.noteShell(key);
    workspace.write([...edits, ...standIns]);
    await workspace.hideFromGit(
      standIns.map(({ path }) => path),
      step.signal,
    );
    const ran = await execute(scope, key, { kind: 'shell', command }, step);
    const run = recordRun(scope, key, 'shell', ran, step);
    const writes = keepWrites(scope, key, { changes: ran.changes, writer: 'other' }, step);
    if (ran.exitCode === 0 && namedFor(scope, key.task).includes(command.trim()))
      await noteRegenerations(scope, key, { commands: [command.trim()], sinceMs }, step);

    const isAboutGit = ran.exitCode !== 0 && gitWritesIn(command).length > 0;
    const parts = [
      setup && describeCommand(setup),
      describeCommand({ ...run, ...writes }),
      isAboutGit && renderPrompt('git-is-read-only'),
    ];
    const detail = writes.denials.map((denial) => hookRequest(scope, key.task, denial)).find(Boolean);
    return { text: parts.filter(Boolean).join('\n\n'), ...(detail && { outcome: { kind: 'needsPerson', detail } }) };
  },
);

const answerOf = (run: TestRun & Kept): ToolAnswer => ({ text: describeCommand(run) });

/** The dependencies are brought up to date first, a step at a time. */
async function runListed(
  { command, install, isNamed }: { command: string; install?: Setup; isNamed?: boolean },
  { scope, key, step }: ToolContext,
): Promise<ToolAnswer> {
  const setup = await (install ? runInstall(scope, key, install, step) : runDueSetup(scope, key, step));
  if (setup) return install || setup.exitCode !== 0 ? answerOf(setup) : { text: '', outcome: { kind: 'advanced' } };
  return answerOf(await runForAttempt(scope, key, { runBy: 'sub-agent', command, isNamed, keepsWrites: true }, step));
}

const TestArgs = z.object({ command: z.string().max(4000) });

export const runTests = defineTool(
  { name: 'run_tests', schema: TestArgs, subject: 'command' },
  ({ command }, context) => {
    const { scope, key } = context;
    const gate = gateOf(scope, key.task, true).map((listed) => listed.command);
    const verdict = permitCommand(command, gate);
    if ('command' in verdict) return runListed({ command: verdict.command }, context);

    const named = namedFor(scope, key.task);
    const writes = gitWritesIn(command);
    const expected = ['add', 'commit', ...named.flatMap(gitWritesIn)];
    if (writes.length > 0 && writes.every((name) => expected.includes(name)))
      return { text: renderPrompt('engine-commits') };

    const setups = scope.settings.setup?.map(commandOf) ?? [];
    const others = [...named, ...setups].filter((one) => gitWritesIn(one).length === 0);
    if (others.includes(command.trim()))
      return runListed(
        { command: command.trim(), install: asSetup(command.trim(), scope.settings.setup), isNamed: true },
        context,
      );
    const inRules = rulesForTask(scope, key.task)
      .flatMap(({ text }) => commandsNamedIn(text))
      .filter((one) => isCheck(one) && gitWritesIn(one).length === 0);
    const read = (path: string): string | undefined => readText(scope.root, path);
    const own = inRules.includes(command.trim())
      ? { command: command.trim() }
      : permitProjectCommand(command, gate, read);
    if ('command' in own)
      return runListed({ ...own, install: asSetup(own.command), isNamed: !/test/.test(own.command) }, context);

    const allowed = [...new Set([...gate, ...others, ...inRules, ...projectCommands(gate, read)])].map(
      (one) => `\`${one}\``,
    );
    const advice = hasShell(scope)
      ? 'Use run_command for that.'
      : `You may run: ${list(allowed, 40) || 'nothing yet'}.`;
    return refusal({
      denied: 'refused',
      why: `${gate.some((one) => command.startsWith(one)) ? verdict.refusal : own.refusal} ${advice}`,
    });
  },
);
