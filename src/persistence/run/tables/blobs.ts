import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { digestOfState } from '../../../core/patch/change-set.ts';
import { damaged } from '../../damage.ts';
import { Table } from '../../database.ts';

export const BLOBS_TABLES = `
  CREATE TABLE blobs (
    digest TEXT PRIMARY KEY,
    base TEXT, -- the blob with whose first "head" and last "tail" bytes this one begins and ends
    depth INTEGER NOT NULL,
    head INTEGER NOT NULL,
    tail INTEGER NOT NULL,
    deflated BLOB NOT NULL
  ) STRICT;`;

/** A longer chain of differences would make reading slow. */
const MAX_DEPTH = 30;
const MAX_CACHED_BYTES = 16 * 1024 * 1024;

type Row = { base: string | null; depth: number; head: number; tail: number; deflated: Buffer };

function sharedEnds(a: Buffer, b: Buffer): { head: number; tail: number } {
  const most = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < most && a[head] === b[head]) head++;
  while (head + tail < most && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  return { head, tail };
}

/** Each version of a file, once: compressed, and as its difference from an earlier version where that saves much. */
export class Blobs extends Table {
  readonly #cache = new Map<string, Buffer>();
  #cachedBytes = 0;

  /** Gives the digest of `bytes`. `like` is that of a stored version which they may resemble. */
  put(bytes: Buffer, like: string | null): string {
    const digest = digestOfState({ bytes, mode: 0 });
    if (this.#depthOf(digest) !== undefined) return digest;
    const depth = (this.#depthOf(like) ?? MAX_DEPTH) + 1;
    const ends = like !== null && depth <= MAX_DEPTH ? sharedEnds(this.get(like), bytes) : { head: 0, tail: 0 };
    const isDifference = (ends.head + ends.tail) * 4 > bytes.length;
    const [base, links, head, tail] = isDifference ? [like, depth, ends.head, ends.tail] : [null, 0, 0, 0];
    const deflated = deflateRawSync(bytes.subarray(head, bytes.length - tail));
    this.db.run('INSERT INTO blobs VALUES (?, ?, ?, ?, ?, ?)', digest, base, links, head, tail, deflated);
    this.#remember(digest, bytes);
    return digest;
  }

  get(digest: string): Buffer {
    const cached = this.#cache.get(digest);
    if (cached) return cached;
    const row = this.db.get<Row>('SELECT * FROM blobs WHERE digest = ?', digest);
    if (!row) throw damaged('a version of a file is missing');
    const base = row.base === null ? Buffer.alloc(0) : this.get(row.base);
    const parts = [base.subarray(0, row.head), inflateRawSync(row.deflated), base.subarray(base.length - row.tail)];
    return this.#remember(digest, Buffer.concat(parts));
  }

  #depthOf(digest: string | null): number | undefined {
    return this.db.get<Pick<Row, 'depth'>>('SELECT depth FROM blobs WHERE digest = ?', digest)?.depth;
  }

  #remember(digest: string, bytes: Buffer): Buffer {
    this.#cache.set(digest, bytes);
    this.#cachedBytes += bytes.length + digest.length * 8;
    for (const [oldest, { length }] of this.#cache) {
      if (this.#cachedBytes <= MAX_CACHED_BYTES) break;
      this.#cache.delete(oldest);
      this.#cachedBytes -= length + oldest.length * 8;
    }
    return bytes;
  }
}
