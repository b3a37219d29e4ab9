import { stripVTControlCharacters } from 'node:util';
import MarkdownIt from 'markdown-it';
import type StateBlock from 'markdown-it/lib/rules_block/state_block.mjs';
import { isLabelled, STATUS_HEADING } from './labels.ts';

const MAX_TITLE_CHARS = 2000;
const BOX = /^\[([ xX✓✔~/-]?|[!?><+*.…=]|\p{Extended_Pictographic}\uFE0F?)\](?![(:[])(\\?\*(?=\s))?\s*/u;
const USUAL_MARK = /^[ xX✓✔~/-]?$/;
const TICK = /[xX✓✔✅☑]/;
const LEAD_IN = /^\s*(\*\*[^*]+\*\*\W*|[^-*+#|\d\s].{0,60}[:：]\**)\s*$/;
const SIMPLE_TAG = /<\/?(b|i|em|strong|code|kbd|span|sub|sup|del|u|br|a)(\s[^<>]{0,200})?\/?>|<!--.*?-->/gi;

/** A heading, an item of a list, or a row of a table. Lines count from 0, and `end` is the first line that is not part of it. */
export type Node = {
  type: 'heading' | 'item' | 'row';
  line: number;
  end: number;
  /** A heading's level, or how many lists an item is in. */
  depth: number;
  /** The first line of it, without markup or box. */
  text: string;
  /** The heading or item that it lies under. */
  parent: Node | undefined;
  /** `mark` is what stands in the box. */
  box?: { isTicked: boolean; isOptional: boolean; mark: string };
  /** A short line that introduces its list or table, such as "Smoke test:". */
  leadIn?: string;
  /** Set for the document's title: its first heading, if that is of the first level. */
  isTitle?: boolean;
  /** The headings straight under a heading. */
  subheadings?: Node[];
  /** An item's number in an ordered list. */
  number?: string;
};

/** `source` is a cell as it is written, from `column` on. */
type Cell = { text: string; source: string; column: number };
export type Row = Node & { cells: Cell[] };
export type Table = { header: string[]; rows: Row[] };

export type Outline = {
  lines: string[];
  /** The headings and items. */
  nodes: Node[];
  tables: Table[];
  /** By line: where it is, if that is not in the document's prose. */
  hidden: ('a code block' | 'a comment' | 'the front matter' | undefined)[];
};

/** Comments are the only HTML that hides anything: tasks are often written straight after a `<details>` tag. */
function comment(state: StateBlock, start: number, end: number, isProbe: boolean): boolean {
  const lineAt = (line: number): string =>
    state.src.slice((state.bMarks[line] ?? 0) + (state.tShift[line] ?? 0), state.eMarks[line]);
  if (!lineAt(start).startsWith('<!--')) return false;
  let last = start;
  while (last < end - 1 && !lineAt(last).includes('-->')) last++;
  if (isProbe) return true;
  state.push('comment', '', 0).map = [start, last + 1];
  state.line = last + 1;
  return true;
}

function blockParser(): MarkdownIt {
  const parser = new MarkdownIt('commonmark', { html: false }).disable(['inline', 'reference']).enable('table');
  parser.block.ruler.before('heading', 'comment', comment, { alt: ['paragraph', 'list', 'blockquote'] });
  return parser;
}

const inlineParser = new MarkdownIt('commonmark', { html: false }).enable('strikethrough');

/** Code spans, and what is a name and not emphasis: `__init__.py`, a glob, `__hash__`, `web/_a_/` and `2*n*m`. */
const NAMES = /(`+).*?\1|__\w+__(?=\.\w)|\S*\/\*\S*|__[a-z]\w*__|(?<=[/.])_\w+|\b_\w+(?=[/(]|\.\w)|(?<=\w)\*(?=\w)/g;

export function withoutMarkup(markdown: string): string {
  const source = markdown.slice(0, MAX_TITLE_CHARS);
  if (!/[*_`[<&\\~]/.test(source)) return source.replace(/\s+/g, ' ').trim();
  const guarded = source.replace(NAMES, (text, ticks) => (ticks ? text : text.replace(/[_*]/g, '\\$&')));
  const pieces = (inlineParser.parseInline(guarded, {})[0]?.children ?? []).map(({ type, content }) =>
    type === 'text' ? content.replace(SIMPLE_TAG, '') : content,
  );
  return pieces.join('').replace(/\s+/g, ' ').trim();
}

/** Spells what people and word processors type for headings, bullets and boxes as Markdown does. */
const asMarkdown = (line: string): string =>
  stripVTControlCharacters(line)
    .replace(/[\u00A0\u2007\u202F\u3000]/g, ' ')
    .replace(/[\u200B\uFEFF]/g, '')
    .replace(/^(#{2,6})(?=\p{L})/u, '$1 ')
    .replace(/^(\s*)(?:[•◦▪‣·●○■–—]\s*|[-*+](?=\[[ xX]?\])|(?=\[[ xX]\] |[☐☑☒]))/, '$1- ')
    .replace(
      /^(\s*[-*+] +)([☐⬜☑☒])\uFE0F?/,
      (_, bullet: string, box: string) => `${bullet}[${'☐⬜'.includes(box) ? ' ' : 'x'}] `,
    );

function frontMatterLength(lines: readonly string[]): number {
  const fence = lines[0]?.trimEnd();
  const end =
    fence === '---' || fence === '+++'
      ? lines.findIndex((line, index) => index > 0 && [fence, '...'].includes(line.trimEnd()))
      : -1;
  // A rule at the top is no front matter.
  return /^(#.*|[\w-]+\s*[:=].*)$/.test(lines[1] ?? '') &&
    lines.slice(1, end).some((line) => /^[\w-]+\s*[:=]/.test(line))
    ? end + 1
    : 0;
}

/**
 * Plans quote Markdown that has code blocks of its own, in a fence of the same length. By the standard the first inner
 * block ends the quotation, and the rest of the document is read inside out. This lengthens the outer fence instead.
 */
function withNestedFences(lines: string[]): string[] {
  const open: number[] = [];
  let isInLongFence = false;
  for (const [index, line] of lines.entries()) {
    if (/^\s*(`{4}|~{3})/.test(line)) isInLongFence = !isInLongFence;
    const [, language] = /^\s*```([\w+-]*)\s*$/.exec(line) ?? [];
    if (language === undefined || isInLongFence) continue;
    const [outer] = open;
    const isQuotation = outer !== undefined && /```(markdown|md)\b/i.test(lines[outer] ?? '');
    if (outer === undefined || (isQuotation && language !== '')) open.push(index);
    else if (language === '' && open.pop() === outer && isQuotation) {
      for (const fence of [outer, index]) lines[fence] = lines[fence]?.replace('```', '````') ?? '';
    }
  }
  return lines;
}

function nodeOf(base: Omit<Node, 'text' | 'box'>, content: string): Node {
  const [first = ''] = content.split('\n', 1);
  const [box = '', mark = '', star] = BOX.exec(first) ?? [];
  return box
    ? {
        ...base,
        text: withoutMarkup(first.slice(box.length)),
        box: { isTicked: TICK.test(mark), isOptional: star !== undefined, mark },
      }
    : { ...base, text: withoutMarkup(first) };
}

export const hasUnknownMark = ({ box }: Node): boolean =>
  box !== undefined && !box.isTicked && !USUAL_MARK.test(box.mark);

function cellsOf(line: string): Cell[] {
  const start = /^[\s>]*\|?/.exec(line)?.[0].length ?? 0;
  return Array.from(
    line.slice(start).matchAll(/((?:\\.|[^\\|])*)\||((?:\\.|[^\\|])+)$/g),
    ({ 1: closed, 2: last, index }) => {
      const padded = closed ?? last ?? '';
      const source = padded.trim();
      return {
        text: withoutMarkup(source),
        source,
        column: start + index + (source ? padded.indexOf(source) : Math.min(1, padded.length)),
      };
    },
  );
}

function leadInAbove(lines: readonly string[], line: number): string | undefined {
  const above = (lines[line - 1]?.trim() || lines[line - 2]) ?? '';
  return above.length < 100 && LEAD_IN.test(above) ? withoutMarkup(above) : undefined;
}

/** The headings, list items and tables of a Markdown text. `margin` is taken off the start of each line that has it. */
export function outlineOf(text: string, margin = ''): Outline {
  const lines = text.split('\n');
  const skipped = frontMatterLength(lines);
  const hidden: Outline['hidden'] = lines.map((_, line) => (line < skipped ? 'the front matter' : undefined));
  // Beside empty boxes that are signs, a tick is a box too. By itself it is as often a mere bullet.
  const hasSigns = /^\s*[-*+] +[☐⬜]/m.test(text);
  const boxed = (line: string): string => (hasSigns ? line.replace(/^(\s*[-*+] +)✅/, '$1[x] ') : line);
  const tokens = blockParser().parse(
    withNestedFences(
      lines.map((line, index) =>
        index < skipped ? '' : asMarkdown(boxed(line.startsWith(margin) ? line.slice(margin.length) : line)),
      ),
    ).join('\n'),
    {},
  );
  const nodes: Node[] = [];
  const headings: Node[] = [];
  const items: Node[] = [];
  const tables: Table[] = [];
  let leadIn: string | undefined;

  for (const [index, { type, map, tag, markup, info }] of tokens.entries()) {
    const [line = 0, end = 0] = map ?? [];
    if (type === 'fence' || type === 'code_block' || type === 'comment')
      hidden.fill(type === 'comment' ? 'a comment' : 'a code block', line, end);
    if (/^(\w+_list|table)_open$/.test(type) && items.length === 0) leadIn = leadInAbove(lines, line);
    if (type === 'table_open') {
      const [header = [], , ...body] = lines.slice(line, end).map(cellsOf);
      const place = { type: 'row', depth: 1, parent: headings.at(-1), leadIn, text: '' } as const;
      tables.push({
        header: header.map((cell) => cell.text),
        rows: body.map((cells, nth) => ({ ...place, line: line + 2 + nth, end: line + 3 + nth, cells })),
      });
    }
    if (type === 'list_item_close') items.pop();
    if (type === 'list_item_open') {
      const base = {
        type: 'item',
        line,
        end,
        depth: items.length + 1,
        parent: items.at(-1) ?? headings.at(-1),
        number: info || undefined,
        leadIn,
      } as const;
      // An item whose text starts with a number, as in "- 1. Title", holds only another list.
      const item = nodeOf(
        base,
        /^(paragraph|heading)_open$/.test(tokens[index + 1]?.type ?? '') ? (tokens[index + 2]?.content ?? '') : '',
      );
      items.push(item);
      nodes.push(item);
    }
    if (type !== 'heading_open' || items.length > 0) continue;
    const depth = Number(tag.slice(1));
    const heading = nodeOf(
      {
        type: 'heading',
        line,
        end: lines.length,
        depth,
        parent: undefined,
        subheadings: [],
        isTitle: headings.length === 0 && depth === 1,
      },
      tokens[index + 1]?.content ?? '',
    );
    // Three dashes straight under a paragraph were nearly always meant as a rule.
    if (markup === '-' && lines[end - 1]?.trim() === '---' && !isLabelled(heading.text)) continue;
    // A status that follows a heading at once is that heading's, even if it is of the same level.
    const isAtOnce = tokens[index - 1]?.type === 'heading_close' && depth === headings.at(-1)?.depth;
    if (isAtOnce && STATUS_HEADING.test(heading.text)) heading.depth++;
    for (let last = headings.at(-1); last && last.depth >= heading.depth; last = headings.at(-1)) {
      last.end = line;
      headings.pop();
    }
    heading.parent = headings.at(-1);
    heading.parent?.subheadings?.push(heading);
    headings.push(heading);
    nodes.push(heading);
  }
  return { lines, nodes, tables, hidden };
}

export const ancestorsOf = (node: Node): Node[] => (node.parent ? [...ancestorsOf(node.parent), node.parent] : []);
