import { commandsNamedIn } from '../../../core/plan/mentions.ts';
import type { Omission, Plan, PlanTask } from '../../../core/plan/plan.ts';
import { gitWritesIn } from '../../../core/rules/commands.ts';
import { oneLine } from '../../../core/text/printable.ts';
import { count, list, tokens } from '../../../core/text/wording.ts';
import type { Forecast, Reading } from '../../../engine/queries/check.ts';
import { paint, plain } from './output.ts';

const SHOWN_OMISSIONS = 30;
const SHOWN_ROUNDS = 40;

const mayRun = (commands: readonly string[], run: readonly string[]): string[] =>
  [...new Set(commands)].filter((command) => !run.includes(command) && gitWritesIn(command).length === 0);

function linesOf(task: PlanTask): string[] {
  const marks = [
    `line ${task.line}`,
    task.id !== `${task.number}` && `id ${task.id}`,
    task.kind,
    task.done && 'done',
    task.isDropped && 'dropped',
    task.isOptional && 'optional',
    task.isParallel && 'parallel',
    task.expectsFailure && 'meant to end red',
  ];
  const facts = [
    task.files.length > 0 && `${task.isScoped ? 'may edit' : 'files'}: ${list(task.files, 12)}`,
    task.dependsOn && `depends on: ${list(task.dependsOn.map(String), 20) || 'none'}`,
    ...task.tests.map((command) => `runs: ${command}`),
    ...mayRun([...task.commands, ...[task.title, task.body].flatMap(commandsNamedIn)], task.tests).map(
      (command) => `may run: ${command}`,
    ),
  ];
  return [
    plain(`${String(task.number).padStart(3)}. ${oneLine(task.title, 120)}`) +
      paint('dim', `  (${marks.filter(Boolean).join(', ')})`),
    ...facts.flatMap((fact) => (fact ? [plain(`       ${fact}`)] : [])),
  ];
}

function omissionLines(leftOut: readonly Omission[]): string[] {
  const lines = leftOut
    .slice(0, SHOWN_OMISSIONS)
    .map(({ line, text, why }) => plain(`  line ${line}: ${oneLine(text, 60)}`) + paint('dim', `  (${why})`));
  if (leftOut.length > lines.length)
    lines.push(`  and ${leftOut.length - lines.length} more, which "check --json" lists`);
  return lines.length > 0 ? [paint('yellow', 'Left out:'), ...lines, ''] : [];
}

function doubtLines({ doubts, otherReadings }: Plan): string[] {
  const others = otherReadings.map(({ name, what, tasks, first }) =>
    plain(`  --reading ${name}: its ${what}, ${count(tasks, 'task')}, from "${oneLine(first, 50)}"`),
  );
  return doubts.length === 0
    ? []
    : [
        ...doubts.map((doubt) => paint('yellow', `Doubt: ${doubt}`)),
        ...(others.length > 0 ? ['Other readings:', ...others] : []),
        '',
      ];
}

/** How a plan was read, with every command that the engine would run. */
export function readingLines({ source, plan, suite, checks, quickTest, setup }: Reading): string[] {
  const groupOf = (task: PlanTask | undefined): string =>
    task?.groups.map(({ title }) => oneLine(title, 60)).join(' › ') ?? '';
  const tasks = plan.tasks.flatMap((task, index) => {
    const isNewGroup = groupOf(task) !== groupOf(plan.tasks[index - 1]) && task.groups.length > 0;
    return isNewGroup ? [paint('cyan', groupOf(task)), ...linesOf(task)] : linesOf(task);
  });
  const done = plan.tasks.filter((task) => task.done).length;
  const notes = new Set([plan.preamble, ...plan.tasks.flatMap(({ groups }) => groups.map((group) => group.notes))]);
  const commands = [
    ...(suite.length > 0 ? [] : ['There is no test command yet. One is looked for after each task, and so is set-up.']),
    ...[...(quickTest ? [quickTest] : suite), ...checks].map((command) => `Every task must pass: ${command}`),
    ...(quickTest ? suite : []).map((command) => `Every phase must pass: ${command}`),
    ...setup.map((command) => `When a manifest changes: ${command}`),
    ...mayRun([...notes].flatMap(commandsNamedIn), suite).map((command) => `Sub-agents may run: ${command}`),
  ];
  const heading = `${source}: ${count(plan.tasks.length, 'task')}${done > 0 ? `, ${done} done` : ''}, read as ${plan.dialect}`;
  return [
    [paint('bold', heading), ''],
    tasks,
    [''],
    omissionLines(plan.leftOut),
    doubtLines(plan),
    commands.map(plain),
  ].flat();
}

export function forecastLines({ jobs, schedule, estimate }: Forecast): string[] {
  const order = list(
    schedule.map((round) => round.join(' + ')),
    SHOWN_ROUNDS,
  ).replaceAll(', ', ' → ');
  const money = estimate.usd ? estimate.usd.map((usd) => `$${usd.toFixed(2)}`).join(' to ') : 'cost unknown';
  return [
    `Schedule on ${count(jobs, 'job')}: ${order || 'nothing is left to do'}`,
    `Rough estimate: ${estimate.tokens.map(tokens).join(' to ')}, ${money}`,
  ];
}
