import { setTimeout as sleep } from 'node:timers/promises';
import type { runEffects } from '../../../machines/run-context.ts';
import { AgenticFlowError } from '../../core/errors/error.ts';
import { matchTasks } from '../../core/plan/compare.ts';
import type { Plan } from '../../core/plan/plan.ts';
import { absenceOf } from '../../workspace/plan-source.ts';
import type { Actor, CommandScope, Scheduling } from '../shared/scope.ts';
import { keptReading, revisePlan } from './revise.ts';

/** An editor may be halfway through saving a file that is younger than this. */
const SETTLED_MS = 200;

/** The plan in `bytes`, or why a run that nobody is watching should not take it. */
async function planIn({ store, secrets, run, tester, layout }: CommandScope, bytes: Buffer): Promise<Plan | string> {
  const absence = await absenceOf(run, tester.runner.at(layout));
  if (absence) return `${absence}.`;
  const { readPlan } = await import('../../core/plan/read.ts');
  if (secrets.holdsKey(bytes.toString())) return 'it holds an API key.';
  try {
    const plan = readPlan(bytes, keptReading(store));
    const known = store.tasks.all().map(({ spec }) => spec);
    return matchTasks(known, plan.tasks).size > 0 ? plan : "it has none of the run's tasks.";
  } catch (error) {
    if (error instanceof AgenticFlowError) return error.message;
    throw error;
  }
}

export const rereadPlan: Actor<typeof runEffects.rereadPlan, CommandScope & Scheduling> = async (scope, _, step) => {
  const { store, source, settings, run } = scope;
  const pendingRevision = source.pendingRevision();
  if (!pendingRevision) return;
  // The run comes back here, as the file is still new to it.
  if (Math.abs(pendingRevision.ageMs) < SETTLED_MS) return sleep(SETTLED_MS, undefined, { signal: step.signal });
  const plan = await planIn(scope, pendingRevision.bytes);
  step.record(() => {
    source.markRead(pendingRevision.bytes);
    if (typeof plan === 'string')
      return store.journal.log({
        type: 'warning',
        message: `${run.source} has changed, but the run goes on as it was: ${plan}`,
      });
    const [firstNew, isSelective] = [store.tasks.nextKey(), store.tasks.isSelective()];
    revisePlan(store, plan, pendingRevision);
    if (isSelective) store.tasks.leaveOutFrom(firstNew);
    if (!settings.test && plan.tests.length > 0) store.run.set({ ...store.run.get(), suite: plan.tests });
    Object.assign(run, store.run.get());
    source.forgetSchedule();
  });
};
