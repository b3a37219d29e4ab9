import type { gateEffects, TrialInput } from '../../../machines/gate.ts';
import { shortfallOf, shortfallOfOwn, shortNames } from '../../gate/ratchet.ts';
import { bestOf, type Trial } from '../../gate/trial.ts';
import { concealed } from '../../gate/weakening.ts';
import { historiesOf } from '../../patch/change-set.ts';
import type { Step } from '../../persistence/runtime.ts';
import type { ListedTrial } from '../../persistence/tables/gates.ts';
import { type TestRun, verdictOf } from '../../persistence/tables/test-runs.ts';
import { firstFailure } from '../../text/excerpt.ts';
import { oneLine } from '../../text/printable.ts';
import { bringTo } from '../../workspace/files.ts';
import { ratchetedOf } from '../commands.ts';
import type { Actor, Scope } from '../scope.ts';
import { standingOf, trialOf } from '../standing.ts';
import { runTestCommand } from '../testing.ts';
import { describeFailures, evidenceOf, termsOf } from './terms.ts';

type Tried = { run: TestRun; listed: ListedTrial & { trial: Trial }; flaky: string[] };

async function attempt(
  scope: Scope,
  { trial: number, isSecondTry, ...key }: TrialInput,
  listed: ListedTrial | undefined,
  step: Step,
): Promise<Tried> {
  if (!listed) throw new Error(`The gate has no trial ${number}`);
  const { command, role, trial: first } = listed;
  const run = await runTestCommand(scope, key, { runBy: role === 'asTheyWere' ? role : 'gate', command }, step);
  const second = trialOf(scope, command, run);
  const { trial, flaky } = isSecondTry && first ? bestOf(first, second) : { trial: second, flaky: [] };
  step.record(() => scope.store.gates.noteTrial(key, number, { ...listed, trial }));
  return { run, listed: { ...listed, trial }, flaky };
}

function noteFlaky({ store }: Scope, key: TrialInput, { run: { command }, flaky: tests }: Tried, step: Step): void {
  step.record(() => {
    store.attempts.note(key, { flaky: shortNames(tests) || `\`${oneLine(command, 60)}\`` });
    store.journal.log({ type: 'tests.flaky', command, tests });
  });
}

/** For a command that names no failing test. */
export function describeRun(run: Pick<TestRun, 'command' | 'exitCode' | 'output'>): string {
  const sign = run.exitCode ? firstFailure(run.output) : '';
  return `\`${oneLine(run.command, 60)}\` ${run.exitCode === 0 ? 'ran no tests' : verdictOf(run)}${sign && `: ${sign}`}`;
}

export const runTrial: Actor<typeof gateEffects.runTrial> = async (scope, input, step) => {
  const { store } = scope;
  const trials = store.gates.trials(input);
  const tried = await attempt(scope, input, trials[input.trial], step);
  const { command, role, isOwn, trial } = tried.listed;
  const terms = termsOf(scope, input, trials);
  const passed = (): Set<string> =>
    new Set(ratchetedOf(scope).flatMap((one) => store.standings.get(one)?.results?.passed ?? []));
  const shortfall =
    (isOwn ? shortfallOfOwn(trial, passed(), terms) : undefined) ??
    (role === 'own' ? undefined : shortfallOf(standingOf(scope, command), trial, terms));

  step.record(() => store.attempts.note(input, { failures: describeFailures(shortfall?.failures ?? []) }));
  if (shortfall)
    return {
      kind: trial.exitCode === null ? 'timedOut' : 'fellShort',
      detail: shortfall.summary || describeRun(tried.run),
    };
  if (input.isSecondTry) noteFlaky(scope, input, tried, step);
  return { kind: 'held' };
};

/** If the engine dies while the old files are in place, the attempt's own are written again as after any crash. */
export const runTrialAsTheyWere: Actor<typeof gateEffects.runTrialAsTheyWere> = async (scope, input, step) => {
  const { root, store } = scope;
  const trials = store.gates.trials(input);
  const terms = termsOf(scope, input, trials);
  const originals = new Map(terms.edits.originals.map(({ path, state }) => [path, state]));
  const swaps = historiesOf(store.edits.of(input))
    .filter(({ path }) => originals.has(path))
    .map((history) => ({ ...history, before: originals.get(history.path) ?? null }));

  let tried: Tried | undefined;
  try {
    if (bringTo('before', root, swaps).length === 0) tried = await attempt(scope, input, trials[input.trial], step);
  } finally {
    if (bringTo('after', root, swaps).length > 0) tried = undefined;
  }
  if (!tried) return { kind: 'disturbed' };
  const { command, trial } = tried.listed;
  const evidence = evidenceOf(scope, trials.with(input.trial, tried.listed), terms).find(
    (one) => one.command === command,
  );
  const shortfall = evidence && concealed(evidence, terms);
  if (shortfall) return { kind: trial.exitCode === null ? 'timedOut' : 'fellShort', detail: shortfall.summary };
  if (input.isSecondTry) noteFlaky(scope, input, tried, step);
  return { kind: 'held' };
};
