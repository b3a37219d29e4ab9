// Puts text from plans and models into Markdown in such a way that it stays text, also on GitHub and Gitea.
import { codeSpan, type Span, spansIn } from './code-spans.ts';
import { oneLine, printable } from './printable.ts';
import { fenced } from './wording.ts';

const WORD = /\[\[+|(?:(?![()[\]"',;])[!-~])+/g;
/** What a forge acts on even after a backslash: a mention, a reference to an issue, an address, a wiki link, an emoji or a formula. */
const LIVE = /@[\w-]|[#!]\d|gh-\d|:\/\/|www\.|\[\[|:[a-z_]+:|[$`]/i;
const MARKUP = /[\\*~[<]|&(?=#?\w+;)|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu;

function withLiveWordsAsCode(text: string): Span[] {
  const spans: Span[] = [];
  let end = 0;
  for (const { 0: word, index } of text.matchAll(WORD)) {
    if (!LIVE.test(word)) continue;
    const code = word.replace(/[.:?!]+$/, '');
    spans.push({ text: text.slice(end, index), isCode: false }, { text: code, isCode: true });
    end = index + code.length;
  }
  return [...spans, { text: text.slice(end), isCode: false }];
}

/** Code spans that touch are made one, as their backticks would run together. */
function written(spans: readonly Span[], writeText: (text: string) => string): string {
  const joined: Span[] = [];
  for (const span of spans.filter(({ text }) => text !== '')) {
    const last = joined.at(-1);
    if (last?.isCode && span.isCode) last.text += span.text;
    else joined.push({ ...span });
  }
  return joined.map(({ text, isCode }) => (isCode ? codeSpan(text) : writeText(text))).join('');
}

/** One line of Markdown that reads as `text` does. Its only markup is code spans. It must not begin a line. */
export const inlineText = (text: string, maxChars: number): string =>
  written(
    spansIn(oneLine(text, maxChars)).flatMap((span) => (span.isCode ? span : withLiveWordsAsCode(span.text))),
    (words) => words.replace(MARKUP, '\\$&'),
  );

/** A title is not Markdown, and a forge looks for references even in its code spans, unless they hold nothing else. */
export const titleText = (text: string, maxChars: number): string =>
  written(withLiveWordsAsCode(oneLine(text.replaceAll('`', ''), maxChars)), String);

/** A code block, to end an item of a list with. */
export const blockInItem = (text: string, language: string): string =>
  `\n\n${fenced(printable(text), language).replace(/^/gm, '  ')}\n`;

export const tableRow = (cells: readonly (string | number)[]): string =>
  `| ${cells.map((cell) => String(cell).replaceAll('|', '\\|')).join(' | ')} |`;
