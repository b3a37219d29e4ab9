// Which deleted file has become which new one, by git's measure.

import { posix } from 'node:path';
import { decode } from '../text/encoding.ts';
import { digestOfState, type FileChange } from './change-set.ts';

const MIN_SIMILARITY = 0.5;
/** Each deleted file is compared with each new one. Past this much work, only files that were moved unchanged are found. */
const MAX_COMPARED_KIB = 256 * 1024;

export type Move = FileChange & { from: string | null };

type Pair = { old: FileChange; next: FileChange };

const bytesOf = ({ before, after }: FileChange): Buffer => (before ?? after)?.bytes ?? Buffer.alloc(0);

const hasSameName = ({ old, next }: Pair): boolean => posix.basename(old.path) === posix.basename(next.path);

function identicalPairs(deleted: readonly FileChange[], created: readonly FileChange[]): Pair[] {
  const byDigest = new Map<string, Set<FileChange>>();
  for (const old of deleted) {
    const digest = digestOfState(old.before);
    byDigest.set(digest, (byDigest.get(digest) ?? new Set<FileChange>()).add(old));
  }
  return created.flatMap((next) => {
    const copies = byDigest.get(digestOfState(next.after)) ?? new Set();
    const old = [...copies].find((old) => hasSameName({ old, next })) ?? copies.values().next().value;
    return old && copies.delete(old) ? { old, next } : [];
  });
}

/** How many of a file's bytes are in each of its lines, which are cut at 64 bytes. */
function piecesOf(bytes: Buffer): Map<string, number> {
  const [whole, pieces] = [bytes.toString('latin1'), new Map<string, number>()];
  for (const [piece] of (decode(bytes) ? whole.replaceAll('\r\n', '\n') : whole).matchAll(/[^\n]{0,63}./gs))
    pieces.set(piece, (pieces.get(piece) ?? 0) + piece.length);
  return pieces;
}

/** The most alike come first. A file may be in several. */
function similarPairs(deleted: readonly FileChange[], created: readonly FileChange[]): Pair[] {
  const comparedKib = created.length * deleted.reduce((sum, old) => sum + Math.ceil(bytesOf(old).length / 1024), 0);
  if (comparedKib === 0 || comparedKib > MAX_COMPARED_KIB) return [];
  const sources = deleted.map((old) => ({ old, pieces: piecesOf(bytesOf(old)) }));
  return created
    .flatMap((next) => {
      const own = piecesOf(bytesOf(next));
      return sources.flatMap(({ old, pieces }) => {
        let shared = 0;
        for (const [piece, size] of pieces) shared += Math.min(size, own.get(piece) ?? 0);
        const similarity = shared / Math.max(bytesOf(old).length, bytesOf(next).length);
        return similarity >= MIN_SIMILARITY ? { old, next, similarity } : [];
      });
    })
    .sort((a, b) => b.similarity - a.similarity || Number(hasSameName(b)) - Number(hasSameName(a)));
}

/** The changes, with each deletion that is part of a rename folded into the file that it became. */
export function withRenames(changes: readonly FileChange[]): Move[] {
  const [sources, moved] = [new Map<FileChange, FileChange>(), new Set<FileChange>()];
  for (const findPairs of [identicalPairs, similarPairs]) {
    const deleted = changes.filter((change) => !change.after && !moved.has(change));
    const created = changes.filter((change) => !change.before && !sources.has(change));
    for (const { old, next } of deleted.length > 0 ? findPairs(deleted, created) : []) {
      if (moved.has(old) || sources.has(next)) continue;
      sources.set(next, old);
      moved.add(old);
    }
  }
  return changes.flatMap((change) => {
    const source = sources.get(change);
    return moved.has(change) ? [] : { ...change, before: (source ?? change).before, from: source?.path ?? null };
  });
}
