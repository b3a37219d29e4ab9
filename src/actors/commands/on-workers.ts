import type { AttemptKey } from '../../../machines/shared/keys.ts';
import { isManifest } from '../../core/gate/setups.ts';
import type { FileVersion } from '../../core/patch/change-set.ts';
import { needsFullSandbox } from '../../core/settings/settings.ts';
import { oneLine, printable } from '../../core/text/printable.ts';
import type { Reply } from '../../remote/temporal/protocol.ts';
import type { Work, Workers } from '../../remote/temporal/workers.ts';
import type { WorkspaceScope } from '../shared/scope.ts';
import { untilAborted } from '../shared/waits.ts';

type Order = Pick<Work, 'kind' | 'command'> & { files: readonly FileVersion[] };

/**
 * Sends a command to a worker, and waits for it there. Only the last commit and stored bytes are sent, and so never the
 * user's own work. A step is known by how often its attempt has run the command before, which changes once it is stored.
 */
export async function onWorkers(
  scope: WorkspaceScope,
  workers: Workers,
  key: AttemptKey,
  { kind, command, files }: Order,
  signal: AbortSignal,
): Promise<Omit<Reply, 'changed'> & { written: FileVersion[] }> {
  const { store, run, settings, secrets, git, workspace, dispatcher } = scope;
  const { testTimeout, junitReports, setup, network } = settings;
  const hosts = network === 'auto' ? [] : typeof network === 'boolean' ? undefined : network;
  const work: Work = {
    kind,
    command,
    writes: ['.'],
    prefix: git?.prefix ?? '',
    manifests: store.edits.allPaths().filter(isManifest),
    settings: {
      testTimeout,
      junitReports,
      setup,
      network: network !== false,
      hosts,
      needsSandbox: needsFullSandbox(settings),
    },
  };
  const userChanges = scope.userChanges;
  const sent = files.filter(({ path }) => !userChanges.has(path));
  const tree = { head: workspace.base.head, files: new Map(sent.map(({ path, after }) => [path, after])) };
  const step = `${run.id}/${key.task}.${key.attempt}.${store.testRuns.countOf(key, secrets.mask(command)) + 1}`;
  const payload = await workers.pack(tree, step, work, signal);
  const dispatch = { task: key.task, command: secrets.mask(command) };
  const reply = await workers
    .run(payload, (now) => dispatcher.report(dispatch, now), signal)
    .finally(() => dispatcher.end(dispatch));
  if ('trouble' in reply) {
    dispatcher.lose(dispatch, reply.trouble);
    return untilAborted(signal);
  }
  const { changed, worker, ...result } = reply;
  const written = changed.flatMap(({ path, file }) =>
    file === undefined
      ? []
      : { path, after: file && { bytes: Buffer.from(file.base64, 'base64'), mode: file.isProgram ? 0o755 : 0o644 } },
  );
  // A worker masks only its own secrets.
  const safe = (_name: string, value: unknown): unknown =>
    typeof value === 'string' ? secrets.mask(printable(value)) : value;
  return { ...JSON.parse(JSON.stringify({ ...result, worker: oneLine(worker, 100) }), safe), written };
}
