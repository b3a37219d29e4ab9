import { common, createLowlight } from 'lowlight';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { FileDiff } from '../../../core/patch/file-diff.ts';

/** Colouring more than this at once would hold up the page. */
const MAX_CHARS = 100_000;

const lowlight = createLowlight(common);

type Node = ReturnType<typeof lowlight.highlight>['children'][number];
type Token = { text: string; kind: string | undefined };

function tokensOf(node: Node, kind?: string): Token[] {
  if (node.type === 'text') return [{ text: node.value, kind }];
  return node.type === 'element'
    ? node.children.flatMap((child) => tokensOf(child, [node.properties.className].flat().join(' ')))
    : [];
}

/** Colours consecutive lines of the file at `path`, by its extension. Each line stays text. */
function coloured(path: string, lines: readonly string[]): (JSX.Element | string)[][] {
  const [language, text] = [path.replace(/.*[./]/, '').toLowerCase(), lines.join('\n')];
  if (!lowlight.registered(language) || text.length > MAX_CHARS) return lines.map((line) => [line]);
  const result: JSX.Element[][] = [[]];
  for (const token of lowlight.highlight(language, text).children.flatMap((node) => tokensOf(node)))
    for (const [index, part] of token.text.split('\n').entries()) {
      if (index > 0) result.push([]);
      result.at(-1)?.push(<span class={token.kind}>{part}</span>);
    }
  return result;
}

/** Each side of a hunk is coloured as a whole, so that a comment or a string may span lines. */
function rowsOf(path: string, hunk: string): JSX.Element[] {
  const lines = hunk.replace(/\n$/, '').split('\n');
  const header = lines[0]?.startsWith('@@') ? lines.shift() : undefined;
  const [, oldStart, newStart] = /-(\d+)\S* \+(\d+)/.exec(header ?? '') ?? [];
  const sideOf = (sign: string, start: string | undefined) => ({
    code: coloured(
      path,
      lines.filter((line) => [sign, ' '].includes(line.charAt(0))).map((line) => line.slice(1)),
    ),
    number: (index: number): number | string => (start ? Number(start) + index : ''),
    index: 0,
  });
  const [old, next] = [sideOf('-', oldStart), sideOf('+', newStart)];
  const rows = lines.map((line) => {
    const sign = line.charAt(0);
    if (!['+', '-', ' '].includes(sign)) return <div class="line hunk">{line}</div>;
    const side = sign === '-' ? old : next;
    const row = (
      <div
        class={`line ${{ '+': 'added', '-': 'removed' }[sign] ?? ''}`}
        data-number={side.number(side.index)}
        data-sign={sign}
      >
        <span>{side.code[side.index]}</span>
      </div>
    );
    side.index++;
    if (sign === ' ') old.index++;
    return row;
  });
  return header ? [<div class="line hunk">{header}</div>, ...rows] : rows;
}

const hunkRows = (path: string, hunks: string): JSX.Element[] =>
  hunks.split(/\n(?=@@)/).flatMap((hunk) => (hunk.trim() ? rowsOf(path, hunk) : []));

/** The file's heading says this much already. */
const OBVIOUS = /^(rename (from|to) |(new|deleted) file mode 100644$)/;

export function DiffOfFile({ path, notes, hunks }: FileDiff): JSX.Element {
  const rows = useMemo(() => hunkRows(path, hunks), [path, hunks]);
  const shown = notes.filter((note) => !hunks || !OBVIOUS.test(note));
  return (
    <div class="diff">
      {shown.map((note) => (
        <div key={note} class="line hunk">
          {note}
        </div>
      ))}
      {rows}
    </div>
  );
}

/** Two changed lines can look like the names of a file, but then no hunk begins right after them. */
const FILE_HEADER =
  /^(diff --git .*(?:\n(?!@@|diff --git ).*)*|--- .*\n\+\+\+ .*(?=\n@@)|(?<![\s\S])--- .*\n\+\+\+ .*)\n?/m;

function filesOf(text: string, fallback: string): JSX.Element[] {
  let path = fallback;
  return text.split(FILE_HEADER).flatMap((part, index) => {
    if (index % 2 === 0) return hunkRows(path, part);
    path =
      (/^\+\+\+ (?!\/dev\/null)(?:b\/)?(.*)/m.exec(part) ??
        /^(?:diff --git .* b\/|--- (?:a\/)?)(.*)/.exec(part))?.[1] ?? '';
    const notes = part.split('\n').filter((line) => !/^(diff --git|---|\+\+\+) /.test(line));
    return [<div class="file">{path}</div>, ...notes.map((note) => <div class="line hunk">{note}</div>)];
  });
}

/** A diff that there is only as text, such as a model's patch. `path` is the file of any hunks that come before a header. */
export function Diff({ text, path = '' }: { text: string; path?: string }): JSX.Element {
  return <div class="diff">{useMemo(() => filesOf(text, path), [text, path])}</div>;
}
