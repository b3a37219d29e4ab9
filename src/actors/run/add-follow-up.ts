import type { FollowUp, runEffects } from '../../../machines/run-context.ts';
import { filesIn } from '../../core/plan/mentions.ts';
import { type PlanTask, unplanned } from '../../core/plan/plan.ts';
import { oneLine } from '../../core/text/printable.ts';
import type { Actor, Scheduling, StoreScope } from '../shared/scope.ts';
import { placeAfter } from './revise.ts';

const TITLE_CHARS = 100;

/** The task for a run's follow-up number `nth`. */
export function followUpTask({ text, isFinding }: Omit<FollowUp, 'id'>, nth: number, planSize: number): PlanTask {
  const title = oneLine(text.split('\n')[0] ?? '', TITLE_CHARS);
  const body = title === text ? '' : text;
  return unplanned({
    number: planSize + nth,
    id: `followup-${nth}`,
    title,
    body,
    kind: 'edit',
    files: filesIn(text),
    isFollowUp: true,
    isFinding,
  });
}

export const addFollowUp: Actor<typeof runEffects.addFollowUp, StoreScope & Scheduling> = (
  { store, source },
  { id, ...followUp },
  step,
) => {
  const run = store.run.get();
  const planSize = store.tasks.all().length - run.followUps.length;
  const spec = followUpTask(followUp, run.followUps.length + 1, planSize);
  step.record(() => {
    store.tasks.add(spec, spec.number);
    placeAfter(store, planSize);
    store.journal.log({ type: 'task.added', id, task: spec.number, title: spec.title });
    store.run.set({ ...run, followUps: [...run.followUps, followUp], revisedAt: store.journal.latest().seq });
    source.forgetSchedule();
  });
};
