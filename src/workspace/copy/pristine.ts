// The run's one copy of the dependencies, which is the lower layer of each job's overlay.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { basename, join } from 'node:path';
import { runInGroup } from '../exec/process-group.ts';
import { foldersAbove } from '../files/places.ts';
import type { Summary } from './dependencies.ts';
import { Manifest } from './manifest.ts';
import { Mirror } from './mirror.ts';
import { type Origin, type Pristine, projectTopOf } from './origin.ts';
import { COPY, MOUNT, Overlay } from './overlay.ts';
import { NEVER_COPIED } from './tree.ts';

const PROBE_MS = 10_000;

/** Whether an overlay can be mounted and written here, and the sandbox started on it. */
async function overlaysWork(
  { tester: { runner, sandbox }, homes, home }: Origin,
  signal: AbortSignal,
): Promise<boolean> {
  if (sandbox?.level !== 'full') return false;
  const folder = fs.mkdtempSync(join(home, 'probe-'));
  const [lower, merged] = [join(folder, 'lower'), join(folder, MOUNT, COPY)];
  let overlay: Overlay | undefined;
  try {
    fs.mkdirSync(join(lower, COPY, 'folder'), { recursive: true });
    fs.writeFileSync(join(lower, COPY, 'folder', 'file'), '');
    overlay = await Overlay.mount(runner, folder, lower, signal);
    const rules = [{ path: '/', access: 'read' } as const, { path: merged, access: 'write' } as const];
    const command = ['/bin/sh', '-c', 'echo >>folder/file && rm -r folder && mkdir folder'];
    const args = [
      ...overlay.entry('/'),
      ...sandbox.spec.backend.around({ rules, cwd: merged, hasOwnNetwork: true }, command),
    ];
    const probe = { script: 'exec "$@"', args, cwd: folder, env: runner.env, timeoutMs: PROBE_MS, signal };
    return (
      (await runInGroup({ ...probe, onOutput: () => {} })) === 0 && fs.readdirSync(join(merged, 'folder')).length === 0
    );
  } catch {
    signal.throwIfAborted();
    return false;
  } finally {
    overlay?.close();
    homes.discard(home, [folder]);
  }
}

/** Brings it up to date, which must be done before any job has mounted it. Gives nothing where overlays do not work. */
export async function openPristine(
  origin: Origin,
  packages: Promise<Summary>,
  signal: AbortSignal,
): Promise<Pristine | undefined> {
  const { top: from, homes, home, copier, dependencies } = origin;
  const [folder, seenAt] = [join(home, 'pristine'), projectTopOf(origin)];
  const [layer, file] = [join(folder, 'lower'), join(folder, 'manifest')];
  const [works, kept] = [await overlaysWork(origin, signal), Manifest.read(file)];
  if (!(works && kept) && fs.existsSync(folder)) homes.discard(home, [folder]);
  if (!works) return undefined;

  // Tools replace their caches by renaming a folder, which an overlay refuses for those of its lower layer.
  const above = new Set([...dependencies.folders].flatMap((path) => [path, ...foldersAbove(path)]));
  const leavesOut = (path: string): boolean =>
    NEVER_COPIED.test(path) || !(above.has(path) || dependencies.isInPackage(path));
  const to = join(layer, COPY, basename(seenAt));
  const mirror = new Mirror({ from, to, seenAt, copier, dependencies, leavesOut, isSource: () => false });
  mirror.manifest = kept ?? mirror.manifest;
  const wasDamaged = await mirror.revert(signal);
  const hasChanged = (await mirror.sync(new Set(), (await packages).digest, signal)).length > 0 || wasDamaged || !kept;
  if (hasChanged) mirror.manifest.key = randomUUID();
  if (hasChanged) mirror.manifest.save(file);
  // Nothing writes in here, so no job has to wait for this. If it fails, the next process only takes longer.
  mirror
    .seal()
    .then(() => !signal.aborted && mirror.manifest.isWorthSaving && mirror.manifest.save(file))
    .catch(() => {});
  return { layer, manifest: mirror.manifest };
}
