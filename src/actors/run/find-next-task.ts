import type { runEffects } from '../../../machines/run.ts';
import type { Reason } from '../../../machines/vocabulary.ts';
import type { Store } from '../../persistence/store.ts';
import { isSettled, type TaskSummary } from '../../persistence/tables/tasks.ts';
import { headOf as startOf } from '../../text/page.ts';
import { oneLine } from '../../text/printable.ts';
import { count } from '../../text/wording.ts';
import { ratchetedOf } from '../commands.ts';
import type { Actor } from '../scope.ts';
import { headOf } from '../standing.ts';

const LISTED_TASKS = 20;
const SHOWN_DIFF_CHARS = 3000;

function waitingFor(store: Store, tasks: readonly TaskSummary[], blocked: number): Reason {
  const listed = tasks.slice(0, LISTED_TASKS);
  const linesOf = ({ key, number, title, note, status }: TaskSummary): string[] => {
    const diff = status === 'provisional' ? (store.attempts.of(key).at(-1)?.doubtedDiff ?? '') : '';
    const shown = diff && startOf(diff, Math.max(500, SHOWN_DIFF_CHARS / listed.length)).replace(/^/gm, '    ');
    return [`  Task ${number} (${oneLine(title, 80)}): ${note}`, ...(shown ? [shown] : [])];
  };
  const lines = [
    `Waiting for you: ${count(tasks.length, 'task')}${blocked > 0 ? `, with ${count(blocked, 'task')} left to run after that` : ''}.`,
    ...listed.flatMap(linesOf),
    ...(tasks.length > LISTED_TASKS ? ['  "agentic-flow status" lists the others.'] : []),
  ];
  return {
    code: tasks.some(({ status }) => status === 'waiting') ? 'TASKS_WAITING' : 'TESTS_CHANGED',
    message: lines.join('\n'),
  };
}

export const findNextTask: Actor<typeof runEffects.findNextTask> = async (scope) => {
  const { store } = scope;
  const task = store.tasks.next();
  if (task) {
    // A hint is for a sub-agent, so a task that has one gets one, whatever it was taken for.
    const taskKind = task.hint === null ? task.spec.kind : 'edit';
    const head = await headOf(scope);
    const isSurveyed = ratchetedOf(scope).every((command) => store.standings.isAt(command, head));
    return {
      kind: 'task',
      task: task.key,
      taskKind,
      spent: task.spent,
      isSurveyed,
      ...(task.reason && { reason: task.reason }),
    };
  }
  const [summaries, doubted, repair] = [store.tasks.summaries(), new Set(store.tasks.doubted()), store.tasks.repair()];
  const waiting = summaries.filter(({ key, status }) => status === 'waiting' || doubted.has(key));
  const left = summaries.filter(
    ({ key, status }) => !isSettled(status) && status !== 'waiting' && key !== repair?.key,
  ).length;
  const reason = waiting.length > 0 ? waitingFor(store, waiting, left) : undefined;
  if (left === 0) return { kind: 'finished', ...(reason && { reason }) };
  return {
    kind: 'needsPerson',
    reason: reason ?? {
      code: 'SELECTION_DONE',
      message: `The chosen tasks are done. The plan has ${count(left, 'task')} more.`,
    },
  };
};
