import { join } from 'node:path';
import type { AttemptKey } from '../../machines/vocabulary.ts';
import { isGreen, knownBy } from '../gate/trial.ts';
import { STATE_FOLDER } from '../persistence/layout.ts';
import type { Step } from '../persistence/runtime.ts';
import { NO_ATTEMPT, type TestRun } from '../persistence/tables/test-runs.ts';
import { isWithin } from '../rules/paths.ts';
import { oneLine } from '../text/printable.ts';
import { list } from '../text/wording.ts';
import { readState } from '../workspace/files.ts';
import { CLOCK_SLACK_MS, look } from '../workspace/places.ts';
import type { TestResult } from '../workspace/tester.ts';
import { inAttempt, type Scope } from './scope.ts';

/** Runs a command, and warns of the files that change meanwhile, other than the attempt's own and those that it `claims`. */
export async function watched<Result>(
  { root, store, run, strays }: Scope,
  { key, command, step, isTest }: { key: AttemptKey; command: string; step: Step; isTest?: boolean },
  work: () => Promise<Result>,
  claims: (path: string) => boolean = () => false,
): Promise<Result> {
  const own = new Set(store.edits.pathsOf(key));
  const isOwn = (path: string): boolean => {
    if (own.has(path) || claims(path) || path === run.source || isWithin(path, STATE_FOLDER)) return true;
    const state = store.edits.hasEdited(path) ? readState(root, path) : 'other';
    return state !== 'other' && store.edits.hasKept(path, state);
  };
  const startedMs = Date.now();
  const [result, changed] = await strays.during(work, isOwn, step.signal);
  const message = `${list(changed)} changed, by \`${oneLine(command, 60)}\` or by you. That is left as it is, and is not committed.`;
  if (changed.length > 0) step.record(() => store.journal.log({ type: 'warning', message }));
  for (const path of isTest ? changed : [])
    if ((look(join(root, path))?.mtimeMs ?? 0) > startedMs - CLOCK_SLACK_MS)
      step.record(() => store.edits.addByproduct(path));
  return result;
}

/** Runs one test command, and records it with the step. */
export async function runTestCommand(
  scope: Scope,
  key: AttemptKey,
  { runBy, command: line }: Pick<TestRun, 'runBy' | 'command'>,
  step: Step,
): Promise<TestRun & TestResult> {
  const { store, venue, settings, secrets } = scope;
  const command = secrets.mask(line);
  const result = await watched(scope, { key, command, step, isTest: true }, () =>
    venue.test(scope, key, line, step.signal),
  );
  const run = { runBy, command, ...result };
  const facts = {
    command,
    passed: isGreen(result, knownBy(settings.knownFailures)),
    durationMs: result.durationMs,
    worker: result.worker,
  };
  step.record(() => {
    store.testRuns.add(key, run);
    store.journal.log(
      key === NO_ATTEMPT
        ? { type: 'suite.ran', ...facts }
        : { type: 'tests.ran', ...inAttempt(store, key), ...facts, asTheyWere: runBy === 'asTheyWere' },
    );
  });
  return run;
}
