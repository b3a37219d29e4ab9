export type Span = { text: string; isCode: boolean };

/** A span that was cut short has an ellipsis in the place of its closing backticks. */
const CODE_SPAN = /(?<!`)(`+)(?!`)(.+?)(?:(?<!`)\1(?!`)|(?<=…)$)/g;

/** A text, split at its code spans. */
export const spansIn = (text: string): Span[] =>
  text.split(CODE_SPAN).flatMap((part, index): Span | [] => {
    if (index % 3 === 1 || part === '') return [];
    return index % 3 === 0 ? { text: part, isCode: false } : { text: part.replace(/^ (.+) $/, '$1'), isCode: true };
  });

/** One line as a code span that nothing in it can close. */
export function codeSpan(line: string): string {
  const ticks = '`'.repeat(Math.max(0, ...(line.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return ticks.length > 1 ? `${ticks} ${line} ${ticks}` : `\`${line}\``;
}
