import { AgenticFlowError } from '../errors/error.ts';
import type { Plan, PlanTask } from './plan.ts';
import { readPlan } from './read.ts';

const MAX_PROBLEMS = 20;
const FIRST_LINE = /^(#{1,3} |[-*] \[.\] |Test:)/m;

/** The plan in a model's reply, without a greeting before it or a fence around it. */
export function planIn(reply: string): string {
  const text = reply.replace(/\r\n?/g, '\n');
  const start = Math.max(0, text.search(FIRST_LINE));
  const fences = text.slice(0, start).match(/^(`{3,}|~{3,})/gm) ?? [];
  const end = fences.length % 2 === 1 ? text.lastIndexOf(`\n${fences.at(-1)}`) : -1;
  return `${text.slice(start, end > start ? end : undefined).trim()}\n`;
}

function problemsOf({ number, done, isDropped, files }: PlanTask, mayEdit: (path: string) => boolean): string[] {
  return [
    ...(done || isDropped ? [`Task ${number} reads as finished already, and would never run. Take its mark off.`] : []),
    ...files.filter((path) => !mayEdit(path)).map((path) => `Task ${number} lists ${path}, which no task may edit.`),
  ];
}

/** A question with numbered choices reads as a list of tasks too. */
const isMereProse = ({ dialect, tasks }: Plan): boolean =>
  ['numbered list', 'headings'].includes(dialect) && !tasks.some(({ isScoped, tests }) => isScoped || tests.length > 0);

/** What `check` would refuse in a drafted plan, and what would stop it from being carried out. */
export function problemsIn(text: string, mayEdit: (path: string) => boolean): string[] {
  try {
    const plan = readPlan(Buffer.from(text));
    if (isMereProse(plan)) return ['No task was found. Write each as a heading, "## Task 1: Title".'];
    return plan.tasks.flatMap((task) => problemsOf(task, mayEdit)).slice(0, MAX_PROBLEMS);
  } catch (error) {
    if (error instanceof AgenticFlowError) return [error.message];
    throw error;
  }
}
