// A project's words are only ever compared, so they are hashed as they are read, and no string is made of any.

/** A word counts by its first letters, which makes one of "validate" and "validation". */
const STEM_LETTERS = 6;
const TABLE_SIZE = 1 << 14;
const MAX_TERMS = TABLE_SIZE / 2;
const [SEED, PRIME] = [0x811c9dc5 | 0, 0x01000193];
const [WHOLE, DEFINED] = [0x5bd1e995, 0x2545f491];
const [OTHER, LOWER, UPPER, JOINER] = [0, 1, 2, 3];
const S = 115;

const KINDS = Uint8Array.from({ length: 256 }, (_, byte) => {
  const character = String.fromCharCode(byte);
  return /[A-Z]/.test(character)
    ? UPPER
    : /[a-z0-9\x80-\xff]/.test(character)
      ? LOWER
      : character === '_'
        ? JOINER
        : OTHER;
});

const mix = (hash: number, byte: number): number => Math.imul(hash ^ byte, PRIME);
const hashOf = (word: string): number => [...word].reduce((hash, letter) => mix(hash, letter.charCodeAt(0)), SEED);
const DEFINERS = new Set('def function class const fn func type interface struct enum trait'.split(' ').map(hashOf));

/** Each term once, with how often it occurs. */
export type Terms = { hashes: Int32Array; counts: Uint8Array; length: number };

const table = new Uint16Array(TABLE_SIZE);
const [hashes, counts, slots] = [
  new Int32Array(MAX_TERMS),
  new Uint8ClampedArray(MAX_TERMS),
  new Uint16Array(MAX_TERMS),
];
let size = 0;

function note(hash: number): void {
  for (let slot = (hash ^ (hash >>> 15)) & (TABLE_SIZE - 1); size < MAX_TERMS; slot = (slot + 1) & (TABLE_SIZE - 1)) {
    const index = (table[slot] ?? 0) - 1;
    if (index >= 0 && hashes[index] !== hash) continue;
    if (index >= 0) counts[index] = (counts[index] ?? 0) + 1;
    else {
      hashes[size] = hash;
      counts[size] = 1;
      slots[size] = slot;
      table[slot] = ++size;
    }
    return;
  }
}

/**
 * The terms of a text: the stem of each part of an identifier, the whole of one that has several parts, and a mark for one
 * that is being defined. A query has that mark for all of its identifiers.
 */
export function termsOf(bytes: Uint8Array, isQuery = false): Terms {
  let [whole, stem, singular, letters, parts, before, lastWhole] = [SEED, SEED, SEED, 0, 0, OTHER, 0];
  for (let at = 0; at <= bytes.length; at++) {
    const byte = bytes[at] ?? 0;
    const kind = KINDS[byte] ?? OTHER;
    if (letters > 0 && kind !== LOWER && !(kind === UPPER && before === UPPER)) {
      if (letters > 1) note(letters > 3 && letters <= STEM_LETTERS && bytes[at - 1] === S ? singular : stem);
      stem = SEED;
      letters = 0;
      parts++;
    }
    if (kind === LOWER || kind === UPPER) {
      const lower = kind === UPPER ? byte | 32 : byte;
      whole = mix(whole, lower);
      singular = stem;
      if (letters++ < STEM_LETTERS) stem = mix(stem, lower);
    } else if (kind === OTHER && parts > 0) {
      if (parts > 1) note(whole ^ WHOLE);
      if (isQuery || DEFINERS.has(lastWhole)) note(whole ^ DEFINED);
      lastWhole = whole;
      whole = SEED;
      parts = 0;
    }
    before = kind;
  }
  const terms = {
    hashes: hashes.slice(0, size),
    counts: new Uint8Array(counts.subarray(0, size)),
    length: bytes.length,
  };
  while (size > 0) table[slots[--size] ?? 0] = 0;
  return terms;
}

export const termsIn = (text: string, isQuery = false): Terms => termsOf(Buffer.from(text), isQuery);

const FILTER_SIZE = 1 << 16;
const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.5;

/** How well each document matches a query, by BM25, from 0 to 1 for the best. */
export function match(query: Terms, documents: readonly Terms[]): Float64Array {
  const positions = new Map([...query.hashes].map((hash, index) => [hash, index]));
  const filter = new Uint8Array(FILTER_SIZE);
  for (const hash of query.hashes) filter[hash & (FILTER_SIZE - 1)] = 1;
  const hits = Array.from(query.hashes, (): number[] => []);
  for (const [document, { hashes, counts }] of documents.entries())
    for (let at = 0; at < hashes.length; at++) {
      const hash = hashes[at] ?? 0;
      if (filter[hash & (FILTER_SIZE - 1)]) hits[positions.get(hash) ?? -1]?.push(document, counts[at] ?? 0);
    }

  const usualLength = documents.reduce((sum, { length }) => sum + length, 1) / documents.length;
  const scores = new Float64Array(documents.length);
  for (const pairs of hits) {
    const rarity = Math.log((documents.length + 1) / (pairs.length / 2 + 0.5));
    for (let at = 0; at < pairs.length; at += 2) {
      const [document = 0, count = 0] = [pairs[at], pairs[at + 1]];
      const damping =
        SATURATION * (1 - LENGTH_WEIGHT + (LENGTH_WEIGHT * (documents[document]?.length ?? 0)) / usualLength);
      scores[document] = (scores[document] ?? 0) + (rarity * count) / (count + damping);
    }
  }
  const best = scores.reduce((most, score) => Math.max(most, score), Number.MIN_VALUE);
  return scores.map((score) => score / best);
}
