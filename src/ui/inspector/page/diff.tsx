import { common, createLowlight } from 'lowlight';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';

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

const FILE_HEADER = /^--- (?:a\/)?(.*)\n\+\+\+ (?:b\/)?(.*)\n?/m;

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

function filesOf(text: string, fallback: string): JSX.Element[] {
  const [first = '', ...parts] = text.split(FILE_HEADER);
  const files = [{ path: fallback, body: first, isNamed: false }];
  for (let at = 0; at < parts.length; at += 3) {
    const [before = '', after = '', body = ''] = parts.slice(at, at + 3);
    files.push({ path: after === '/dev/null' ? before : after, body, isNamed: true });
  }
  return files.flatMap(({ path, body, isNamed }) => [
    ...(isNamed ? [<div class="file">{path}</div>] : []),
    ...body.split(/^(?=@@)/m).flatMap((hunk) => (hunk.trim() ? rowsOf(path, hunk) : [])),
  ]);
}

/** A unified diff, with its syntax coloured. `path` is the file of any hunks that come before a file's header. */
export function Diff({ text, path = '' }: { text: string; path?: string }): JSX.Element {
  return <div class="diff">{useMemo(() => filesOf(text, path), [text, path])}</div>;
}
