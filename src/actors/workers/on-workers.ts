import type { AttemptKey } from '../../../machines/vocabulary.ts';
import { changeSetOf, historiesOf } from '../../patch/change-set.ts';
import { isNamedBy } from '../../rules/paths.ts';
import type { Tree } from '../../temporal/courier.ts';
import type { Reply } from '../../temporal/protocol.ts';
import type { Workers } from '../../temporal/workers.ts';
import { oneLine, printable } from '../../text/printable.ts';
import { list } from '../../text/wording.ts';
import { bringTo, holds, readState } from '../../workspace/files.ts';
import type { Scope } from '../scope.ts';
import { untilAborted } from '../sleep-until.ts';
import { headOf } from '../standing.ts';
import type { Venue } from '../venue.ts';
import { type Command, parcelsOf } from './parcels.ts';
import { Vigil } from './vigil.ts';

/** The last commit, and the attempt's files as they are now. Only stored bytes are sent, and so never the user's own work. */
async function treeOf(scope: Scope, key: AttemptKey): Promise<Tree> {
  const { root, store } = scope;
  const own = historiesOf(store.edits.of(key));
  const files = new Map(own.map(({ path, after }) => [path, after]));
  for (const { path, versions } of [...own, ...changeSetOf(store.edits.madeApart(key))]) {
    const state = readState(root, path);
    if (state !== 'other' && versions.some((version) => holds(state, version))) files.set(path, state);
  }
  return { head: await headOf(scope), files };
}

/** Writes what a set-up has changed on a worker. Each file's new bytes are stored first, so that a crash can take them back. */
function bringHome(scope: Scope, key: AttemptKey, { head, files }: Tree, changed: Reply['changed']): void {
  const { root, store, access } = scope;
  const histories = new Map(historiesOf(store.edits.of(key)).map((history) => [history.path, history]));
  const arrivals = changed.flatMap(({ path, file }) => {
    const [state, place] = [files.get(path) ?? null, access.toWrite(path)];
    if (file === undefined || 'denied' in place || place.path !== path || !holds(readState(root, path), state))
      return [];
    const after = file && {
      bytes: Buffer.from(file.base64, 'base64'),
      mode: state?.mode ?? (file.isProgram ? 0o755 : 0o644),
    };
    return {
      edit: histories.get(path) ?? { path, before: null, after: null, head, folder: '' },
      after,
      versions: [state],
    };
  });
  store.journal.commit(() => {
    for (const { edit, after } of arrivals) store.edits.addPassingVersion(key, edit, after);
  });
  bringTo(
    'after',
    root,
    arrivals.map(({ edit, ...arrival }) => ({ ...edit, ...arrival })),
  );
}

/** Sends each command to a worker, and waits for it there. */
export function onWorkers(workers: Workers): Venue {
  const pulse = { atMs: 0 };
  const warnedOf = new Set<string>();

  function warnOfStrays({ store, secrets }: Scope, { command, writes }: Command, { changed, worker }: Reply): void {
    const strays = changed.map(({ path }) => path).filter((path) => !isNamedBy(writes, path) && !warnedOf.has(path));
    for (const path of strays) warnedOf.add(path);
    const message = `\`${oneLine(command, 60)}\` changed ${list(strays)} on ${worker}. That is neither brought here nor committed.`;
    if (strays.length > 0)
      store.journal.commit(() => store.journal.log({ type: 'warning', message: secrets.mask(message) }));
  }

  async function send(
    scope: Scope,
    key: AttemptKey,
    command: Command,
    signal: AbortSignal,
  ): Promise<Omit<Reply, 'changed'>> {
    const tree = await treeOf(scope, key);
    const [parcel] = await parcelsOf(scope, workers, { key, tree, commands: [command] }, signal);
    if (!parcel) throw new Error('A command has no parcel');
    const vigil = new Vigil(scope, key, command.command, pulse);
    const reply = await workers.run(parcel, (now) => vigil.report(now), signal).finally(() => vigil.end());
    if ('trouble' in reply) {
      vigil.giveUp(reply.trouble);
      return untilAborted(signal);
    }
    pulse.atMs = Date.now();
    const wanted = reply.changed.filter(({ path }) => isNamedBy(command.writes, path));
    if (wanted.length > 0) bringHome(scope, key, tree, wanted);
    warnOfStrays(scope, command, reply);
    // A worker masks only its own secrets.
    const { changed: _, worker, ...result } = reply;
    const safe = (_name: string, value: unknown): unknown =>
      typeof value === 'string' ? scope.secrets.mask(printable(value)) : value;
    return JSON.parse(JSON.stringify({ ...result, worker: oneLine(worker, 100) }), safe);
  }

  return {
    test: (scope, key, command, signal) => send(scope, key, { kind: 'test', command, writes: [] }, signal),
    setUp: (scope, key, { command, writes }, signal) => send(scope, key, { kind: 'setup', command, writes }, signal),
  };
}
