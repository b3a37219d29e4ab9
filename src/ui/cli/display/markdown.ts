import { paint, plain } from './output.ts';

/** Markdown for a terminal: headings stand out, and diffs have their colours. */
export function markdownLines(text: string): string[] {
  let fence: string | undefined;
  let isDiff = false;
  return text
    .trimEnd()
    .split('\n')
    .map((line) => {
      const [, ticks, language] = /^(`{3,})(\w*)$/.exec(line) ?? [];
      if (ticks && (fence === undefined || ticks === fence)) {
        fence = fence === undefined ? ticks : undefined;
        isDiff = language === 'diff';
        return paint('dim', line);
      }
      if (isDiff && /^[-+]/.test(line)) return paint(line.startsWith('+') ? 'green' : 'red', line);
      return fence === undefined && line.startsWith('#') ? paint('bold', line) : plain(line);
    });
}
