import type { AttemptKey } from '../../machines/vocabulary.ts';
import type { Step } from '../persistence/runtime.ts';
import type { TestRun } from '../persistence/tables/test-runs.ts';
import { NO_ATTEMPT } from '../persistence/tables/test-runs.ts';
import { inAttempt, type Scope } from './scope.ts';

/** Runs one test command, and records it with the step. */
export async function runTestCommand(
  { store, runner, settings, secrets }: Scope,
  key: AttemptKey,
  { runBy, command: line }: Pick<TestRun, 'runBy' | 'command'>,
  step: Step,
): Promise<TestRun> {
  const result = await runner.run({ line, kind: 'test', timeoutMs: settings.testTimeout * 1000, signal: step.signal });
  const command = secrets.mask(line);
  const run = { runBy, command, ...result };
  const facts = { command, passed: result.exitCode === 0, durationMs: result.durationMs };
  step.record(() => {
    store.testRuns.add(key, run);
    store.journal.log(
      key === NO_ATTEMPT ? { type: 'suite.ran', ...facts } : { type: 'tests.ran', ...inAttempt(store, key), ...facts },
    );
  });
  return run;
}
