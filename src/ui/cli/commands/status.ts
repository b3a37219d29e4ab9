import { readAccount } from '../../../engine/queries/account/account.ts';
import { status as readStatus } from '../../../engine/queries/status.ts';
import { print, printJson } from '../display/output.ts';
import { statusLines } from '../display/summary.ts';

export async function status({ json }: { json?: boolean }): Promise<void> {
  if (json) printJson(await readStatus());
  else print(statusLines(readAccount()).join('\n'));
}
