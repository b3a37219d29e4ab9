import { createHash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { gateEffects, SetupOutcome } from '../../../machines/gate.ts';
import type { taskEffects } from '../../../machines/task-setup.ts';
import type { AttemptKey } from '../../../machines/vocabulary.ts';
import { essenceOf, isLockFile, type Setup, setupsFor } from '../../gate/setups.ts';
import { historiesOf } from '../../patch/change-set.ts';
import type { FileState } from '../../patch/operations.ts';
import type { Step } from '../../persistence/runtime.ts';
import type { TestRun } from '../../persistence/tables/test-runs.ts';
import { isNamedBy } from '../../rules/paths.ts';
import { plainText } from '../../text/encoding.ts';
import { holds, readState, readText, writeFile } from '../../workspace/files.ts';
import { statusOf } from '../../workspace/git/status.ts';
import { listFiles } from '../../workspace/listing.ts';
import { isSetOfFiles, look } from '../../workspace/places.ts';
import { usersChangesIn } from '../ownership.ts';
import { type Actor, inAttempt, type Scope } from '../scope.ts';
import { watched } from '../testing.ts';
import { describeRun } from './run-trial.ts';

type Site = { scope: Scope; key: AttemptKey; step: Step };

const UNCHANGED = '';

const setupsOf = ({ scope: { root, store, settings }, key }: Site): Setup[] =>
  setupsFor(store.edits.pathsOf(key), settings.setup, (path) => readText(root, path));

/** Sums up how a set-up's manifests now differ from what they were before the attempt. */
function stampOf({ scope: { root, store }, key }: Site, { manifests }: Setup): string {
  const changed = historiesOf(store.edits.of(key))
    .filter(({ path }) => manifests.includes(path))
    .flatMap(({ path, before }) => {
      const now = essenceOf(path, readText(root, path));
      return now === essenceOf(path, before ? plainText(before.bytes) : undefined) ? [] : [path, now];
    });
  return changed.length === 0 ? UNCHANGED : createHash('sha256').update(JSON.stringify(changed)).digest('hex');
}

/** The files that a set-up may add to the change set, with their states. */
async function outputsOf(
  { scope: { root, git, access }, step }: Site,
  { writes }: Setup,
): Promise<Map<string, FileState>> {
  const sets = writes.filter((entry) => isSetOfFiles(root, entry));
  const members =
    sets.length > 0 ? (await listFiles(root, git, step.signal)).filter((path) => isNamedBy(sets, path)) : [];
  return new Map(
    [...writes.filter((entry) => !sets.includes(entry)).map((entry) => join(entry)), ...members].flatMap((path) => {
      const state = access.isHidden(path) ? 'other' : readState(root, path);
      return state === 'other' ? [] : [[path, state]];
    }),
  );
}

/** Stores the bytes of what the set-up may write, as edits that change nothing yet. */
async function claim(site: Site, setup: Setup): Promise<SetupOutcome> {
  const { scope, key, step } = site;
  const { root, store, git, run } = scope;
  const own = new Set(store.edits.pathsOf(key));
  const outputs = [...(await outputsOf(site, setup))].filter(([path]) => !own.has(path));
  const status =
    git && outputs.length > 0
      ? await statusOf(
          git,
          outputs.map(([path]) => path),
          step.signal,
        )
      : undefined;
  // Cargo writes a lock file whenever it runs. One that git ignores, or that turned up during the run, is in no commit.
  const isAside = (path: string): boolean =>
    status?.tracked.has(path) === false &&
    (status.uncommitted.has(path)
      ? isLockFile(path) && (look(join(root, path))?.mtimeMs ?? 0) > run.startedAtMs
      : look(join(root, path)) !== undefined || status.ignored.has(path));
  const claimed = outputs.filter(([path, state]) => !isAside(path) || (state && store.edits.hasKept(path, state)));
  const dirty = claimed.filter(([path, state]) => status?.uncommitted.has(path) && !store.edits.hasKept(path, state));
  if (dirty.length > 0)
    return {
      kind: 'blocked',
      reason: usersChangesIn(
        store,
        key,
        dirty.map(([path]) => path),
      ),
    };
  step.record(() => {
    for (const [path, state] of claimed)
      store.edits.add(key, { path, before: state, after: state, head: status?.head ?? null, folder: '' });
    store.gates.noteSetup(key, setup.command, null);
  });
  return { kind: 'advanced' };
}

async function execute({ scope, key, step }: Site, { command: line, writes }: Setup): Promise<TestRun> {
  const { store, venue, secrets } = scope;
  const command = secrets.mask(line);
  const result = await watched(
    scope,
    { key, command, step },
    () => venue.setUp(scope, key, { command: line, writes }, step.signal),
    (path) => isNamedBy(writes, path),
  );
  const run: TestRun = { runBy: 'setup', command, ...result };
  step.record(() => {
    store.testRuns.add(key, run);
    store.journal.log({
      type: 'setup.ran',
      ...inAttempt(store, key),
      command,
      passed: run.exitCode === 0,
      durationMs: run.durationMs,
      worker: result.worker,
    });
  });
  return run;
}

function putBack(root: string, files: readonly (readonly [string, FileState])[]): void {
  for (const [path, state] of files.filter(([one, was]) => !holds(readState(root, one), was))) {
    if (state) writeFile(root, path, state);
    else if (look(join(root, path))?.isFile()) rmSync(join(root, path));
  }
}

/** Takes one step of a set-up: stores its files, or, once they are stored, runs it and adds what it wrote to the change set. */
export async function stepThrough(site: Site, setup: Setup): Promise<SetupOutcome & { run?: TestRun }> {
  const { scope, key, step } = site;
  const { root, store } = scope;
  if (!store.gates.setups(key).has(setup.command)) return claim(site, setup);
  const histories = new Map(historiesOf(store.edits.of(key)).map((history) => [history.path, history]));
  const before = await outputsOf(site, setup);
  const claimed = [...before].filter(([path]) => histories.has(path));
  const changed = claimed.filter(([path, state]) => !holds(state, histories.get(path)?.after ?? null));
  if (changed.length > 0)
    return {
      kind: 'blocked',
      reason: usersChangesIn(
        store,
        key,
        changed.map(([path]) => path),
      ),
    };

  const stamps = new Map([...before.keys()].map((path) => [path, look(join(root, path))?.mtimeMs]));
  const run = await execute(site, setup).catch((error: unknown) => {
    putBack(root, claimed);
    throw error;
  });
  const head = histories.values().next().value?.head ?? null;
  for (const [path, after] of new Map([
    ...claimed.map(([path]): [string, FileState] => [path, null]),
    ...(await outputsOf(site, setup)),
  ])) {
    const history = histories.get(path);
    const isNew = !setup.writes.includes(path) && stamps.get(path) !== look(join(root, path))?.mtimeMs;
    const edit = history
      ? { ...history, before: history.after, after }
      : { path, before: null, after, head, folder: '' };
    if (history ? !holds(after, history.after) : isNew) step.record(() => store.edits.add(key, edit));
  }
  if (run.exitCode !== 0) return { kind: 'failed', detail: describeRun(run), run };
  const stamp = stampOf(site, setup);
  step.record(() => store.gates.noteSetup(key, setup.command, stamp));
  return { kind: 'advanced', run };
}

/** Takes the next step towards dependencies that match the attempt's manifests. */
export async function catchUp(site: Site): Promise<SetupOutcome & { run?: TestRun }> {
  const stamps = site.scope.store.gates.setups(site.key);
  const due = setupsOf(site).find((setup) => stampOf(site, setup) !== (stamps.get(setup.command) ?? UNCHANGED));
  return due ? stepThrough(site, due) : { kind: 'upToDate' };
}

export const setUp: Actor<typeof gateEffects.setUp> = async (scope, key, step) => {
  const { run: _, ...outcome } = await catchUp({ scope, key, step });
  return outcome;
};

/** The attempt has been taken back, so nothing that this writes into the project is kept. */
export const undoSetup: Actor<typeof taskEffects.undoSetup> = async (scope, key, step) => {
  const site = { scope, key, step };
  const own = new Set(scope.store.edits.pathsOf(key));
  const hasInstalledHere =
    scope.store.gates.setups(key).size > 0 && !scope.store.attempts.get(key).isApart && !scope.workers;
  for (const setup of hasInstalledHere ? setupsOf(site) : []) {
    const files = [...(await outputsOf(site, setup))].filter(([path]) => own.has(path));
    await execute(site, setup).finally(() => putBack(scope.root, files));
  }
};
