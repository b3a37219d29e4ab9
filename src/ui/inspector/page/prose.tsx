import type { JSX } from 'preact';
import { spansIn } from '../../../core/text/code-spans.ts';

const CODE_BLOCK = /^[ \t]*(`{3,}|~{3,})[^`\n]*\n([\s\S]*?)\n?[ \t]*(?:^[ \t]*\1[`~]*[ \t]*$\n?|(?![\s\S]))/m;

/** Text from a plan or a model, with its code spans and code blocks set as code. All else stays as it is written. */
export function Prose({ text }: { text: string }): JSX.Element {
  const parts = text.split(CODE_BLOCK).map((part, index) => {
    if (index % 3 === 0) return spansIn(part).map((span) => (span.isCode ? <code>{span.text}</code> : span.text));
    return index % 3 === 2 && <code class="block">{part}</code>;
  });
  return <>{parts}</>;
}
