import { status as readStatus } from '../../../engine/queries/status.ts';
import { paint, print, printJson } from '../display/output.ts';
import { commandLines, summaryLines, taskLine } from '../display/summary.ts';

export async function status({ json }: { json?: boolean }): Promise<void> {
  const run = await readStatus();
  if (json) printJson(run);
  else
    print(
      paint('bold', run.plan),
      '',
      run.tasks.map(taskLine).join('\n'),
      '',
      ...commandLines(run),
      ...summaryLines(run),
    );
}
