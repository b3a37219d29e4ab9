// Which workspace each attempt has, and what a workspace needs before it is used.
import { join } from 'node:path';
import type { AttemptKey } from '../../machines/shared/keys.ts';
import { NO_ATTEMPT } from '../../machines/shared/keys.ts';
import type { FileVersion } from '../core/patch/change-set.ts';
import type { Settings } from '../core/settings/settings.ts';
import { list } from '../core/text/wording.ts';
import type { Regeneration } from '../persistence/run/tables/commands.ts';
import { type Checkout, userChangesIn } from './checkout.ts';
import { removeHomes } from './copy/homes.ts';
import { MAX_COPIED_GIB, oversizedAmong, untrackedEntries } from './copy/origin.ts';
import { RegenerationLog } from './copy/regeneration-log.ts';
import type { Tester } from './exec/tester.ts';
import type { Access } from './files/access.ts';
import { statAt } from './files/places.ts';
import { topOf } from './git/git.ts';
import { gatesInPlace } from './in-place.ts';
import { type Cleaning, type Ran, Workspace } from './workspace.ts';

/**
 * The commands that a new workspace needs before its tests can run. Some tools keep a project's dependencies in the
 * user's caches. Where the sandbox cannot show those, a workspace gets its own.
 */
export function fetchesOf({ root, tester: { sandbox }, base }: Workspace): string[] {
  if (!sandbox || sandbox.spec.backend.hasOverlays) return [];
  const has = (path: string): boolean => statAt(join(root, path)) !== undefined;
  // These fetch what they lack by themselves, if tests have the internet.
  const isOffline = sandbox.keepsTestsOffline;
  return [
    has('.pnp.cjs') && !base.tracked.has('.pnp.cjs') && 'yarn install',
    has('poetry.lock') && 'test -e .venv || poetry install --all-extras',
    isOffline && has('Cargo.lock') && 'cargo fetch',
    isOffline && has('go.mod') && 'go mod download',
  ].filter((command) => command !== false);
}

/** What the pool needs of a run. With `workers`, nothing is installed or built on this machine. */
type Run = Checkout & {
  tester: Tester;
  access: Access;
  layout: { root: string };
  run: { source: string };
  settings: Pick<Settings, 'workspace'>;
  workers: object | undefined;
};

/** A run as it is in a workspace, whose `root`, `git`, `tester` and `access` it has. */
export type InWorkspace<Scope extends Run> = Scope & {
  workspace: Workspace;
  checkout: Scope;
  /** The files that hold uncommitted work of the user's. */
  userChanges: ReadonlySet<string>;
};

type Slot = {
  workspace: Workspace;
  access: Access;
  /** The attempt that has it. It is not `isReady` until it has been reset for that attempt. */
  holder: string | undefined;
  isReady: boolean;
  /** Set once a shell has run in it. What that did to ignored files is undone before the gate. */
  hasHadShell?: boolean;
  userChanges: ReadonlySet<string>;
  regenerations: RegenerationLog;
  /** By command: how it has run before the gate, for the sub-agent or speculatively, and on which version of the workspace. */
  results: Map<string, { ran: Ran; version: number }>;
};

const idOf = ({ task, attempt }: AttemptKey): string => `${task}/${attempt}`;

/** The workspaces of one process: a warm one for each job. */
export class WorkspacePool {
  /** Which regenerations the checkout has had, if gates run in place. */
  readonly ofCheckout = new RegenerationLog();
  readonly #slots: Slot[] = [];
  #oversized: Promise<Set<string>> | undefined;
  #lastSerial: Promise<unknown> = Promise.resolve();
  readonly #sideBySide = new Set<Promise<unknown>>();
  /** Set once two jobs' commands have wanted the same port. */
  takesTurns = false;

  get hasSeveralJobs(): boolean {
    return this.#slots.length > 1;
  }

