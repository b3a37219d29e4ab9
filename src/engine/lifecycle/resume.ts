import { resolve } from 'node:path';
import type { Reason } from '../../../machines/shared/vocabulary.ts';
import { keptReading, revisePlan } from '../../actors/run/revise.ts';
import { badSettings, badUsage } from '../../core/errors.ts';
import { wordingOf } from '../../core/plan/compare.ts';
import type { Plan } from '../../core/plan/plan.ts';
import { Secrets } from '../../core/rules/secrets.ts';
import { editedSince, override } from '../../core/settings/settings.ts';
import { TODO_PLAN } from '../../persistence/layout.ts';
import { isSettled, progressOf, waitsForTasks } from '../../persistence/run/progress.ts';
import type { Store } from '../../persistence/run/store.ts';
import { Views } from '../../persistence/views/views.ts';
import { Homes } from '../../workspace/copy/homes.ts';
import { Runner } from '../../workspace/exec/runner.ts';
import { statAt } from '../../workspace/files/places.ts';
import { Git } from '../../workspace/git/git.ts';
import { BranchHistory } from '../../workspace/git/history.ts';
import { positionOf } from '../../workspace/git/status.ts';
import { absenceOf } from '../../workspace/plan-source.ts';
import { commandsOf, parsePlan, readPlanFile, select, statedSuite } from '../project/plan.ts';
import { type Status, statusOf } from '../queries/status.ts';
import { executeRun, type Session, stop } from './execute.ts';
import { cleanUp } from './recover.ts';
import { assertOwnBranch, buildServices, buildServicesWithoutModel, factsOf } from './services.ts';
import { withBranchPinned } from './worktree.ts';

/** A completed run has more to do if the user has dropped one of its commits from the branch that they are on. */
async function hasDroppedTasks({ layout, env }: Session, store: Store): Promise<boolean> {
  const git = await Git.find(new Runner(layout, new Secrets(env), []));
  if (!git || (await positionOf(git)).branch !== store.run.get().branch) return false;
  return (await new BranchHistory().droppedTasks({ root: layout.root, store, git })).length > 0;
}

/** A selection holds across crashes and halts, until its tasks have run out. */
const endsSelection = (reason: Reason | null): boolean => reason?.code === 'SELECTION_DONE' || waitsForTasks(reason);

function selectStored(store: Store, plan: Plan | undefined, only: string): Set<number> {
  const stored = store.tasks.all();
  const finished = new Set(stored.filter(({ status }) => isSettled(status)).map(({ spec }) => wordingOf(spec)));
  return select(
    plan?.tasks ?? stored.map(({ spec }) => spec),
    only,
    (task) => task.done || finished.has(wordingOf(task)),
  );
}

/** Goes on with a stored run. All that could refuse comes first, so that a refusal changes nothing. */
export async function resumeStored(
  session: Session,
  store: Store,
  rebuilt?: { warning: string; pause?: Reason },
): Promise<Status> {
  const { layout, config, flags, env, isForPullRequest } = session;
  const { journal } = store;
  const run = store.run.get();
  const isCompleted = progressOf(journal).rest === 'completed';
  if (run.source === TODO_PLAN && !isForPullRequest)
    (await import('../sessions/todo-plan.ts')).refreshTodoPlan(layout, store);
  const stats = statAt(resolve(layout.root, run.source));
  const absence = stats ? await absenceOf(run, new Runner(layout, new Secrets(env), [])) : `${run.source} is gone`;
  const bytes = absence || isForPullRequest ? store.run.planBytes() : readPlanFile(layout, run.source);
  const choice = { asked: flags.reading, ...keptReading(store) };
  const isAsRead = bytes.equals(store.run.planBytes()) && (choice.asked ?? choice.kept) === choice.kept;
  const plan = isAsRead ? undefined : await parsePlan(run.source, bytes, choice);

  const views = new Views(layout, store, new Secrets(env));
  const [problem] = views.takeStatusEdits();
  if (problem) throw badUsage(problem);
  if (isCompleted && !plan && journal.inbox().length === 0 && !(await hasDroppedTasks(session, store))) {
    views.repair({ isPlanNew: false });
    if (journal.latest().type === 'run.stopped') return statusOf(store, false);
    const services = await buildServicesWithoutModel(layout, {
      ...run,
      overrides: { ...run.overrides, worktree: false },
      env,
    });
    await cleanUp(layout, { ...services, store });
    await new Homes(layout.root, env).remove();
    return stop(store, services);
  }

  const overrides = withBranchPinned(
    override(override(run.overrides, editedSince(run.config, config)), { ...flags, reading: choice.kept }),
    run,
    flags,
  );
  const services = await buildServices(layout, {
    overrides,
    env,
    source: run.source,
    sandbox: flags.sandbox ? undefined : run.sandbox,
    signal: session.signal,
  });
  const planTests = plan?.tests ?? run.planTests;
  // What a task has written is not looked at here: a half-done one may be taken back, and the gate finds the others.
  const mayDetect = run.suite.length > 0 && progressOf(journal).running.length === 0;
  const found = mayDetect ? commandsOf(services, overrides, planTests).suite : statedSuite(overrides, planTests);
  const suite = found.length > 0 ? found : run.suite;
  if (services.settings.budgetUsd !== undefined && !services.agent && store.attempts.usage().costUsd === null)
    throw badSettings('What this run has cost so far is unknown, so --budget-usd cannot be kept. Use --budget-tokens.');
  await assertOwnBranch(store, services);

  const chosen = session.only === undefined ? undefined : selectStored(store, plan, session.only);
  const warnings = await cleanUp(layout, { ...services, store });
  let changes: string[] = [];
  journal.commit(() => {
    store.run.set({ ...run, ...factsOf(services), overrides, config, suite, branch: services.branch });
    changes = plan ? revisePlan(store, plan, { bytes, savedAtMs: stats?.ctimeMs ?? Date.now() }) : [];
    if (chosen || endsSelection(progressOf(journal).reason)) store.tasks.choose(chosen);
  });
  if (changes.length > 0) session.onEvent({ ...journal.latest(), type: 'plan.revised', changes });
  views.repair({ isPlanNew: plan !== undefined || rebuilt !== undefined });
  if (absence && !isForPullRequest) warnings.push(`${absence}, so the run goes on with its own copy of the plan.`);
  if (rebuilt) warnings.unshift(rebuilt.warning);
  return executeRun(session, { store, views, services, opening: 'run.resumed', warnings, pause: rebuilt?.pause });
}
