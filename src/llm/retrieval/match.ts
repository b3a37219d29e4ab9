import type { Terms } from './terms.ts';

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
