import { z } from 'zod';
import { asSetup, commandOf, type Setup } from '../../../core/gate/setups.ts';
import { commandsNamedIn } from '../../../core/plan/mentions.ts';
import { gitWritesIn, permitCommand } from '../../../core/rules/commands.ts';
import { isCheck, permitProjectCommand, projectCommands } from '../../../core/rules/project-commands.ts';
import { list } from '../../../core/text/wording.ts';
import { renderPrompt } from '../../../llm/prompts.ts';
import type { TestRun } from '../../../persistence/run/tables/test-runs.ts';
import { readText } from '../../../workspace/files/files.ts';
import { runDueSetup, runInstall } from '../../gate/set-up.ts';
import type { Kept } from '../../shared/commands/admit.ts';
import { gateOf, namedFor } from '../../shared/commands/list.ts';
import { runForAttempt } from '../../shared/commands/run-tests.ts';
import { rulesForTask } from '../project-rules.ts';
import { describeCommand } from './command-answer.ts';
import { hasShell } from './run-command.ts';
import { defineTool, refusal, type ToolAnswer, type ToolContext } from './tool.ts';

const answerOf = (run: TestRun & Kept): ToolAnswer => ({ text: describeCommand(run) });

/** The dependencies are brought up to date first, a step at a time. */
async function execute(
  { command, install, isNamed }: { command: string; install?: Setup; isNamed?: boolean },
  { scope, key, step }: ToolContext,
): Promise<ToolAnswer> {
  const setup = await (install ? runInstall(scope, key, install, step) : runDueSetup(scope, key, step));
  if (setup) return install || setup.exitCode !== 0 ? answerOf(setup) : { text: '', outcome: { kind: 'advanced' } };
  return answerOf(await runForAttempt(scope, key, { runBy: 'sub-agent', command, isNamed, keepsWrites: true }, step));
}

const Args = z.object({ command: z.string().max(4000) });

export const runTests = defineTool({ name: 'run_tests', schema: Args, subject: 'command' }, ({ command }, context) => {
  const { scope, key } = context;
  const gate = gateOf(scope, key.task, true).map((listed) => listed.command);
  const verdict = permitCommand(command, gate);
  if ('command' in verdict) return execute({ command: verdict.command }, context);

  const named = namedFor(scope, key.task);
  const writes = gitWritesIn(command);
  const expected = ['add', 'commit', ...named.flatMap(gitWritesIn)];
  if (writes.length > 0 && writes.every((name) => expected.includes(name)))
    return { text: renderPrompt('engine-commits') };

  const setups = scope.settings.setup?.map(commandOf) ?? [];
  const others = [...named, ...setups].filter((one) => gitWritesIn(one).length === 0);
  if (others.includes(command.trim()))
    return execute(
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
    return execute({ ...own, install: asSetup(own.command), isNamed: !/test/.test(own.command) }, context);

  const allowed = [...new Set([...gate, ...others, ...inRules, ...projectCommands(gate, read)])].map(
    (one) => `\`${one}\``,
  );
  const advice = hasShell(scope) ? 'Use run_command for that.' : `You may run: ${list(allowed, 40) || 'nothing yet'}.`;
  return refusal({
    denied: 'refused',
    why: `${gate.some((one) => command.startsWith(one)) ? verdict.refusal : own.refusal} ${advice}`,
  });
});
