// The commands that check a plan and a machine before a run.
import type { Overrides } from '../../../core/settings/settings.ts';
import { checkPlan, jsonOf } from '../../../engine/queries/check.ts';
import { examine, type Finding } from '../../../engine/queries/doctor.ts';
import { paint, plain, print, printJson } from '../display/output.ts';
import { forecastLines, readingLines } from '../display/reading.ts';

export async function check(
  plan: string | undefined,
  { json, ...flags }: Overrides & { json?: boolean },
): Promise<void> {
  const reading = await checkPlan({ plan, ...flags });
  if (json) printJson(jsonOf(reading));
  else print(readingLines(reading).join('\n'), ...forecastLines(reading));
}

const MARKS: Record<Finding['status'], string> = {
  ok: paint('green', '✔'),
  warning: paint('yellow', '!'),
  problem: paint('red', '✘'),
};

export async function doctor(
  plan: string | undefined,
  { json, ...settings }: Overrides & { json?: boolean },
): Promise<void> {
  const findings: Finding[] = [];
  for await (const finding of examine({ plan, settings })) {
    const { name, status, message, remedy } = finding;
    findings.push(finding);
    if (!json)
      print(
        `${MARKS[status]} ${name.padEnd(8)} ${plain(message)}`,
        ...(remedy ? [paint('dim', `${' '.repeat(11)}${remedy}`)] : []),
      );
  }
  const isReady = findings.every(({ status }) => status !== 'problem');
  if (json) printJson({ isReady, checks: findings });
  else print('', isReady ? 'Ready to run.' : 'Not ready to run.');
  process.exitCode = isReady ? 0 : 1;
}
