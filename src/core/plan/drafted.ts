import { AgenticFlowError } from '../errors.ts';
import type { Plan, PlanTask } from './plan.ts';
import { readPlan } from './read.ts';

const MAX_PROBLEMS = 20;
const FIRST_LINE = /^(#{1,3} |[-*] \[.\] |Test:)/;
const TASK_LINE = /^(#{1,4} (Task|Step) |[-*] \[.\] )/i;
const FENCE = /^(?:`{3,}|~{3,})\s*(\S*)/;

/** A bare fence begins a block of code if the next one is bare too, and there is still another to close the plan. */
function opensCode(following: readonly string[]): boolean {
  const [next, another] = following.flatMap((line) => FENCE.exec(line)?.[1] ?? []);
  return next === '' && another !== undefined;
}

/** Where a fence around the plan closes: after the last task has begun, and outside the task's own blocks of code. */
function closingFence(lines: readonly string[]): number | undefined {
  let isInCode = false;
  for (let index = lines.findLastIndex((line) => TASK_LINE.test(line)); index < lines.length; index++) {
    const language = FENCE.exec(lines[index] ?? '')?.[1];
    if (language === '' && !isInCode && !opensCode(lines.slice(index + 1))) return index;
    if (language !== undefined) isInCode = !isInCode;
  }
  return undefined;
}

/** The plan in a model's reply, without its thinking, a greeting before it, or a fence around it. */
export function planIn(reply: string): string {
  const lines = reply
    .replace(/^[\s\S]*?<\/think(ing)?>/, (all) => (/^\s*<think/.test(all) ? '' : all))
    .split(/\r\n?|\n/);
  const head = lines.slice(
    0,
    Math.max(
      0,
      lines.findIndex((line) => TASK_LINE.test(line)),
    ),
  );
  const fences = head.flatMap((line, index) => (FENCE.test(line) ? [index] : []));
  // Fences before the first task come in pairs, but for one around the whole plan.
  const opening =
    fences.length % 2 === 1
      ? (fences.find((index) => /^\W+(markdown|md)\b/.test(lines[index] ?? '')) ?? fences[0])
      : undefined;
  const start =
    opening === undefined
      ? Math.max(
          0,
          lines.findIndex((line) => FIRST_LINE.test(line)),
        )
      : opening + 1;
  return `${lines
    .slice(start, opening === undefined ? undefined : closingFence(lines))
    .join('\n')
    .trim()}\n`;
}

function problemsOf({ number, done, isDropped, files }: PlanTask, mayEdit: (path: string) => boolean): string[] {
  return [
    ...(done || isDropped ? [`Task ${number} reads as finished already, and would never run. Take its mark off.`] : []),
    ...files.filter((path) => !mayEdit(path)).map((path) => `Task ${number} lists ${path}, which no task may edit.`),
  ];
}

/** Questions, or one with numbered choices, read as a list of tasks too. */
const isMereProse = ({ dialect, tasks }: Plan): boolean =>
  tasks.every(({ title }) => title.endsWith('?')) ||
  (['numbered list', 'headings'].includes(dialect) &&
    !tasks.some(({ isScoped, tests }) => isScoped || tests.length > 0));

/** What `check` would refuse in a drafted plan, and what would stop it from being carried out. */
export function problemsIn(text: string, mayEdit: (path: string) => boolean, mayBeBegun = false): string[] {
  try {
    const plan = readPlan(Buffer.from(text));
    if (isMereProse(plan)) return ['No task was found. Write each as a heading, "## Task 1: Title".'];
    return plan.tasks
      .flatMap((task) => (mayBeBegun && (task.done || task.isDropped) ? [] : problemsOf(task, mayEdit)))
      .slice(0, MAX_PROBLEMS);
  } catch (error) {
    if (error instanceof AgenticFlowError) return [error.message];
    throw error;
  }
}

function hasDoneWork(document: string): boolean {
  try {
    return readPlan(Buffer.from(document)).tasks.some(({ done }) => done);
  } catch (error) {
    if (error instanceof AgenticFlowError) return false;
    throw error;
  }
}

/** What is wrong with a sound plan as the rewriting of `document`. */
export function problemsInConversion(document: string, text: string): string[] {
  const { reading, tasks } = readPlan(Buffer.from(text));
  if (reading !== 'task-headings') return ['Write each task as a heading, "## Task 1: Title".'];
  return hasDoneWork(document) && !tasks.some(({ done }) => done)
    ? ['The document marks some work as done, and no task does. Give each such task the line "Status: done".']
    : [];
}
