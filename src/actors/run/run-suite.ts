import type { runEffects } from '../../../machines/run.ts';
import { NO_ATTEMPT, verdictOf } from '../../persistence/tables/test-runs.ts';
import { firstFailure } from '../../text/excerpt.ts';
import type { Actor } from '../scope.ts';
import { runTestCommand } from '../testing.ts';

export const runSuite: Actor<typeof runEffects.runSuite> = async (scope, _, step) => {
  const { store, run } = scope;
  const ownTests = (): string[] =>
    store.tasks.all().flatMap(({ status, spec }) => (status === 'completed' ? spec.tests : []));
  for (const command of new Set(run.suite.length > 0 ? run.suite : ownTests())) {
    const result = await runTestCommand(scope, NO_ATTEMPT, { runBy: 'gate', command }, step);
    if (result.exitCode === 0) continue;
    return {
      kind: 'red',
      detail: `No task is left, but \`${result.command}\` ${verdictOf(result)}: ${firstFailure(result.output)}`,
    };
  }
  return { kind: 'green' };
};
