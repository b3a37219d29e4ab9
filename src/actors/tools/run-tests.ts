import { z } from 'zod';
import { asSetup, commandOf, type Setup } from '../../gate/setups.ts';
import { type TestRun, verdictOf } from '../../persistence/tables/test-runs.ts';
import { renderPrompt } from '../../prompts/render.ts';
import { gitWritesIn, permitCommand } from '../../rules/commands.ts';
import { excerptOf, failuresOf } from '../../text/excerpt.ts';
import { gateOf, namedFor } from '../commands.ts';
import { catchUp, stepThrough } from '../gate/set-up.ts';
import { runTestCommand } from '../testing.ts';
import { defineTool, refusal, type ToolAnswer, type ToolContext } from './tool.ts';

const FAILING_OUTPUT_CHARS = 12_000;
const PASSING_OUTPUT_CHARS = 2000;

function answerOf(run: TestRun): ToolAnswer {
  const output =
    run.exitCode === 0 ? excerptOf(run.output, PASSING_OUTPUT_CHARS) : failuresOf(run.output, FAILING_OUTPUT_CHARS);
  return { text: `\`${run.command}\` ${verdictOf(run)}.\n${output}`.trimEnd() };
}

/** The dependencies are brought up to date first, a step at a time. */
async function execute(command: string, install: Setup | undefined, context: ToolContext): Promise<ToolAnswer> {
  const { scope, key, step } = context;
  const { run, ...outcome } = await (install ? stepThrough(context, install) : catchUp(context));
  if (run && (install || outcome.kind === 'failed')) return answerOf(run);
  if (outcome.kind === 'blocked') return { text: '', outcome };
  if (outcome.kind === 'advanced') return { text: '', outcome: { kind: 'advanced' } };
  return answerOf(await runTestCommand(scope, key, { runBy: 'sub-agent', command }, step));
}

export const runTests = defineTool(z.object({ command: z.string().max(4000) }), 'command', ({ command }, context) => {
  const { scope, key } = context;
  const gate = gateOf(scope, key.task).map((listed) => listed.command);
  const verdict = permitCommand(command, gate);
  if ('command' in verdict) return execute(verdict.command, undefined, context);

  const named = namedFor(scope, key.task);
  const writes = gitWritesIn(command);
  const expected = ['add', 'commit', ...named.flatMap(gitWritesIn)];
  if (writes.length > 0 && writes.every((name) => expected.includes(name)))
    return { text: renderPrompt('engine-commits') };

  const setups = scope.settings.setup?.map(commandOf) ?? [];
  const others = [...named, ...setups].filter((one) => gitWritesIn(one).length === 0);
  if (others.includes(command.trim()))
    return execute(command.trim(), asSetup(command.trim(), scope.settings.setup), context);
  const allowed = [...new Set([...gate, ...others])].map((one) => `\`${one}\``).join(', ');
  return refusal({ denied: 'violation', why: `${verdict.refusal} You may run: ${allowed || 'nothing yet'}.` });
});
