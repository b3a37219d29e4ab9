import { checkPlan, jsonOf } from '../../engine/check.ts';
import { print, printJson } from '../display/output.ts';
import { readingLines } from '../display/reading.ts';

export async function check(
  plan: string | undefined,
  { json, test }: { json?: boolean; test?: string },
): Promise<void> {
  const reading = await checkPlan({ plan, test });
  if (json) printJson(jsonOf(reading));
  else print(readingLines(reading).join('\n'));
}
