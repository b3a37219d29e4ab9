import type { runEffects } from '../../../machines/run-setup.ts';
import { filesIn } from '../../plan/mentions.ts';
import { unplanned } from '../../plan/plan.ts';
import { oneLine } from '../../text/printable.ts';
import type { Actor } from '../scope.ts';
import { placeAfter } from './revise.ts';

const TITLE_CHARS = 100;

export const addFollowUp: Actor<typeof runEffects.addFollowUp> = ({ store, source }, { id, text }, step) => {
  const all = store.tasks.all();
  const earlier = all.filter(({ spec }) => spec.isFollowUp);
  const title = oneLine(text.split('\n')[0] ?? '', TITLE_CHARS);
  const spec = unplanned({
    number: all.length + 1,
    id: `followup-${earlier.length + 1}`,
    title,
    body: title === text ? '' : text,
    kind: 'edit',
    files: filesIn(text),
    isFollowUp: true,
  });
  step.record(() => {
    const key = store.tasks.add(spec, spec.number);
    placeAfter(store, all.length - earlier.length, [...earlier, { key, spec }]);
    store.journal.log({ type: 'task.added', id, task: spec.number, title });
    store.run.set({ ...store.run.get(), revisedAt: store.journal.latest().seq });
    source.forgetSchedule();
  });
};
