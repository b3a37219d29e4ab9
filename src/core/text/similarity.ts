const COMPARED_CHARS = 2000;

function pairsOf(text: string): Set<string> {
  const head = text.slice(0, COMPARED_CHARS).toLowerCase();
  return new Set(Array.from({ length: Math.max(0, head.length - 1) }, (_, index) => head.slice(index, index + 2)));
}

/** Scores texts from 0 to 1 by the share of letter pairs that they have in common with `model`. */
function likenessTo(model: string): (text: string) => number {
  const wanted = pairsOf(model);
  return (text) => {
    const pairs = pairsOf(text);
    let shared = 0;
    for (const pair of pairs) if (wanted.has(pair)) shared++;
    return shared === 0 ? 0 : (2 * shared) / (wanted.size + pairs.size);
  };
}

/** The position of the candidate that is most like `text`, or -1 if none reaches the threshold. */
export function mostAlike(text: string, candidates: readonly string[], threshold = 0.4): number {
  const scores = candidates.map(likenessTo(text));
  const best = scores.reduce((most, score) => Math.max(most, score), 0);
  return best < threshold ? -1 : scores.indexOf(best);
}

/** How many letters must be added, dropped, changed or swapped with a neighbour to make one word of the other. */
function slipsBetween(one: string, other: string, most: number): number {
  if (one === other) return 0;
  if (most === 0) return 1;
  if (one[0] === other[0]) return slipsBetween(one.slice(1), other.slice(1), most);
  const isSwap = one[0] === other[1] && one[1] === other[0];
  const skips = [[1, 0], [0, 1], [1, 1], ...(isSwap ? [[2, 2]] : [])];
  return 1 + Math.min(...skips.map(([a, b]) => slipsBetween(one.slice(a), other.slice(b), most - 1)));
}

/** The known word that `word` is a slip of the keys for, or the start of. Short words share too few pairs for `mostAlike`. */
export function nearestWord(word: string, known: readonly string[]): string | undefined {
  const within = (most: number): string | undefined => known.find((one) => slipsBetween(word, one, most) <= most);
  if (word.length < 2 || word.length > 40) return undefined;
  return known.find((one) => one.startsWith(word)) ?? within(1) ?? (word.length > 5 ? within(2) : undefined);
}

export function didYouMean(word: string, known: readonly string[]): string {
  const guess = known[mostAlike(word, known)];
  return guess === undefined ? '' : ` Did you mean "${guess}"?`;
}
