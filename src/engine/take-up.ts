import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Reason } from '../../machines/vocabulary.ts';
import { stepOf } from '../actors/task/commit-message.ts';
import { AgenticFlowError } from '../errors/error.ts';
import { progressOf } from '../persistence/progress.ts';
import type { Store } from '../persistence/store.ts';
import type { RunRecord } from '../persistence/tables/run.ts';
import { Views } from '../persistence/views/views.ts';
import { Secrets } from '../rules/secrets.ts';
import { editedSince, override } from '../settings/settings.ts';
import { isOnBranch } from '../workspace/git/commit.ts';
import { drive, type Session } from './drive.ts';
import { parsePlan, readPlanFile } from './plan-file.ts';
import { type Equipment, equip } from './preflight.ts';
import { clearUp, mendFiles } from './recover.ts';
import { revisePlan } from './revise.ts';
import { type Status, statusOf } from './status.ts';
import { assertTestable, suiteOf } from './suite.ts';

/** A run goes on only on its own branch, unless that has been renamed. */
async function assertSameBranch(run: RunRecord, { git, branch }: Equipment): Promise<void> {
  if (!git || branch === run.branch || run.branch === null) return;
  if ((await git.text('git for-each-ref "refs/heads/$1"', { args: [run.branch] })) === '' && branch !== null) return;
  throw new AgenticFlowError(
    'GIT_NOT_READY',
    `The run works on the branch ${run.branch}, but ${branch ?? 'a detached HEAD'} is checked out. Go back with "git switch ${run.branch}", or begin again here with "agentic-flow run --restart".`,
  );
}

/** A squash is as likely as a reset, so this is only said. The tests still have to pass on what is there. */
async function lostCommitWarnings(store: Store, { git }: Equipment): Promise<string[]> {
  const last = store.attempts.lastCommitted();
  if (!git || !last?.commitId || (await isOnBranch(git, last.commitId, stepOf({ run: store.run.get() }, last))))
    return [];
  const { number } = store.tasks.get(last.task);
  return [
    `The commit of task ${number} is no longer on this branch. If its work is gone too, have the task done again.`,
  ];
}

/** Goes on with a stored run. All that could refuse comes first, so that a refusal changes nothing. */
export async function takeUp(
  session: Session,
  store: Store,
  rebuilt?: { warning: string; pause?: Reason },
): Promise<Status> {
  const { layout, config, flags, env } = session;
  const { journal } = store;
  const run = store.run.get();
  const isSourceGone = !existsSync(resolve(layout.root, run.source));
  const bytes = isSourceGone ? store.run.planBytes() : readPlanFile(layout, run.source);
  const plan = bytes.equals(store.run.planBytes()) ? undefined : await parsePlan(run.source, bytes);

  const views = new Views(layout, store, new Secrets(env));
  const [problem] = views.takeStatusEdits();
  if (problem) throw new AgenticFlowError('BAD_USAGE', problem);
  const isCompleted = progressOf(journal).rest === 'completed';
  if (isCompleted && !plan && journal.inbox().length === 0) {
    views.repair({ isPlanNew: false });
    return statusOf(store, false);
  }

  const choices = override(override(run.choices, editedSince(run.config, config)), flags);
  const planTests = plan?.tests ?? run.planTests;
  const found = suiteOf(layout, choices, planTests);
  const suite = found.length > 0 ? found : run.suite;
  assertTestable(suite, () => plan?.tasks ?? store.tasks.all().map(({ spec }) => spec));
  const equipment = await equip(layout, choices, env);
  if (!isCompleted) await assertSameBranch(run, equipment);

  const checkout = { root: layout.root, store, git: equipment.git };
  await clearUp(layout, checkout);
  await mendFiles(checkout);
  let changes: string[] = [];
  journal.commit(() => {
    const next = { ...run, choices, config, planTests, suite, branch: equipment.branch };
    if (!plan) return store.run.set(next);
    changes = revisePlan(store, plan);
    journal.log({ type: 'plan.revised', changes });
    store.run.set({ ...next, title: plan.title, preamble: plan.preamble, revisedAt: journal.latest().seq });
    store.run.setPlanBytes(bytes);
  });
  if (plan) session.onEvent({ ...journal.latest(), type: 'plan.revised', changes });
  views.repair({ isPlanNew: plan !== undefined || rebuilt !== undefined });
  const warnings = isSourceGone ? [`${run.source} is gone, so the run goes on with its own copy of the plan.`] : [];
  warnings.push(...(await lostCommitWarnings(store, equipment)));
  if (rebuilt) warnings.unshift(rebuilt.warning);
  return drive(session, { store, views, equipment, opening: 'run.resumed', warnings, pause: rebuilt?.pause });
}
