import { listRuns } from '../../../engine/queries/runs.ts';
import { plain, print, printJson } from '../display/output.ts';

export function runs({ json }: { json?: boolean }): void {
  const all = listRuns();
  const lines = all.map(({ runId, isArchived, plan, state, summary }) =>
    plain(`${runId}  ${state ? `${plan}, ${state}: ` : ''}${summary}${isArchived ? '' : ' (current)'}`),
  );
  if (json) printJson(all);
  else print(...(lines.length > 0 ? lines : ['No run has been started in this folder.']));
}
