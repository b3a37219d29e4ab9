// What the engine reads out of the judge's last words.
import { oneLine } from '../text/printable.ts';
import { proseOf } from './report.ts';

const DETAIL_CHARS = 600;
const RULING = /^[#*_` ]*RULING[*_]*:[*_ ]*(yes|no)\b[*_`.,]*/gim;
const QUOTE = /^[#*_` ]*QUOTE[*_]*:[*_]*\s*(.*(?:\n(?!```).+)*)/im;
/** A model reflows what it quotes, puts it in quotation marks, and drops its Markdown. */
const LAYOUT = /[\s`*>"'\p{Pi}\p{Pf}「」『』„]/gu;

/** `detail` is the person's words if the exception is granted, and otherwise why it is not. */
export type Ruling = { kind: 'granted' | 'refused' | 'unusable'; detail: string };

const bare = (text: string): string => text.normalize('NFKC').replace(LAYOUT, '');

/** `words` are the texts that a person has written. A quotation must lie within one of them. Without them, none is needed. */
export function rulingIn(reply: string, words: readonly string[] | undefined): Ruling {
  const text = proseOf(reply);
  const lines = [...text.matchAll(RULING)];
  const answers = new Set(lines.map(([, answer]) => answer?.toLowerCase()));
  const last = lines.at(-1);
  if (!last || answers.size > 1) return { kind: 'unusable', detail: 'it says neither yes nor no' };
  const after = text.slice(last.index + last[0].length);
  if (answers.has('no'))
    return {
      kind: 'refused',
      detail: oneLine(after.trim() || text.slice(0, last.index), DETAIL_CHARS) || 'It gave no reason.',
    };
  if (!words) return { kind: 'granted', detail: '' };

  const paragraph = QUOTE.exec(after)?.[1] ?? '';
  const isWritten = (quote: string): boolean =>
    /[\p{L}\p{N}]/u.test(quote) && words.some((written) => bare(written).includes(bare(quote)));
  // A remark may follow on the next line.
  const quote = [paragraph, ...paragraph.split('\n', 1)].find(isWritten);
  return quote === undefined
    ? { kind: 'unusable', detail: 'it quotes nothing that the person wrote' }
    : { kind: 'granted', detail: oneLine(quote, DETAIL_CHARS).replace(/^["“「«](.*)["”」»]$/u, '$1') };
}
