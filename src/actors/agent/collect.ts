import { join } from 'node:path';
import type { AttemptKey } from '../../../machines/vocabulary.ts';
import { isLockFile } from '../../gate/setups.ts';
import { changeSetOf, type Edit } from '../../patch/change-set.ts';
import { type FileState, isSameState } from '../../patch/operations.ts';
import type { FileChange } from '../../patch/render.ts';
import { type Denial, refused } from '../../workspace/access.ts';
import { MAX_FILE_BYTES, readState } from '../../workspace/files.ts';
import type { Copy } from '../../workspace/git/copy.ts';
import type { Difference, Ledger } from '../../workspace/git/ledger.ts';
import { look, placeInProject } from '../../workspace/places.ts';
import { outOfScope } from '../bounds.ts';
import type { Scope } from '../scope.ts';

const MAX_FILES = 2000;
const MAX_BYTES = 64 * 1024 * 1024;
const [LINK, PROGRAM] = ['120000', '100755'];
const WORST_FIRST: Denial['denied'][] = ['unsafe', 'violation', 'refused'];

/** The project itself says what may be written, since that is where the change is to go. */
function denialOf({ access }: Scope, root: string, { path, was }: Difference): Denial | undefined {
  const stats = look(join(root, path));
  const place = access.toWrite(path);
  if ('denied' in place && place.denied !== 'refused') return place;
  if (stats?.isSymbolicLink() && placeInProject(root, path) === undefined)
    return { denied: 'unsafe', why: `${path} is a link that leads outside the project.` };
  if (stats?.isSymbolicLink() || was?.mode === LINK)
    return refused(`${path} is a link, and links cannot be made, changed or deleted.`);
  if ('denied' in place) return place;
  if (!was && !stats) return refused(`The name ${path} is not valid UTF-8.`);
  if (!was && stats?.isDirectory()) return refused(`${path} is a repository of its own.`);
  if (stats && stats.size > MAX_FILE_BYTES)
    return refused(`${path} has ${stats.size} bytes, and the limit is ${MAX_FILE_BYTES}.`);
  const isOrdinary = (!stats || (stats.isFile() && (stats.mode & 0o400) !== 0)) && placeInProject(root, path) === path;
  return isOrdinary ? undefined : refused(`${path} is not an ordinary, readable file.`);
}

/** Git knows of a mode only whether the file is a program. */
function modeBefore(was: string, after: FileState): number {
  const isProgram = was === PROGRAM;
  return after && ((after.mode & 0o100) !== 0) === isProgram ? after.mode : isProgram ? 0o755 : 0o644;
}

function keepsEveryLine({ before, after }: FileChange): boolean {
  const [old = [], now = []] = [before, after].map((state) => state?.bytes.toString().split(/\r?\n/).filter(Boolean));
  const kept = now.reduce((count, line) => count + Number(line === old[count]), 0);
  return before === null || (after !== null && kept === old.length);
}

/**
 * Reads what an agent has changed in its copy, and holds that to the rules of a sub-agent's patches. A file that
 * may not be written is never among the edits. The others are there even with a denial, as evidence.
 */
export async function collect(
  scope: Scope,
  key: AttemptKey,
  { copy: { root, tracked }, ledger, head }: { copy: Copy; ledger: Ledger; head: string | null },
  signal: AbortSignal,
): Promise<{ edits: Edit[]; denial?: Denial }> {
  const { store, git } = scope;
  // An agent runs the tests too, and what they write is no work of its own.
  const isByproduct = (path: string): boolean =>
    store.edits.isByproduct(path) &&
    !tracked.includes(`${git?.prefix}${path}`) &&
    !store.tasks.get(key.task).spec.files.includes(path);
  const differences = (await ledger.differences(signal)).filter(({ path }) => !isByproduct(path));
  const sizeOf = (path: string): number =>
    Math.min(Math.max(...[root, scope.root].map((one) => look(join(one, path))?.size ?? 0)), MAX_FILE_BYTES);
  if (differences.length > MAX_FILES || differences.reduce((sum, { path }) => sum + sizeOf(path), 0) > MAX_BYTES) {
    const why = `${differences.length} files differ, such as ${differences.at(-1)?.path}. The limits are ${MAX_FILES} files and ${MAX_BYTES} bytes.`;
    return { edits: [], denial: refused(why) };
  }

  const denials = differences.map((difference) => denialOf(scope, root, difference));
  const admitted = differences.filter((_, index) => !denials[index]);
  const blobs = await ledger.bytesOf(
    admitted.flatMap(({ was }) => was?.blob ?? []),
    signal,
  );
  const edits = admitted.flatMap(({ path, was }): Edit[] => {
    const after = readState(root, path);
    if (after === 'other') throw new Error(`${path} changed after the agent had ended`);
    const before = was ? { bytes: blobs.get(was.blob) ?? Buffer.alloc(0), mode: modeBefore(was.mode, after) } : null;
    const [held, holds] = [before, after].map((state) => scope.secrets.holdsKey(state?.bytes.toString() ?? ''));
    if (holds && !held) denials.push(refused(`${path} holds an API key.`));
    return isSameState(before, after) || (holds && !held) ? [] : [{ path, before, after, head, folder: '' }];
  });
  // An agent installs dependencies itself, where a sub-agent has set-up write the lock files for it.
  const touches = changeSetOf([...store.edits.of(key), ...edits])
    .filter(({ path }) => !isLockFile(path))
    .map((change) => ({ path: change.path, onlyAdds: keepsEveryLine(change) }));
  denials.push(outOfScope(scope, key.task, touches));
  return { edits, denial: WORST_FIRST.flatMap((kind) => denials.find((one) => one?.denied === kind) ?? [])[0] };
}
