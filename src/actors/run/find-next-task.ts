import type { runEffects } from '../../../machines/run-setup.ts';
import { hasAttemptsLeft, type Policy, type Reason } from '../../../machines/vocabulary.ts';
import type { Store } from '../../persistence/store.ts';
import { isSettled, type Task, type TaskSummary } from '../../persistence/tables/tasks.ts';
import { mayJoin, type Stand } from '../../plan/schedule.ts';
import { headOf as startOf } from '../../text/page.ts';
import { oneLine } from '../../text/printable.ts';
import { count } from '../../text/wording.ts';
import { budgetReached } from '../budget.ts';
import { ratchetedOf } from '../commands.ts';
import type { Actor, Scope } from '../scope.ts';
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

/** A failed task is given before any other, which stops the run; or, if that is to keep going, only after all others. */
function nextInSchedule({ store, source }: Scope, running: readonly number[], policy: Policy): Task | undefined {
  const rows = store.tasks.stands();
  const failed = [...rows.values()].flatMap(({ key, status, isChosen }) =>
    status === 'failed' && isChosen && !running.includes(key) ? [store.tasks.get(key)] : [],
  );
  const stuck = failed.filter(
    (task) => !hasAttemptsLeft(policy, { spent: task.spent, reason: task.reason ?? undefined }),
  );
  const halting = stuck.find(({ reason }) => !policy.keepsGoing || reason?.code === 'UNSAFE_OPERATION');
  const standOf = (number: number): Stand => {
    const { key = 0, status = 'skipped', isChosen } = rows.get(number) ?? {};
    if (running.includes(key)) return 'running';
    if (isSettled(status)) return 'settled';
    if (status === 'waiting' || !isChosen) return 'aside';
    return status === 'failed' && stuck.some((task) => task.key === key) ? 'failed' : 'open';
  };
  const others = running.map((key) => store.tasks.get(key).spec);
  const next = source
    .schedule()
    .ready(standOf, policy.jobs)
    .find((spec) => mayJoin(spec, others));
  return halting ?? (next && store.tasks.numbered(next.number)) ?? stuck[0];
}

export const findNextTask: Actor<typeof runEffects.findNextTask> = async (scope, { running, policy }) => {
  const { store } = scope;
  if (scope.source.news()) return { kind: 'planChanged' };
  const isPlain = policy.jobs === 1 && !policy.keepsGoing;
  const task = isPlain ? store.tasks.next() : nextInSchedule(scope, running, policy);
  const spent = task?.spec.kind === 'edit' && task.status !== 'failed' ? budgetReached(scope) : undefined;
  if (spent) return { kind: 'needsPerson', reason: spent };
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
      hasBase: head !== null,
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
