import { asConventional } from '../../core/rules/commit-style.ts';
import { isKeptSecret } from '../../core/rules/paths.ts';
import type { Settings } from '../../core/settings/settings.ts';
import { oneLine } from '../../core/text/printable.ts';
import { removeHomes } from '../../workspace/copy/homes.ts';
import { oversizedAmong, untrackedEntries } from '../../workspace/copy/origin.ts';
import type { Tester } from '../../workspace/exec/tester.ts';
import { type Git, topOf } from '../../workspace/git/git.ts';
import { messageRefusal, runCommitHooks } from '../../workspace/git/hooks.ts';
import { placeForHooks } from '../../workspace/guests.ts';
import { fetchesOf } from '../../workspace/pool.ts';
import { Workspace } from '../../workspace/workspace.ts';

const TITLE = 'Add an example';
const { signal } = new AbortController();

/** The workspace in which `doctor` tries things as a run would. It is made when it is first needed. */
export class Trial {
  readonly #tester: Tester;
  readonly #git: Git | undefined;
  readonly #settings: Settings;
  #workspace: Promise<Workspace> | undefined;

  constructor(tester: Tester, git: Git | undefined, settings: Settings) {
    [this.#tester, this.#git, this.#settings] = [tester, git, settings];
  }

  workspace(): Promise<Workspace> {
    this.#workspace ??= this.#make();
    return this.#workspace;
  }

  async close(): Promise<void> {
    if (this.#workspace) await removeHomes(this.#tester.runner, this.#git);
  }

  async #make(): Promise<Workspace> {
    const [tester, git, { runner }] = [this.#tester, this.#git, this.#tester];
    const oversized = await oversizedAmong(await untrackedEntries(runner, git), git ? topOf(git) : runner.root, runner);
    const isSecret = (path: string): boolean => isKeptSecret(path, this.#settings.notSecrets);
    const workspace = new Workspace({ tester, git, project: runner.root, plan: '', oversized, isSecret }, 1);
    await workspace.reset([], 'none', signal);
    for (const command of fetchesOf(workspace)) await workspace.tester.setUp(command, signal);
    return workspace;
  }
}

/** Shows the commit hooks an empty commit. Gives nothing if there is none. */
export async function tryHooks(
  workspace: Workspace,
  { commitSubject, testTimeout }: Settings,
): Promise<{ status: 'ok' | 'warning'; message: string } | undefined> {
  const given = commitSubject?.replaceAll('{title}', TITLE).replaceAll('{id}', '1');
  const messages = (given ? [given] : [TITLE, asConventional(TITLE)]).map(
    (subject) => `${subject}\n\nTask 1 of plan.md.\n`,
  );
  const { runs, refusal } = await runCommitHooks(
    await placeForHooks(workspace, signal),
    { parent: workspace.base.head, paths: [], messages },
    { timeoutMs: testTimeout * 1000, signal },
  );
  if (!refusal)
    return runs.length > 0 ? { status: 'ok', message: 'The commit hooks accept an empty commit.' } : undefined;
  const ofFiles = `The pre-commit hook fails with no change (${oneLine(refusal.output.slice(-400), 400)}), so tasks may not be able to commit.`;
  return { status: 'warning', message: refusal.hook === 'pre-commit' ? ofFiles : messageRefusal(refusal) };
}
