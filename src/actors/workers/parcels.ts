import type { AttemptKey } from '../../../machines/vocabulary.ts';
import { isManifest } from '../../gate/setups.ts';
import { needsSandbox } from '../../settings/settings.ts';
import type { Tree } from '../../temporal/courier.ts';
import type { Parcel, Work, Workers } from '../../temporal/workers.ts';
import type { Scope } from '../scope.ts';

export type Command = Pick<Work, 'kind' | 'command' | 'writes'>;

/** A step is known by how often its attempt has run the command before, which changes only once the step is stored. */
export function parcelsOf(
  { store, run, settings, secrets, git }: Scope,
  workers: Workers,
  { key, tree, commands }: { key: AttemptKey; tree: Tree; commands: readonly Command[] },
  signal: AbortSignal,
): Promise<Parcel[]> {
  const { testTimeout, junitReports, setup, network } = settings;
  const common = {
    prefix: git?.prefix ?? '',
    manifests: store.edits.allPaths().filter(isManifest),
    settings: { testTimeout, junitReports, setup, network, needsSandbox: needsSandbox(settings) },
  };
  const works = commands.map(({ kind, command, writes }) => ({
    task: key.task,
    step: `${run.id}/${key.task}.${key.attempt}.${store.testRuns.countOf(key, secrets.mask(command)) + 1}`,
    work: { ...common, kind, command, writes },
  }));
  return workers.pack(tree, works, signal);
}
