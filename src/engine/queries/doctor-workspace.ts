import { dirname } from 'node:path';
import { asConventional } from '../../core/rules/commit-style.ts';
import { isKeptSecret } from '../../core/rules/paths.ts';
import type { Settings } from '../../core/settings/settings.ts';
import { oneLine } from '../../core/text/printable.ts';
import { diskSize, list } from '../../core/text/wording.ts';
import { Homes } from '../../workspace/copy/homes.ts';
import { openOrigin } from '../../workspace/copy/open-origin.ts';
import type { Origin } from '../../workspace/copy/origin.ts';
import { sizesOf } from '../../workspace/copy/oversized.ts';
import type { Runner } from '../../workspace/exec/runner.ts';
import type { Tester } from '../../workspace/exec/tester.ts';
import type { Git } from '../../workspace/git/git.ts';
import { messageRefusal, runCommitHooks } from '../../workspace/git/hooks.ts';
import { placeForHooks } from '../../workspace/guests.ts';
import { fetchesOf } from '../../workspace/pool.ts';
import { Workspace } from '../../workspace/workspace.ts';

const TITLE = 'Add an example';
const NOTABLE_BYTES = 500e6;
const { signal } = new AbortController();

/** The workspace in which `doctor` tries things as a run would. It is made when it is first needed. */
export class Trial {
  readonly #tester: Tester;
  readonly #git: Git | undefined;
  readonly #settings: Settings;
  #origin: Origin | undefined;
  #workspace: Promise<Workspace> | undefined;

  constructor(tester: Tester, git: Git | undefined, settings: Settings) {
    [this.#tester, this.#git, this.#settings] = [tester, git, settings];
  }

  workspace(): Promise<Workspace> {
    this.#workspace ??= this.#make();
    return this.#workspace;
  }

  async close(): Promise<void> {
    await this.#origin?.homes.remove([this.#origin.home]);
  }

  async #make(): Promise<Workspace> {
    const [tester, git, { runner }] = [this.#tester, this.#git, this.#tester];
    const isSecret = (path: string): boolean => isKeptSecret(path, this.#settings.notSecrets);
    const order = { tester, git, project: runner.root, plan: '', isSecret, jobs: 1, isKept: false };
    this.#origin = await openOrigin(order, signal);
    const workspace = new Workspace(this.#origin, 1);
    await workspace.reset([], 'none', signal);
    for (const command of fetchesOf(workspace)) await workspace.tester.setUp(command, signal);
    return workspace;
  }
}

/** What the workspaces of unfinished runs take on the disk, if this project has any or the others' are large. */
export async function describeKept(runner: Runner): Promise<string | undefined> {
  const homes = new Homes(runner.root, runner.env);
  // This removes those of projects that are gone.
  await homes.remove([]);
  const [own, sizes] = [homes.list(), await sizesOf(homes.list('any'), '/', runner)];
  const bytesOf = (paths: Iterable<string>): number =>
    [...paths].reduce((sum, path) => sum + (sizes.get(path) ?? 0), 0);
  if (own.length === 0 && bytesOf(sizes.keys()) < NOTABLE_BYTES) return undefined;
  const places = list([...new Set([...sizes.keys()].map(dirname))]);
  return `Workspaces of unfinished runs take ${diskSize(bytesOf(sizes.keys()))} in ${places}, and this project's ${diskSize(bytesOf(own))} of that. They go when a run completes or is restarted.`;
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
