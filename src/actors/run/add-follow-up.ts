import type { runEffects } from '../../../machines/run-setup.ts';
import { filesIn } from '../../plan/mentions.ts';
import { type PlanTask, unplanned } from '../../plan/plan.ts';
import { oneLine } from '../../text/printable.ts';
import type { Actor } from '../scope.ts';
import { placeAfter } from './revise.ts';

const TITLE_CHARS = 100;

/** The task for a run's follow-up number `nth`. */
export function followUpTask(text: string, nth: number, planSize: number): PlanTask {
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
  });
}

export const addFollowUp: Actor<typeof runEffects.addFollowUp> = ({ store, source }, { id, text }, step) => {
  const [all, run] = [store.tasks.all(), store.run.get()];
  const earlier = all.filter(({ spec }) => spec.isFollowUp);
  const spec = followUpTask(text, earlier.length + 1, all.length - earlier.length);
  step.record(() => {
    const key = store.tasks.add(spec, spec.number);
    placeAfter(store, all.length - earlier.length, [...earlier, { key, spec }]);
    store.journal.log({ type: 'task.added', id, task: spec.number, title: spec.title });
    store.run.set({ ...run, followUps: [...run.followUps, text], revisedAt: store.journal.latest().seq });
    source.forgetSchedule();
  });
};
