import { isRunLive, layoutFor, readRun } from '../../../engine/project/project.ts';
import { accountOf, readAccount } from '../../../engine/queries/account/account.ts';
import { Activities } from '../../../engine/queries/account/activities.ts';
import { loggedEvents } from '../../../engine/queries/events.ts';
import { changesTasks } from '../../../persistence/run/events.ts';
import { paint, print } from '../display/output.ts';
import { RunView } from '../display/run-view.ts';
import { closingLines, exitCodeOf } from '../display/summary.ts';

export async function watch({ json }: { json?: boolean }): Promise<void> {
  const layout = layoutFor({});
  const isLive = isRunLive(layout);
  let { account, activities, seq } = readRun(layout, (store) => {
    const [now, { seq }] = [accountOf(store, isLive), store.journal.latest()];
    return { account: now, activities: Activities.at(store, now.tasks, seq), seq };
  });
  if (isLive) {
    if (!json) print(paint('bold', `Watching ${account.plan}.`) + paint('dim', ' Ctrl-C leaves it running.'));
    const view = await RunView.open(json, activities);
    view.showTasks(account);
    try {
      for await (const event of loggedEvents(layout, seq, true)) {
        if (changesTasks(event, account.tasks.length)) {
          account = readAccount();
          view.showTasks(account);
        }
        view.follow(event);
      }
    } finally {
      view.end();
    }
  }
  const last = readAccount();
  if (!json) print(...(isLive ? [''] : []), ...closingLines(last));
  process.exitCode = exitCodeOf(last);
}
