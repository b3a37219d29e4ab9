import type { gateEffects, TrialInput } from '../../../machines/gate.ts';
import { shortfallOf, shortfallOfOwn, shortNames } from '../../core/gate/ratchet.ts';
import { bestOf, type Trial } from '../../core/gate/trial.ts';
import { concealed } from '../../core/gate/weakening.ts';
import { type FileHistory, reversed } from '../../core/patch/change-set.ts';
import { describeRun } from '../../core/results/describe.ts';
import { oneLine } from '../../core/text/printable.ts';
import { list } from '../../core/text/wording.ts';
import type { ListedTrial } from '../../persistence/run/tables/gates.ts';
import { NO_ATTEMPT, type TestRun } from '../../persistence/run/tables/test-runs.ts';
import type { Step } from '../../persistence/runtime/runtime.ts';
import { execute, recordRun } from '../shared/commands/execute.ts';
import { dropWrites, type Kept, warnOfDenials } from '../shared/commands/keep.ts';
import { ratchetedOf } from '../shared/commands/list.ts';
import { runForAttempt } from '../shared/commands/run-tests.ts';
import type { Scope, Site, SiteActor } from '../shared/scope.ts';
import { isClear, keeping, standingOf, trialOf } from '../shared/standing.ts';
import { describeFailures, evidenceOf, termsOf } from './terms.ts';

type Tried = { run: TestRun & Kept; listed: ListedTrial & { trial: Trial }; flaky: string[] };

function listedFor({ store }: Scope, input: TrialInput): ListedTrial {
  const listed = store.gates.trials(input)[input.trial];
  if (!listed) throw new Error(`The gate has no trial ${input.trial}`);
  return listed;
}

async function attempt(
  site: Site,
  input: TrialInput,
  order: { keepsWrites: boolean; files?: readonly FileHistory[] },
  step: Step,
): Promise<Tried> {
  const [listed, key] = [listedFor(site, input), { task: input.task, attempt: input.attempt }];
  const { command, role, trial: first } = listed;
  const runBy = role === 'asTheyWere' ? role : 'gate';
  const run = await runForAttempt(site, key, { ...order, runBy, command, asksIfPristine: role === 'suite' }, step);
  const second = trialOf(site, command, run);
  const { trial, flaky } = input.isSecondTry && first ? bestOf(first, second) : { trial: second, flaky: [] };
  step.record(() =>
    site.store.gates.noteTrial(key, input.trial, {
      ...listed,
      trial,
      isFresh: run.wasPristine && run.unwanted.length === 0,
    }),
  );
  return { run, listed: { ...listed, trial }, flaky };
}

/**
 * A command may pass by remaking a tracked file that is then not kept. In a fresh clone, a build tool may take that file
 * for up to date, so the command has to pass that way too.
 */
async function attemptAsCommitted(site: Site, input: TrialInput, keepsWrites: boolean, step: Step): Promise<Tried> {
  const { workspace, workers } = site;
  const tried = await attempt(site, input, { keepsWrites }, step);
  const { exitCode, kept, denials, unwanted } = tried.run;
  const stale = unwanted.filter((path) => workspace.base.tracked.has(path));
  if (exitCode !== 0 || stale.length === 0 || workspace.isInPlace || workers) return tried;
  workspace.touch(stale);
  const again = await attempt(site, input, { keepsWrites: false }, step);
  workspace.undo(stale);
  return { ...again, run: { ...again.run, kept, denials, unwanted } };
}

/**
 * Does `work` with other files in the place of the attempt's. Gives nothing if somebody has changed one of them. If the
 * engine dies meanwhile, the attempt's own are written again as after any crash.
 */
async function swapping<Result>(
  { store, workspace }: Site,
  input: TrialInput,
  files: readonly FileHistory[],
  work: () => Promise<Result>,
): Promise<Result | undefined> {
  let result: Result | undefined;
  try {
    if (workspace.write(files).length === 0) result = await work();
  } finally {
    if (workspace.write(store.edits.of(input)).length > 0) result = undefined;
  }
  return result;
}

