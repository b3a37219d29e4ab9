import { badUsage } from '../../core/errors/error.ts';
import { notApproved, pendingApproval } from '../../engine/project/config.ts';
import { layoutFor } from '../../engine/project/project.ts';
import { isTerminal, plain, print } from './display/output.ts';
import { ask } from './question.ts';

type TrustFlags = { trust?: boolean; project?: string; json?: boolean; yes?: boolean };

/** Has a committed config.json approved before a command begins. `--yes` asks nothing, and approves nothing. */
export async function requireTrust({ trust, project, json, yes }: TrustFlags): Promise<void> {
  const pending = pendingApproval(layoutFor({ cwd: project }));
  if (!pending) return;
  if (!trust) {
    if (!isTerminal || !process.stdin.isTTY || json || yes) throw notApproved(pending);
    print(plain(pending.listing));
    if (!/^(y|yes)$/i.test(await ask('Trust these settings? [y/N]'))) throw badUsage('Nothing was started.');
  }
  pending.approve();
}
