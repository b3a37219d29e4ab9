import type { Plan } from '../../core/plan/plan.ts';
import { Schedule } from '../../core/plan/schedule.ts';
import { type Overrides, withDefaults } from '../../core/settings/settings.ts';
import { lastSourceOf } from '../../persistence/views/meta.ts';
import { chosenSettings } from '../project/config.ts';
import { defaultSource, parsePlan, readPlanFile, sourceOf } from '../project/plan-file.ts';
import { layoutFor, type ProjectOptions } from '../project/project.ts';
import { type Commands, commandsOf } from '../project/suite.ts';
import { type Estimate, estimateOf } from './estimate.ts';

export type Reading = Commands & { source: string; plan: Plan };

/** `schedule` has the numbers of the tasks that would run together, round after round. */
export type Forecast = Reading & { jobs: number; schedule: number[][]; estimate: Estimate };

const MAX_ROUNDS = 1000;

/** Reads a plan as a run would, and changes nothing. */
export async function checkPlan({
  cwd,
  plan: file,
  ...flags
}: ProjectOptions & Overrides & { plan?: string }): Promise<Forecast> {
  const layout = layoutFor({ cwd });
  const source = sourceOf(layout, file ?? defaultSource(layout, lastSourceOf(layout)));
  const settings = withDefaults(chosenSettings(layout, flags));
  const plan = await parsePlan(source, readPlanFile(layout, source), { asked: settings.reading });
  const { jobs } = settings;
  const schedule = new Schedule(plan.tasks).rounds(jobs, MAX_ROUNDS);
  return {
    source,
    plan,
    ...commandsOf(layout, settings, plan.tests),
    jobs,
    schedule,
    estimate: await estimateOf(plan, settings),
  };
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

export function jsonOf({ source, plan, suite, checks, quickTest, setup, schedule, estimate }: Forecast): object {
  const tasks = plan.tasks.map((task) => ({
    ...Object.fromEntries(FIELDS.map((field) => [field, task[field]])),
    groups: task.groups.map((group) => group.title),
  }));
  return {
    plan: source,
    dialect: plan.dialect,
    reading: plan.reading,
    otherReadings: plan.otherReadings,
    doubts: plan.doubts,
    tests: suite,
    checks,
    quickTest,
    setup,
    tasks,
    leftOut: plan.leftOut,
    schedule,
    estimate,
  };
}