function noteFlaky({ store }: Scope, key: TrialInput, { run: { command }, flaky: tests }: Tried, step: Step): void {
  step.record(() => {
    store.attempts.note(key, { flaky: shortNames(tests) || `\`${oneLine(command, 60)}\`` });
    store.journal.log({ type: 'tests.flaky', command, tests });
  });
}

export const runTrial: SiteActor<typeof gateEffects.runTrial> = async (scope, { keepsWrites, ...input }, step) => {
  const { store } = scope;
  const trials = store.gates.trials(input);
  const tried = await attemptAsCommitted(scope, input, keepsWrites, step);
  const { command, role, isOwn, trial } = tried.listed;
  warnOfDenials(scope, command, tried.run, step);
  const terms = termsOf(scope, input, trials);
  const passed = (): Set<string> =>
    new Set(ratchetedOf(scope).flatMap((one) => store.standings.get(one)?.results?.passed ?? []));
  const shortfall =
    (isOwn ? shortfallOfOwn(trial, passed(), terms) : undefined) ??
    (role === 'own' ? undefined : shortfallOf(standingOf(scope, command), trial, terms));

  step.record(() => store.attempts.note(input, { failures: describeFailures(shortfall?.failures ?? []) }));
  const [{ testedHead, testedWork }, taken] = [store.attempts.get(input), store.standings.takenOn(command)];
  const facts = {
    hasWritten: tried.run.kept.length > 0,
    // Workers never see the user's uncommitted work.
    isBaselineStale:
      role !== 'own' &&
      taken !== undefined &&
      (taken.head !== testedHead || (taken.work !== testedWork && !scope.workers)),
  };
  const kind = trial.exitCode === null ? 'timedOut' : 'fellShort';
  const lost = tried.run.unwanted.length > 0 ? ` (what it wrote to ${list(tried.run.unwanted, 3)} was not kept)` : '';
  if (shortfall) return { kind, detail: (shortfall.summary || describeRun(tried.run)) + lost, ...facts };
  if (input.isSecondTry) noteFlaky(scope, input, tried, step);
  return { kind: 'held', ...facts };
};

export const retakeBaseline: SiteActor<typeof gateEffects.retakeBaseline> = async (site, input, step) => {
  const { store } = site;
  const [{ command }, files] = [listedFor(site, input), store.edits.of(input).map(reversed)];
  const { testedHead: head, testedWork: work } = store.attempts.get(input);
  const ran = await swapping(site, input, files, async () => {
    const result = await execute(site, input, { kind: 'test', command, files }, step.signal);
    dropWrites(site, input, command, result.changes, step);
    return result;
  });
  site.workspace.undo();
  if (ran) recordRun(site, NO_ATTEMPT, 'gate', ran, step);
  const { standing, write } = keeping(site, command, ran ? trialOf(site, command, ran) : standingOf(site, command), {
    head,
    work,
  });
  const message = `\`${oneLine(site.secrets.mask(command), 60)}\` has turned red with your own changes. Tasks are provisional until it is green.`;
  if (isClear(site, standingOf(site, command)) && !isClear(site, standing))
    step.record(() => store.journal.log({ type: 'warning', message }));
  step.record(write);
};

export const runTrialAsTheyWere: SiteActor<typeof gateEffects.runTrialAsTheyWere> = async (scope, input, step) => {
  const { store } = scope;
  const trials = store.gates.trials(input);
  const terms = termsOf(scope, input, trials);
  const originals = new Map(terms.edits.originals.map(({ path, state }) => [path, state]));
  const files = store.edits
    .of(input)
    .map((file) => (originals.has(file.path) ? { ...file, after: originals.get(file.path) ?? null } : file));
  const tried = await swapping(scope, input, files, () => attempt(scope, input, { keepsWrites: false, files }, step));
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
