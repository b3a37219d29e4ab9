import { common, createLowlight } from 'lowlight';
import type { JSX } from 'preact';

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
export function coloured(path: string, lines: readonly string[]): (JSX.Element | string)[][] {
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
