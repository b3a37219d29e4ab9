// The commands that only look at a run.

import { isRunLive, layoutFor, readRun } from '../../../engine/project/project.ts';
import { loggedEvents } from '../../../engine/queries/events.ts';
import { report as reportOf } from '../../../engine/queries/report.ts';
import { listRuns } from '../../../engine/queries/runs.ts';
import { status as readStatus } from '../../../engine/queries/status.ts';
import { Activities } from '../../../engine/queries/summary/activities.ts';
import { readSummary, summarize } from '../../../engine/queries/summary/summary.ts';
import { changesTasks } from '../../../persistence/run/events.ts';
import { markdownLines, paint, plain, print, printJson } from '../display/output.ts';
import { RunView } from '../display/run-view.ts';
import { closingLines, exitCodeOf, statusLines } from '../display/summary.ts';

export async function status({ json }: { json?: boolean }): Promise<void> {
  if (json) printJson(await readStatus());
  else print(statusLines(readSummary()).join('\n'));
}

/** Diffs take libraries that `status` should not wait for. */
export async function show(task: string): Promise<void> {
  const { showTask } = await import('../../../engine/queries/record.ts');
  print(markdownLines(showTask(task)).join('\n'));
}

export const report = (run: string | undefined): void => print(reportOf({ run }));

export function runs({ json }: { json?: boolean }): void {
  const all = listRuns();
  const lines = all.map(({ runId, isArchived, plan, title, state, summary }) =>
    plain(`${runId}  ${state ? `${title} (${plan}), ${state}: ` : ''}${summary}${isArchived ? '' : ' (current)'}`),
  );
  if (json) printJson(all);
  else print(...(lines.length > 0 ? lines : ['No run has been started in this folder.']));
}

export async function watch({ json }: { json?: boolean }): Promise<void> {
  const layout = layoutFor({});
  const isLive = isRunLive(layout);
  let { summary, activities, seq } = readRun(layout, (store) => {
    const [now, { seq }] = [summarize(store, isLive), store.journal.latest()];
    return { summary: now, activities: Activities.at(store, now.tasks, seq), seq };
  });
  if (isLive) {
    if (!json) print(paint('bold', `Watching ${summary.plan}.`) + paint('dim', ' Ctrl-C leaves it running.'));
    const view = await RunView.open(json, activities);
    view.showTasks(summary);
    try {
      for await (const event of loggedEvents(layout, seq, true)) {
        if (changesTasks(event, summary.tasks.length)) {
          summary = readSummary();
          view.showTasks(summary);
        }
        view.follow(event);
      }
    } finally {
      view.end();
    }
  }
  const last = readSummary();
  if (!json) print(...(isLive ? [''] : []), ...closingLines(last));
  process.exitCode = exitCodeOf(last);
}
