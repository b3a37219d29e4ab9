import { z } from 'zod';
import { verdictOf } from '../../persistence/tables/test-runs.ts';
import { permitCommand } from '../../rules/commands.ts';
import { excerptOf, failuresOf } from '../../text/excerpt.ts';
import { commandsFor } from '../scope.ts';
import { runTestCommand } from '../testing.ts';
import { defineTool, refusal } from './tool.ts';

const FAILING_OUTPUT_CHARS = 12_000;
const PASSING_OUTPUT_CHARS = 2000;

export const runTests = defineTool(
  z.object({ command: z.string().max(4000) }),
  'command',
  async ({ command }, { scope, key, step }) => {
    const allowed = commandsFor(scope, key.task);
    const verdict = permitCommand(command, allowed);
    if ('refusal' in verdict) {
      return refusal({
        denied: 'violation',
        why: `${verdict.refusal} You may run: ${allowed.map((one) => `\`${one}\``).join(', ')}.`,
      });
    }
    const run = await runTestCommand(scope, key, { runBy: 'sub-agent', command: verdict.command }, step);
    const output =
      run.exitCode === 0 ? excerptOf(run.output, PASSING_OUTPUT_CHARS) : failuresOf(run.output, FAILING_OUTPUT_CHARS);
    return { text: `\`${run.command}\` ${verdictOf(run)}.\n${output}`.trimEnd() };
  },
);
