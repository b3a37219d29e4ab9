import { styleText } from 'node:util';
import { Secrets } from '../../../core/rules/secrets.ts';
import { printable, printableJson } from '../../../core/text/printable.ts';

type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

const secrets = new Secrets(process.env);

export const isTerminal = process.stdout.isTTY === true && process.env.TERM !== 'dumb';

/** Makes any text safe to show: no key, and nothing that a terminal would obey. */
export const plain = (text: string): string => printable(secrets.mask(text));

/** Safe text in a style, unless the output is piped or NO_COLOR is set. */
export const paint = (style: Style, text: string): string =>
  isTerminal && !process.env.NO_COLOR ? styleText(style, plain(text), { validateStream: false }) : plain(text);

/** Takes lines that are made of `plain` and `paint`. */
export function print(...lines: string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.join('\n')}\n`);
}

export function printJson(value: unknown): void {
  print(secrets.mask(printableJson(value)));
}

export function printError(message: string): void {
  process.stderr.write(`agentic-flow: ${plain(message)}\n`);
}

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
