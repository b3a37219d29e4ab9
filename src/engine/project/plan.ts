// The plan's file, the tasks that a person names in it, and the commands that go with it.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { AgenticFlowError, badUsage, messageOf, systemCodeOf } from '../../core/errors.ts';
import { commandOf, MANIFESTS, setupsFor } from '../../core/gate/setups.ts';
import { type Plan, type PlanTask, withoutGrants } from '../../core/plan/plan.ts';
import type { ReadingChoice } from '../../core/plan/read.ts';
import type { Overrides } from '../../core/settings/settings.ts';
import { list } from '../../core/text/wording.ts';
import { isDrafted, type Layout, STATE_FOLDER, VIEW } from '../../persistence/layout.ts';
import { detectBuildChecks, detectSuites } from '../../workspace/exec/detect-tests.ts';
import { readText } from '../../workspace/files/files.ts';
import { realPath, statAt } from '../../workspace/files/places.ts';

const MAX_PLAN_BYTES = 16 * 1024 * 1024;

/** How a plan's file is remembered: relative to the project if it is inside. */
export function sourceOf({ root }: Layout, path: string): string {
  const real = realPath(root, path) ?? resolve(root, path);
  return real.startsWith(`${root}/`) ? relative(root, real) : real;
}

/** A folder's plan is the first of these. Beside a `tasks.md`, `plan.md` is the design. */
const IN_A_FOLDER = ['tasks.md', 'plan.md', 'tasks.json', 'prd.json'];

/** The source of a plan that is named by its file or by its folder. */
export function planSourceOf(layout: Layout, path: string): string {
  const folder = resolve(layout.root, sourceOf(layout, path));
  if (!statAt(folder)?.isDirectory()) return sourceOf(layout, path);
  const names = readdirSync(folder).sort().reverse();
  const [name] = IN_A_FOLDER.flatMap((wanted) => names.filter((one) => one.toLowerCase() === wanted));
  if (name !== undefined) return sourceOf(layout, join(folder, name));
  throw new AgenticFlowError(
    'BAD_PLAN',
    `The folder ${path || '.'} has none of ${IN_A_FOLDER.join(', ')}. Name the plan's file.`,
  );
}

/** The plan to use when none is named. `.agentic/plan.md` is the user's own only if no run has put its copy there. */
export function defaultSource({ root }: Layout, lastSource: string | undefined): string {
  const candidates = [lastSource, 'plan.md', lastSource === undefined ? join(STATE_FOLDER, VIEW.plan) : undefined];
  const source = candidates.find((path) => path !== undefined && existsSync(resolve(root, path)));
  if (source !== undefined) return source;
  throw new AgenticFlowError(
    'BAD_PLAN',
    'There is no plan.md in this folder. Write one, or name your plan: "agentic-flow run PLAN".',
  );
}

export function readPlanFile({ root }: Layout, source: string): Buffer {
  const path = resolve(root, source);
  try {
    const stats = statSync(path);
    if (!stats.isFile()) throw new Error('it is not a file');
    if (stats.size > MAX_PLAN_BYTES) throw new Error(`it has ${stats.size} bytes, and the limit is ${MAX_PLAN_BYTES}`);
    return readFileSync(path);
  } catch (error) {
    const cause = systemCodeOf(error) === 'ENOENT' ? 'there is no such file' : messageOf(error);
    throw new AgenticFlowError('BAD_PLAN', `The plan ${source} cannot be read: ${cause}.`);
  }
}

/** The Markdown parser is loaded only here, since a resumed run with an unchanged plan has no use for it. */
export async function parsePlan(source: string, bytes: Buffer, choice?: ReadingChoice): Promise<Plan> {
  const { readPlan } = await import('../../core/plan/read.ts');
  try {
    const plan = readPlan(bytes, choice);
    return isDrafted(source) ? withoutGrants(plan) : plan;
  } catch (error) {
    throw error instanceof AgenticFlowError ? new AgenticFlowError('BAD_PLAN', `${source}: ${error.message}`) : error;
  }
}

type Named = Pick<PlanTask, 'number' | 'id'>;

/** A person names a task by its number or by its id. Where both would fit, the number holds. */
export function findNamed<Task extends Named>(tasks: readonly Task[], name: string): Task | undefined {
  const wanted = name.trim().toLowerCase();
  return (
    tasks.find(({ number }) => /^\d+$/.test(wanted) && number === Number(wanted)) ??
    tasks.find(({ id }) => id.toLowerCase() === wanted)
  );
}

/** One task, a range, or the tasks under a heading with these words. */
export function tasksMeantBy(tasks: readonly PlanTask[], name: string): PlanTask[] {
  const task = findNamed(tasks, name);
  if (task) return [task];
  const [first, last] = name.split(/-|\.\./, 2).map((end) => findNamed(tasks, end));
  if (first && last) return tasks.slice(first.number - 1, last.number);
  const words = (text: string): string =>
    ` ${text
      .toLowerCase()
      .match(/[\p{L}\p{N}]+(\.\d+)*/gu)
      ?.join(' ')} `;
  return tasks.filter(({ groups }) => groups.some(({ title }) => words(title).includes(words(name))));
}

/** The numbers of the tasks that `--only` means: numbers, ids, ranges, and words of a group's heading, with commas between. */
export function select(tasks: readonly PlanTask[], only: string, isFinished: (task: PlanTask) => boolean): Set<number> {
  const chosen = only.split(',').flatMap((name) => {
    const found = tasksMeantBy(tasks, name.trim());
    if (found.length > 0) return found;
    throw badUsage(`--only: the plan has no task or phase "${name.trim()}". "agentic-flow check" lists them.`);
  });
  const numbers = new Set(chosen.map(({ number }) => number));
  for (const task of chosen.filter((one) => !isFinished(one))) {
    const missing = tasks.filter(
      (other) => task.dependsOn?.includes(other.number) && !numbers.has(other.number) && !isFinished(other),
    );
    if (missing.length === 0) continue;
    throw badUsage(
      `--only: task ${task.number} depends on ${list(missing.map(({ number }) => `task ${number}`))}, not done yet. Choose that too.`,
    );
  }
  return numbers;
}

/** The commands that a run starts by itself. */
export type Commands = { suite: string[]; checks: string[]; quickTest: string | null; setup: string[] };

/** The test commands that the settings state, or else the plan. */
export const statedSuite = ({ test }: Overrides, planTests: readonly string[]): string[] =>
  test ? [test] : [...planTests];

export function commandsOf(
  { root }: Pick<Layout, 'root'>,
  overrides: Overrides,
  planTests: readonly string[],
): Commands {
  const stated = statedSuite(overrides, planTests);
  const detected = (): string[] =>
    setupsFor(MANIFESTS, undefined, (path) => readText(root, path)).map(({ command }) => command);
  return {
    suite: stated.length > 0 ? stated : detectSuites(root),
    checks: [...new Set([...(overrides.checks ?? []), ...(stated.length > 0 ? [] : detectBuildChecks(root))])],
    quickTest: overrides.quickTest ?? null,
    setup: overrides.setup?.map(commandOf) ?? detected(),
  };
}
