import { checkPlan } from '../../engine/check.ts';
import { print, printJson } from '../display/output.ts';
import { readingLines } from '../display/reading.ts';

export async function check(
  plan: string | undefined,
  { json, test }: { json?: boolean; test?: string },
): Promise<void> {
  const reading = await checkPlan({ plan, test });
  if (!json) return print(readingLines(reading).join('\n'));
  const tasks = reading.plan.tasks.map(({ number, id, title, done, line, files, dependsOn, tests }) => ({
    number,
    id,
    title,
    done,
    line,
    files,
    dependsOn,
    tests,
  }));
  printJson({ plan: reading.source, tests: reading.suite, tasks });
}
