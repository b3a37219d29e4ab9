import { asConventional } from '../../core/rules/commit-style.ts';
import type { Settings } from '../../core/settings/settings.ts';
import { oneLine } from '../../core/text/printable.ts';
import { removeHomes } from '../../workspace/copy/homes.ts';
import { oversizedAmong, untrackedEntries } from '../../workspace/copy/oversized.ts';
import type { Tester } from '../../workspace/exec/tester.ts';
import { type Git, topOf } from '../../workspace/git/git.ts';
import { messageRefusal, runCommitHooks } from '../../workspace/git/hooks.ts';
import { IsolatedWorkspace } from '../../workspace/isolated.ts';

const TITLE = 'Add an example';

/** Shows the commit hooks an empty commit, in a workspace. Gives nothing if there is none. */
export async function tryHooks(
  tester: Tester,
  git: Git,
  { commitSubject, testTimeout }: Settings,
): Promise<{ status: 'ok' | 'warning'; message: string } | undefined> {
  const [{ runner }, { signal }] = [tester, new AbortController()];
  const oversized = await oversizedAmong(await untrackedEntries(runner, git), topOf(git), runner);
  const workspace = new IsolatedWorkspace({ tester, git, project: runner.root, plan: '', oversized }, 1);
  try {
    await workspace.reset([], 'none', signal);
    const { git: copy, wrapper } = await workspace.forHooks(signal);
    const given = commitSubject?.replaceAll('{title}', TITLE).replaceAll('{id}', '1');
    const messages = (given ? [given] : [TITLE, asConventional(TITLE)]).map(
      (subject) => `${subject}\n\nTask 1 of plan.md.\n`,
    );
    const { runs, refusal } = await runCommitHooks(
      copy,
      { parent: workspace.base.head, paths: [], messages },
      { timeoutMs: testTimeout * 1000, signal, wrapper, isPatient: false },
    );
    if (!refusal)
      return runs.length > 0 ? { status: 'ok', message: 'The commit hooks accept an empty commit.' } : undefined;
    const ofFiles = `The pre-commit hook fails with no change (${oneLine(refusal.output.slice(-400), 400)}), so tasks may not be able to commit.`;
    return { status: 'warning', message: refusal.hook === 'pre-commit' ? ofFiles : messageRefusal(refusal) };
  } finally {
    await removeHomes(runner, git);
  }
}
