import type { Status } from '../../engine/status.ts';
import { STATE_FOLDER, VIEW } from '../../persistence/layout.ts';
import type { TaskStatus } from '../../persistence/tables/tasks.ts';
import { oneLine } from '../../text/printable.ts';
import { count, duration, usageLine } from '../../text/wording.ts';
import { paint, plain } from './output.ts';

type Task = Status['tasks'][number];

const MARKS: Record<TaskStatus, string> = {
  pending: paint('dim', '·'),
  'in progress': paint('cyan', '▸'),
  completed: paint('green', '✔'),
  failed: paint('red', '✘'),
  skipped: paint('dim', '–'),
  provisional: paint('yellow', '◐'),
  waiting: paint('yellow', '?'),
};

export const markOf = (status: TaskStatus): string => MARKS[status];

export const statusWords = ({ status, attempts }: Pick<Task, 'status' | 'attempts'>): string =>
  attempts === 0
    ? status
    : status === 'in progress'
      ? `${status} (attempt ${attempts})`
      : `${status} (${count(attempts, 'attempt')})`;

export const taskLine = (task: Task): string =>
  `${markOf(task.status)} Task ${task.number}: ${plain(oneLine(task.title, 100))} ${paint('dim', `— ${statusWords(task)}`)}`;

export const waitWords = ({ untilMs, message }: { untilMs: number; message: string }): string =>
  `waiting ${duration(Math.max(0, untilMs - Date.now()))} for the provider (${message})`;

function advice({ state, reason, tasks }: Status): string[] {
  const failed = tasks.find(({ status }) => status === 'failed')?.number;
  if (state === 'completed' || state === 'running') return [];
  if (reason?.code === 'SUITE_RED') {
    return [
      `Evidence: ${STATE_FOLDER}/${VIEW.suiteLog}`,
      'Next: mend the tests, or add a task that does, and run "agentic-flow resume".',
    ];
  }
  if (state !== 'halted' || failed === undefined) return ['Next: agentic-flow resume'];
  return [
    `Evidence: "agentic-flow show ${failed}", or ${STATE_FOLDER}/attempts/ and ${STATE_FOLDER}/${VIEW.log(failed)}`,
    `Next: reword task ${failed} in the plan, or set it to pending or skipped in ${STATE_FOLDER}/${VIEW.status}; then "agentic-flow resume".`,
  ];
}

/** What happened, where the evidence is, and the next command. */
export function summaryLines(status: Status): string[] {
  const { state, reason, tasks, usage, waiting, branch } = status;
  const having = (wanted: TaskStatus): number => tasks.filter((task) => task.status === wanted).length;
  const skipped = having('skipped') > 0 ? `, ${having('skipped')} skipped` : '';
  const where = branch && having('completed') > 0 ? `, on the branch ${branch}` : '';
  const style = state === 'completed' ? 'green' : state === 'halted' ? 'red' : state === 'running' ? 'cyan' : 'yellow';
  const heading = `${state.charAt(0).toUpperCase()}${state.slice(1)}${reason ? ` (${reason.code})` : ''}`;
  return [
    paint(style, heading) + plain(`: ${having('completed')} of ${count(tasks.length, 'task')} done${skipped}${where}.`),
    ...(reason ? [plain(reason.message)] : []),
    ...(waiting ? [plain(`It is ${waitWords(waiting)}.`)] : []),
    paint('dim', `Usage: ${usageLine(usage)}`),
    ...advice(status).map(plain),
  ];
}
