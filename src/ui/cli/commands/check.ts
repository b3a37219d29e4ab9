import type { Overrides } from '../../../core/settings/settings.ts';
import { checkPlan, jsonOf } from '../../../engine/queries/check.ts';
import { print, printJson } from '../display/output.ts';
import { forecastLines, readingLines } from '../display/reading.ts';

export async function check(
  plan: string | undefined,
  { json, ...flags }: Overrides & { json?: boolean },
): Promise<void> {
  const reading = await checkPlan({ plan, ...flags });
  if (json) printJson(jsonOf(reading));
  else print(readingLines(reading).join('\n'), ...forecastLines(reading));
}
