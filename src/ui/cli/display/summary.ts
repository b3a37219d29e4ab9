import { evidenceTotals } from '../../../core/text/evidence.ts';
import { oneLine } from '../../../core/text/printable.ts';
import { count, duration, usageLine } from '../../../core/text/wording.ts';
import { caveatsOf, hasAsked, openQuestions, type Status, whereabouts } from '../../../engine/queries/status.ts';
import { STATE_FOLDER, TODO_PLAN, VIEW } from '../../../persistence/layout.ts';
import type { TaskStatus } from '../../../persistence/run/task-status.ts';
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

export function statusWords({ status, attempts, note }: Pick<Task, 'status' | 'attempts' | 'note'>): string {
  const tries =
    attempts === 0 ? '' : status === 'in progress' ? ` (attempt ${attempts})` : ` (${count(attempts, 'attempt')})`;
  return `${status}${tries}${note ? `: ${note}` : ''}`;
}

export const taskLine = (task: Task): string =>
  `${markOf(task.status)} Task ${task.number}: ${plain(oneLine(task.title, 100))} ${paint('dim', `— ${statusWords(task)}${task.evidence ? ` [${task.evidence}]` : ''}`)}`;

export function waitWords({
  on,
  untilMs,
  message,
}: Omit<NonNullable<Status['waiting']>, 'on'> & { on?: string }): string {
  const left = duration(Math.max(0, untilMs - Date.now()));
  return on === 'workers'
    ? `waiting, as ${message} (pauses in ${left})`
    : `waiting ${left} for the provider (${message})`;
}

/** Where the latest commands ran, unless that was all on this machine. */
export function commandLines({ commands }: Status): string[] {
  if (commands.every(({ worker, state }) => worker === null && state !== 'waiting')) return [];
  const lines = commands.map(({ task, command, state, worker }) => {
    const place = state === 'waiting' ? '' : ` on ${worker ?? 'this machine'}`;
    return plain(`  ${task === null ? 'Suite' : `Task ${task}`}: ${oneLine(command, 60)} ${state}${place}`);
  });
  return [paint('bold', 'Latest commands'), ...lines, ''];
}

function advice({ state, reason, tasks, asksAbout, plan }: Status): string[] {
  const { number: failed, id } = tasks.find(({ status }) => status === 'failed') ?? {};
  const rewording = plan === TODO_PLAN ? `"todo edit ${id} TEXT"` : 'reword the task in the plan';
  if (asksAbout !== null && reason?.code !== 'GIT_BLOCKED')
    return [
      `Next: answer for task ${asksAbout} with "agentic-flow say TEXT"${state === 'running' ? ", or at the run's terminal" : ', or in "agentic-flow resume"'}.`,
    ];
  if (state === 'completed' || state === 'running') return [];
  if (reason?.code === 'SUITE_RED') {
    return [
      `Details: ${STATE_FOLDER}/${VIEW.suiteLog}${failed ? `, and "agentic-flow show ${failed}"` : ''}`,
      `Next: mend the tests, or add a task that does${failed ? `, or "agentic-flow retry ${failed} --hint TEXT"` : ''}; then "agentic-flow resume".`,
    ];
  }
  if (reason?.code === 'BUDGET_REACHED') return [];
  if (reason?.code === 'NO_TEST_COMMAND') return ['Next: agentic-flow resume --test "COMMAND"'];
  if (reason?.code === 'TESTS_CHANGED')
    return [
      'Next: "agentic-flow accept TASK" if the tests were right to change, or else "rewind TASK --hint TEXT"; then "agentic-flow resume".',
    ];
  if (reason?.code === 'PROOF_MISSING')
    return [
      'Next: "agentic-flow show TASK"; then "accept TASK", or "rewind TASK --hint TEXT"; then "agentic-flow resume".',
    ];
  const asking = tasks.find(hasAsked);
  if (reason?.code === 'TASKS_WAITING' && asking)
    return [
      `Next: "agentic-flow retry ${asking.number} --hint ANSWER", or "skip ${asking.number}"; then "agentic-flow resume".`,
    ];
  if (reason?.code === 'REVIEW_FINDINGS')
    return [
      `Next: "agentic-flow show ${failed}"; then "retry ${failed} --hint TEXT", or "accept ${failed} --with-changes" if the review is wrong; then "agentic-flow resume".`,
    ];
  if (reason?.code === 'TASKS_WAITING') {
    return [
      'Next: "agentic-flow accept TASK" once it is done, or "skip TASK", or "retry TASK --hint TEXT"; then "agentic-flow resume".',
    ];
  }
  if (state !== 'halted' || failed === undefined) return ['Next: agentic-flow resume'];
  return [
    `Details: "agentic-flow show ${failed}", or ${STATE_FOLDER}/attempts/ and ${STATE_FOLDER}/${VIEW.log(failed)}`,
    ...(reason?.message.includes('protected tests')
      ? ['If those files should change, name them in the task or in a hint: "update FILE".']
      : []),
    `Next: "agentic-flow retry ${failed} --hint TEXT", or "skip ${failed}", or ${rewording}; then "agentic-flow resume".`,
  ];
}

/** What happened, where the evidence is, and the next command. */
export function summaryLines(status: Status): string[] {
  const { state, reason, tasks, usage, waiting } = status;
  const having = (wanted: TaskStatus): number => tasks.filter((task) => task.status === wanted).length;
  const others = (['provisional', 'skipped'] as const)
    .map((one) => (having(one) > 0 ? `, ${having(one)} ${one}` : ''))
    .join('');
  const style = state === 'completed' ? 'green' : state === 'halted' ? 'red' : state === 'running' ? 'cyan' : 'yellow';
  const heading = `${state.charAt(0).toUpperCase()}${state.slice(1)}${reason ? ` (${reason.code})` : ''}`;
  return [
    paint(style, heading) +
      plain(`: ${having('completed')} of ${count(tasks.length, 'task')} done${others}, ${whereabouts(status)}.`),
    ...(reason ? [plain(reason.message)] : []),
    ...caveatsOf(status).map((caveat) => paint('yellow', caveat)),
    ...openQuestions(status).map(plain),
    ...(waiting ? [plain(`It is ${waitWords(waiting)}.`)] : []),
    paint('dim', `Usage: ${usageLine(usage, status)}`),
    ...(evidenceTotals(tasks) ? [`Evidence: ${evidenceTotals(tasks)}.`] : []),
    ...advice(status).map(plain),
  ];
}
