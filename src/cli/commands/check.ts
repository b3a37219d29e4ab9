import { checkPlan } from '../../engine/check.ts';
import { print, printJson } from '../display/output.ts';
import { readingLines } from '../display/reading.ts';

export async function check(
  plan: string | undefined,
  { json, test }: { json?: boolean; test?: string },
): Promise<void> {
  const reading = await checkPlan({ plan, test });
  if (!json) return print(readingLines(reading).join('\n'));
  const { dialect, leftOut } = reading.plan;
  const tasks = reading.plan.tasks.map((task) => {
    const {
      number,
      id,
      title,
      done,
      line,
      kind,
      files,
      isScoped,
      dependsOn,
      tests,
      isOptional,
      isParallel,
      expectsFailure,
    } = task;
    const groups = task.groups.map((group) => group.title);
    return {
      number,
      id,
      title,
      done,
      line,
      kind,
      groups,
      files,
      isScoped,
      dependsOn,
      tests,
      isOptional,
      isParallel,
      expectsFailure,
    };
  });
  printJson({ plan: reading.source, dialect, tests: reading.suite, tasks, leftOut });
}