  /** Gives the attempt's workspace, with its stored edits. After a crash, that is all that a new one needs. */
  async enter<Scope extends Run>(scope: Scope, key: AttemptKey, signal: AbortSignal): Promise<InWorkspace<Scope>> {
    const [files, slot] = [scope.store.edits.of(key), this.#slotOf(key)];
    if (!slot?.isReady) return this.isolate(scope, key, files, 'lastUse', signal);
    slot.workspace.write(files);
    return inSlot(scope, slot);
  }

  /** Gives the attempt a workspace: the checkout as it is now, with `files` on top. */
  async isolate<Scope extends Run>(
    scope: Scope,
    key: AttemptKey,
    files: readonly FileVersion[],
    cleaning: Cleaning,
    signal: AbortSignal,
  ): Promise<InWorkspace<Scope>> {
    const slot = this.#slotOf(key) ?? (await this.#lease(scope, key));
    const { workspace, regenerations } = slot;
    const extent = cleaning === 'none' && (!slot.isReady || slot.hasHadShell) ? 'lastUse' : cleaning;
    Object.assign(slot, { isReady: false, hasHadShell: false });
    const reset = (): Promise<void> => workspace.reset(files, extent, signal);
    // A checkout that is lent holds work that has not landed.
    await (gatesInPlace(scope) ? this.serially(reset) : reset());
    if (extent !== 'none') slot.results.clear();
    if (extent !== 'none') regenerations.rollBack(extent !== 'lastUse');
    // What these had made was in some other workspace, or has been cleaned away.
    const commands = [
      ...(extent === 'none' ? [] : setupsDone(scope, key)),
      ...regenerations.takeDue([...fetchesFor(workspace), ...scope.store.regenerations.upTo(key)]),
    ];
    for (const command of scope.workers ? [] : commands) {
      const [, changes] = await workspace.watch(() => workspace.tester.setUp(command, signal), signal);
      workspace.undo(changes.map(({ path }) => path));
      slot.results.clear();
    }
    Object.assign(slot, { isReady: true, userChanges: userChangesIn(scope, workspace.base) });
    return inSlot(scope, slot);
  }

  /** Frees the attempt's workspace. Unless its work `stands`, the ignored files that its commands wrote will go. */
  release(key: AttemptKey, stands = false): void {
    const slot = this.#slotOf(key);
    if (!slot) return;
    if (stands) slot.workspace.keepIgnoredFiles();
    if (stands) slot.regenerations.save();
    slot.results.clear();
    Object.assign(slot, { holder: undefined, isReady: false });
  }

  /** Has the attempt's workspace made ready again before its next use, without what its commands have built. */
  invalidate(key: AttemptKey): void {
    const slot = this.#slotOf(key);
    if (slot) slot.isReady = false;
  }

  noteShell(key: AttemptKey): void {
    Object.assign(this.#slotOf(key) ?? {}, { hasHadShell: true });
  }

  noteRegenerated(regeneration: Regeneration): void {
    this.#slotOf(regeneration)?.regenerations.note(regeneration);
  }

  noteResult(key: AttemptKey, command: string, ran: Ran): void {
    const slot = this.#slotOf(key);
    slot?.results.set(command, { ran, version: slot.workspace.version });
  }

  /** How a command has run before the gate, if that was on exactly the files that the workspace has now. It counts once. */
  takeResult(key: AttemptKey, command: string): Ran | undefined {
    const slot = this.#slotOf(key);
    const found = slot?.results.get(command);
    slot?.results.delete(command);
    return found?.version === slot?.workspace.version ? found?.ran : undefined;
  }

  /** Does `work` at once, unless jobs take turns. */
  alongside<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.takesTurns) return this.serially(work);
    const running = work();
    this.#sideBySide.add(running);
    return running.finally(() => this.#sideBySide.delete(running));
  }

  /** Does `work` once all that were given before it have ended. */
  serially<Result>(work: () => Promise<Result>): Promise<Result> {
    const turn = this.#lastSerial.then(() => Promise.allSettled(this.takesTurns ? this.#sideBySide : [])).then(work);
    this.#lastSerial = turn.catch(() => {});
    return turn;
  }

  async close({ tester, git }: Run): Promise<void> {
    if (this.#slots.length > 0) await removeHomes(tester.runner, git);
  }

  #slotOf(key: AttemptKey): Slot | undefined {
    return this.#slots.find(({ holder }) => holder === idOf(key));
  }

  async #lease(scope: Run, key: AttemptKey): Promise<Slot> {
    const { tester, git, layout, run } = scope;
    this.#oversized ??= findOversized(scope);
    const oversized = await this.#oversized;
    const free = this.#slots.find(({ holder }) => holder === undefined);
    if (free) return Object.assign(free, { holder: idOf(key) });
    const isSecret = (path: string): boolean => scope.access.isSecret(path);
    const origin = { tester, git, project: layout.root, plan: run.source, oversized, isSecret };
    const workspace = new Workspace(origin, this.#slots.length + 1);
    const access = scope.access.in(workspace.tester.runner);
    const slot = {
      workspace,
      access,
      holder: idOf(key),
      isReady: false,
      userChanges: new Set<string>(),
      regenerations: new RegenerationLog(),
      results: new Map(),
    };
    this.#slots.push(slot);
    return slot;
  }
}

function inSlot<Scope extends Run>(scope: Scope, { workspace, access, userChanges }: Slot): InWorkspace<Scope> {
  const { root, git, tester } = workspace;
  return { ...scope, root, git, tester, access, workspace, checkout: scope, userChanges };
}

const fetchesFor = (workspace: Workspace): Regeneration[] =>
  fetchesOf(workspace).map((command) => ({ ...NO_ATTEMPT, command }));

const setupsDone = ({ store }: Run, key: AttemptKey): string[] =>
  key === NO_ATTEMPT ? [] : [...store.gates.setups(key)].flatMap(([command, stamp]) => (stamp === null ? [] : command));

async function findOversized({ root, tester: { runner }, git, store }: Run): Promise<Set<string>> {
  const oversized = await oversizedAmong(await untrackedEntries(runner, git), git ? topOf(git) : root, runner);
  const message = `Workspaces lack ${list([...oversized])}, as git does not track that and it is over ${MAX_COPIED_GIB} GiB.`;
  if (oversized.size > 0) store.journal.commit(() => store.journal.log({ type: 'warning', message }));
  return oversized;
}
