import type { Plan, PlanTask } from '../../core/plan/plan.ts';
import { Schedule } from '../../core/plan/schedule.ts';
import { type Overrides, type Settings, withDefaults, withModel } from '../../core/settings/settings.ts';
import { quote } from '../../llm/providers/connect.ts';
import { defaultModel, hasDefaultModel } from '../../llm/providers/endpoint.ts';
import { NO_TOKENS } from '../../llm/providers/model.ts';
import { lastSourceOf } from '../../persistence/views/meta.ts';
import { chosenSettings } from '../project/config.ts';
import { type Commands, commandsOf, defaultSource, parsePlan, planSourceOf, readPlanFile } from '../project/plan.ts';
import { layoutFor, type ProjectOptions } from '../project/project.ts';

/** From the least to the most. `usd` is null if a price, or the model, is unknown. */
type Estimate = { tokens: [number, number]; usd: [number, number] | null };

const CHARS_PER_TOKEN = 4;
/** Assumptions about one attempt, in tokens: an easy one, and a hard one. Each turn sends all earlier ones again. */
const EASY = { brief: 4000, turns: 3, readPerTurn: 500, writtenPerTurn: 400 };
const HARD = { brief: 25_000, turns: 12, readPerTurn: 2000, writtenPerTurn: 800 };

function usageOf(
  plan: Plan,
  tasks: readonly PlanTask[],
  { brief, turns, readPerTurn, writtenPerTurn }: typeof EASY,
): typeof NO_TOKENS {
  const chars = tasks.reduce((sum, { title, body }) => sum + plan.preamble.length + title.length + body.length, 0);
  const growth = ((turns * (turns - 1)) / 2) * (readPerTurn + writtenPerTurn);
  const inputTokens = Math.round(turns * (tasks.length * brief + chars / CHARS_PER_TOKEN) + tasks.length * growth);
  return { ...NO_TOKENS, inputTokens, outputTokens: tasks.length * turns * writtenPerTurn };
}

/** From one easy attempt at each open task, to all of its attempts being hard, with no help from a cache. */
async function estimateOf(plan: Plan, settings: Settings): Promise<Estimate> {
  const tasks = plan.tasks.filter(({ kind, done, isDropped }) => kind === 'edit' && !done && !isDropped);
  const [easy, hard] = [usageOf(plan, tasks, EASY), usageOf(plan, tasks, HARD)];
  const first = settings.model ?? (hasDefaultModel(process.env) ? defaultModel(process.env) : undefined);
  const ladder = first === undefined ? [] : [first, ...settings.retryModels];
  // Some prices rise with the length of a request, so one of average length is priced.
  const usdOf = async (attempt: number, usage: typeof NO_TOKENS, turns: number): Promise<number> => {
    const [model, requests] = [ladder[Math.min(attempt, ladder.length - 1)], Math.max(1, tasks.length * turns)];
    const chosen = model === undefined ? undefined : withModel({ ...settings, model: first }, model);
    const one = {
      ...usage,
      inputTokens: Math.round(usage.inputTokens / requests),
      outputTokens: Math.round(usage.outputTokens / requests),
    };
    return ((chosen?.model ? await quote(chosen.model, chosen, one) : undefined)?.usd ?? Number.NaN) * requests;
  };
  const least = await usdOf(0, easy, EASY.turns);
  const attempts = await Promise.all(
    Array.from({ length: settings.maxAttempts }, (_, attempt) => usdOf(attempt, hard, HARD.turns)),
  );
  const most = attempts.reduce((sum, usd) => sum + usd);
  return {
    tokens: [easy.inputTokens + easy.outputTokens, (hard.inputTokens + hard.outputTokens) * settings.maxAttempts],
    usd: Number.isNaN(least + most) ? null : [least, most],
  };
}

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
  const source = planSourceOf(layout, file ?? defaultSource(layout, lastSourceOf(layout)));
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
