import type { taskEffects } from '../../../machines/task-setup.ts';
import { oneLine } from '../../text/printable.ts';
import type { Actor } from '../scope.ts';

export const serveTask: Actor<typeof taskEffects.serveTask> = ({ store }, { task }, step) => {
  step.record(() =>
    store.tasks.setStatus(task, 'completed', { note: 'needs no step of its own, as the engine makes the commits' }),
  );
};

export const deferTask: Actor<typeof taskEffects.deferTask> = ({ store }, { task, isManual }, step) => {
  const said = oneLine(
    store.attempts
      .of(task)
      .at(-1)
      ?.report.replace(/^#+ .*$/gm, '') ?? '',
    200,
  );
  const note = isManual ? 'it is to be done by hand' : `the sub-agent found nothing to change. It said: "${said}"`;
  step.record(() => store.tasks.setStatus(task, 'waiting', { note }));
};
