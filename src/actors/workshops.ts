import type { AttemptKey } from '../../machines/vocabulary.ts';
import { historiesOf } from '../patch/change-set.ts';
import type { Step } from '../persistence/runtime.ts';
import { Access } from '../workspace/access.ts';
import { copyBriefingFiles } from '../workspace/documents.ts';
import { bringTo } from '../workspace/files.ts';
import { type Copy, copyProject } from '../workspace/git/copy.ts';
import { Git } from '../workspace/git/git.ts';
import { addWorktree, type Worktree } from '../workspace/git/worktrees.ts';
import { look } from '../workspace/places.ts';
import { Strays } from '../workspace/strays.ts';
import type { Scope } from './scope.ts';

type Site = Pick<Scope, 'root' | 'git' | 'tester' | 'access' | 'strays'>;
type Workshop = { kind: 'worktree' | 'copy'; site: Site; worktree: Worktree };

async function workshopIn(scope: Scope, kind: Workshop['kind'], worktree: Worktree): Promise<Workshop> {
  const { root } = worktree;
  const tester = scope.tester.at(worktree);
  const git = await Git.find(tester.runner);
  const site = { root, git, tester, access: new Access(root, scope.run.source, git), strays: new Strays(root, git) };
  return { kind, site, worktree };
}

const BUILDERS: Record<Workshop['kind'], (scope: Scope, key: AttemptKey, signal: AbortSignal) => Promise<Workshop>> = {
  /** The attempt's work as it was made, on its base. */
  async worktree(scope, key, signal) {
    const { store, run } = scope;
    const { base, isApart } = store.attempts.get(key);
    if (!scope.git || base === null) throw new Error('Only an attempt with a commit to start from can work apart');
    const worktree = await addWorktree(scope.git, base, signal);
    copyBriefingFiles(scope.root, worktree.root, run.source);
    bringTo('after', worktree.root, historiesOf(store.edits.madeApart(key)));
    // Whatever set-up had installed was in the worktree before this one.
    if (isApart && store.gates.setups(key).size > 0) store.journal.commit(() => store.gates.clear(key));
    return workshopIn(scope, 'worktree', worktree);
  },

  /** The project as it would be with the attempt's work. The gate may be half way through, so its set-up is repeated. */
  async copy(scope, key, signal) {
    const workshop = await workshopIn(scope, 'copy', await copyFor('gate', scope, key, signal));
    const { root, tester } = workshop.site;
    for (const [command, stamp] of scope.store.gates.setups(key))
      if (stamp && !scope.workers) await tester.setUp(command, signal);
    bringTo('after', root, historiesOf(scope.store.edits.of(key)));
    return workshop;
  },
};

/** A copy of the project with the attempt's edits, and without the unfinished ones of any other. */
export async function copyFor(
  user: 'agent' | 'gate',
  { git, store }: Scope,
  key: AttemptKey,
  signal: AbortSignal,
): Promise<Copy> {
  if (!git) throw new Error('Only a project in a repository can be copied');
  const [startedMs, earlier] = [Date.now(), store.attempts.open()];
  const copy = await copyProject(git, user, signal);
  for (const other of [...earlier, ...store.attempts.passedSince(startedMs), ...store.attempts.open(), key]) {
    const stands = other === key || store.attempts.get(other).outcome === 'passed';
    bringTo(stands ? 'after' : 'before', copy.root, historiesOf(store.edits.of(other)));
  }
  return copy;
}

/** Has an actor work where the attempt's changes are: in its worktree, in its copy, or in the project. */
export const whereItWorks =
  <Input extends AttemptKey, Output>(actor: (scope: Scope, input: Input, step: Step) => Output | Promise<Output>) =>
  async (scope: Scope, input: Input, step: Step): Promise<Output> => {
    const { isApart, isDelegated } = scope.store.attempts.get(input);
    const kind = isDelegated ? 'copy' : 'worktree';
    const site = isApart ? await scope.workshops.enter(scope, input, kind, step.signal) : scope;
    return actor(site, input, step);
  };

/**
 * The worktrees and copies in which attempts work apart. None holds anything that the store does not, so each process
 * builds those that it needs, and trusts none that it finds.
 */
export class Workshops {
  /** The commands that have been seen to do as well in a copy as in the project. */
  readonly fairFor = new Set<string>();
  readonly #byAttempt = new Map<string, Workshop>();
  readonly #removals = new Set<Promise<unknown>>();

  async enter(scope: Scope, key: AttemptKey, kind: Workshop['kind'], signal: AbortSignal): Promise<Scope> {
    const id = `${key.task}/${key.attempt}`;
    let workshop = this.#byAttempt.get(id);
    if (workshop?.kind !== kind || !look(workshop.site.root)) {
      this.leave(key);
      workshop = await BUILDERS[kind](scope, key, signal);
      this.#byAttempt.set(id, workshop);
    }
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
