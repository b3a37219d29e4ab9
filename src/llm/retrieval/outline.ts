import { clip } from '../../core/text/printable.ts';

const LINE_CHARS = 120;
/** Definitions in most languages, methods, tests and headings. */
const LANDMARK =
  /^(?:(?:export|module\.exports|const|let|var)\b|#{1,3} \w)|^\s{0,4}(?:(?:pub(?:\(\w+\))?|public|private|protected|static|async|abstract|default)\s+)*(?:(?:function|class|def|fn|func|type|interface|struct|enum|trait|impl|module)\b|(?:describe|test|it)\(|(?!\s|(?:if|else|for|while|switch|catch|return)\b)[\w#<>[\] ]+\([^;]*\)[^;=]*\{$)/;

/** The lines that say what a file holds, with their numbers, from line `first` on. */
export function outlineOf(text: string, maxChars: number, first = 1): string {
  let outline = '';
  for (const [index, line] of text.split('\n').entries()) {
    if (index + 1 < first || !LANDMARK.test(line.slice(0, 2 * LINE_CHARS))) continue;
    const entry = `${index + 1}: ${clip(line.trimEnd(), LINE_CHARS)}\n`;
    if (outline.length + entry.length > maxChars) return `${outline}…`;
    outline += entry;
  }
  return outline.trimEnd();
}
