import { checkPlan } from '../../engine/check.ts';
import { print, printJson } from '../display/output.ts';
import { readingLines } from '../display/reading.ts';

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

export async function check(
  plan: string | undefined,
  { json, test }: { json?: boolean; test?: string },
): Promise<void> {
  const reading = await checkPlan({ plan, test });
  if (!json) return print(readingLines(reading).join('\n'));
  const { dialect, leftOut } = reading.plan;
  const tasks = reading.plan.tasks.map((task) => ({
    ...Object.fromEntries(FIELDS.map((field) => [field, task[field]])),
    groups: task.groups.map((group) => group.title),
  }));
  printJson({
    plan: reading.source,
    dialect,
    tests: reading.suite,
    checks: reading.checks,
    setup: reading.setup,
    tasks,
    leftOut,
  });
}
