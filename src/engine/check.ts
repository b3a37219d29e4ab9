import { lastSourceOf } from '../persistence/views/meta.ts';
import type { Plan } from '../plan/plan.ts';
import { readConfig } from './config.ts';
import { defaultSource, parsePlan, readPlanFile, sourceOf } from './plan-file.ts';
import { layoutFor, type ProjectOptions } from './project.ts';
import { type Commands, commandsOf } from './suite.ts';

export type Reading = Commands & { source: string; plan: Plan };

/** Reads a plan as a run would, and changes nothing. */
export async function checkPlan(options: ProjectOptions & { plan?: string; test?: string }): Promise<Reading> {
  const layout = layoutFor(options);
  const source = sourceOf(layout, options.plan ?? defaultSource(layout, lastSourceOf(layout)));
  const plan = await parsePlan(source, readPlanFile(layout, source));
  const config = readConfig(layout);
  return { source, plan, ...commandsOf(layout, { ...config, test: options.test ?? config.test }, plan.tests) };
}

/** What programs may rely on. */
const FIELDS = [
  'number',
  'id',
  'title',
  'done',
  'line',
  'kind',
  'files',
  'isScoped',
  'dependsOn',
  'tests',
  'isOptional',
  'isParallel',
  'expectsFailure',
] as const;

export function jsonOf({ source, plan, suite, checks, setup }: Reading): object {
  const tasks = plan.tasks.map((task) => ({
    ...Object.fromEntries(FIELDS.map((field) => [field, task[field]])),
    groups: task.groups.map((group) => group.title),
  }));
  return { plan: source, dialect: plan.dialect, tests: suite, checks, setup, tasks, leftOut: plan.leftOut };
}
