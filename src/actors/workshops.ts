import type { AttemptKey } from '../../machines/vocabulary.ts';
import { historiesOf } from '../patch/change-set.ts';
import { Access } from '../workspace/access.ts';
import { copyBriefingFiles } from '../workspace/documents.ts';
import { bringTo } from '../workspace/files.ts';
import { Git } from '../workspace/git/git.ts';
import { addWorktree, type Worktree } from '../workspace/git/worktrees.ts';
import { look } from '../workspace/places.ts';
import { Strays } from '../workspace/strays.ts';
import type { Scope } from './scope.ts';

type Site = Pick<Scope, 'root' | 'git' | 'tester' | 'access' | 'strays'>;
type Workshop = { site: Site; worktree: Worktree };

async function build(scope: Scope, key: AttemptKey, signal: AbortSignal): Promise<Workshop> {
  const { store, run } = scope;
  const { base } = store.attempts.get(key);
  if (!scope.git || base === null) throw new Error('Only an attempt with a commit to start from can work apart');
  const worktree = await addWorktree(scope.git, base, signal);
  const { root } = worktree;
  copyBriefingFiles(scope.root, root, run.source);
  bringTo('after', root, historiesOf(store.edits.madeApart(key)));
  const tester = scope.tester.at(worktree);
  const git = await Git.find(tester.runner);
  return {
    worktree,
    site: { root, git, tester, access: new Access(root, run.source, git), strays: new Strays(root, git) },
  };
}

/**
 * The worktrees in which attempts work apart. None holds anything that the store does not, so each process builds those
 * that it needs from a commit and the stored edits, and trusts none that it finds.
 */
export class Workshops {
  readonly #byAttempt = new Map<string, Workshop>();
  readonly #removals = new Set<Promise<unknown>>();

  /** The scope in which the attempt's own work lies, as it was made on its base. */
  async enter(scope: Scope, key: AttemptKey, signal: AbortSignal): Promise<Scope> {
    const id = `${key.task}/${key.attempt}`;
    const known = this.#byAttempt.get(id);
    const workshop = known && look(known.site.root) ? known : await build(scope, key, signal);
    // Whatever set-up had installed was in the worktree before this one.
    if (workshop !== known && scope.store.attempts.get(key).isApart && scope.store.gates.setups(key).size > 0)
      scope.store.journal.commit(() => scope.store.gates.clear(key));
    this.#byAttempt.set(id, workshop);
    return { ...scope, ...workshop.site };
  }

  /** Nothing waits for the removal, and whatever it leaves goes when the process ends. */
  leave({ task, attempt }: AttemptKey): void {
    const id = `${task}/${attempt}`;
    const removal = this.#byAttempt
      .get(id)
      ?.worktree.remove()
      .catch(() => {});
    this.#byAttempt.delete(id);
    if (removal) this.#removals.add(removal);
    void removal?.then(() => this.#removals.delete(removal));
  }

  async settle(): Promise<void> {
    await Promise.all(this.#removals);
  }
}
