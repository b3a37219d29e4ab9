// Which workspace each attempt has, and what a workspace needs before it is used.

import { join } from 'node:path';
import pLimit from 'p-limit';
import type { AttemptKey } from '../../machines/shared/keys.ts';
import { NO_ATTEMPT } from '../../machines/shared/keys.ts';
import type { FileVersion } from '../core/patch/change-set.ts';
import type { Settings } from '../core/settings/settings.ts';
import { list } from '../core/text/wording.ts';
import type { LogEvent } from '../persistence/run/events.ts';
import type { Regeneration } from '../persistence/run/tables/commands.ts';
import { type Checkout, userChangesIn } from './checkout.ts';
import { openOrigin } from './copy/open-origin.ts';
import type { Origin } from './copy/origin.ts';
import { MAX_COPIED_GIB } from './copy/oversized.ts';
import { RegenerationLog } from './copy/regeneration-log.ts';
import type { Tester } from './exec/tester.ts';
import type { Access } from './files/access.ts';
import { statAt } from './files/places.ts';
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
  settings: Pick<Settings, 'workspace' | 'jobs'>;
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
  /** The version on which commands have run with other attempts' work. Unless that all lands, what they wrote is undone. */
  speculatedOn?: number;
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
  readonly #closing = new AbortController();
  readonly #signal: AbortSignal;
  #origin: Promise<Origin> | undefined;
  readonly #inTurn = pLimit(1);
  readonly #sideBySide = new Set<Promise<unknown>>();
  /** Set once two jobs' commands have wanted the same port. */
  takesTurns = false;

  /** `signal` interrupts the process. */
  constructor(signal: AbortSignal | undefined) {
    this.#signal = AbortSignal.any([this.#closing.signal, ...(signal ? [signal] : [])]);
  }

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
    const { speculatedOn } = slot;
    Object.assign(slot, { isReady: false, hasHadShell: false, speculatedOn: undefined });
    const reset = (): Promise<void> => workspace.reset(files, extent, signal);
    // A checkout that is lent holds work that has not landed.
    await (gatesInPlace(scope) ? this.serially(reset) : reset());
    if (extent === 'none' && (speculatedOn ?? workspace.version) !== workspace.version)
      return this.isolate(scope, key, files, 'lastUse', signal);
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

  noteSpeculation(key: AttemptKey): void {
    const slot = this.#slotOf(key);
    if (slot) slot.speculatedOn = slot.workspace.version;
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
    return this.#inTurn(() => Promise.allSettled(this.takesTurns ? this.#sideBySide : []).then(work));
  }

  close(): void {
    this.#closing.abort();
    for (const { workspace } of this.#slots) workspace.close();
  }

  #slotOf(key: AttemptKey): Slot | undefined {
    return this.#slots.find(({ holder }) => holder === idOf(key));
  }

  async #lease(scope: Run, key: AttemptKey): Promise<Slot> {
    this.#origin ??= originOf(scope, this.#signal);
    const origin = await this.#origin;
    const free = this.#slots.find(({ holder }) => holder === undefined);
    if (free) return Object.assign(free, { holder: idOf(key) });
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

async function originOf(
  { tester, git, layout, run, access, settings, store }: Run,
  signal: AbortSignal,
): Promise<Origin> {
  const log = (event: LogEvent): void => void store.journal.commit(() => store.journal.log(event));
  const origin = await openOrigin(
    {
      tester,
      git,
      project: layout.root,
      plan: run.source,
      jobs: settings.jobs,
      isKept: true,
      isSecret: (path) => access.isSecret(path),
      onProgress: (progress) => log({ type: 'workspace.copying', ...progress }),
    },
    signal,
  );
  const message = `Workspaces lack ${list([...origin.oversized])}, as git does not track that and it is over ${MAX_COPIED_GIB} GiB.`;
  if (origin.oversized.size > 0) log({ type: 'warning', message });
  return origin;
}
