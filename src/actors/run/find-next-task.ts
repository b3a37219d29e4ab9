import type { runEffects } from '../../../machines/run.ts';
import { oneLine } from '../../text/printable.ts';
import { count } from '../../text/wording.ts';
import type { Actor } from '../scope.ts';

const LISTED_TASKS = 20;

export const findNextTask: Actor<typeof runEffects.findNextTask> = ({ store }) => {
  const task = store.tasks.next();
  if (task) {
    // A hint is for a sub-agent, so a task that has one gets one, whatever it was taken for.
    const taskKind = task.hint === null ? task.spec.kind : 'edit';
    return { kind: 'task', task: task.key, taskKind, spent: task.spent, ...(task.reason && { reason: task.reason }) };
  }
  const open = store.tasks.summaries().filter(({ status }) => status !== 'completed' && status !== 'skipped');
  if (open.length === 0) return { kind: 'finished' };

  const waiting = open.filter(({ status }) => status === 'waiting');
  const rest = count(open.length - waiting.length, 'task');
  if (waiting.length === 0)
    return {
      kind: 'needsPerson',
      reason: { code: 'SELECTION_DONE', message: `The chosen tasks are done. The plan has ${rest} more.` },
    };
  const lines = [
    `Waiting for you: ${count(waiting.length, 'task')}${open.length > waiting.length ? `, with ${rest} left to run after that` : ''}.`,
    ...waiting
      .slice(0, LISTED_TASKS)
      .map(({ number, title, note }) => `  Task ${number} (${oneLine(title, 80)}): ${note}`),
    ...(waiting.length > LISTED_TASKS ? ['  "agentic-flow status" lists the others.'] : []),
  ];
  return { kind: 'needsPerson', reason: { code: 'TASKS_WAITING', message: lines.join('\n') } };
};
