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

export function didYouMean(word: string, known: readonly string[]): string {
  const guess = known[mostAlike(word, known)];
  return guess === undefined ? '' : ` Did you mean "${guess}"?`;
}
