const LONGEST_LINE_CHARS = 4000;

type Page = { text: string; first: number; last: number; total: number };

/** Whole lines of `text` from the line `first` on, as many as both limits allow. */
export function pageOf(text: string, limits: { first: number; lines: number; chars: number }): Page {
  const all = text === '' ? [] : text.replace(/\n$/, '').split('\n');
  const { first } = limits;
  const shown: string[] = [];
  let room = limits.chars;
  for (const whole of all.slice(first - 1, first - 1 + limits.lines)) {
    const excess = whole.length - LONGEST_LINE_CHARS;
    const line = excess > 0 ? `${whole.slice(0, LONGEST_LINE_CHARS)}[… ${excess} characters cut …]` : whole;
    room -= line.length + 1;
    if (room < 0) break;
    shown.push(line);
  }
  return { text: shown.join('\n'), first, last: first - 1 + shown.length, total: all.length };
}

/** The start of a text, with a mark if there was more. */
export const headOf = (text: string, maxChars: number): string =>
  text.length <= maxChars ? text : `${text.slice(0, maxChars)}\n[… ${text.length - maxChars} characters cut …]`;
