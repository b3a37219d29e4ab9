import { type Hunk, PatchError } from './hunk.ts';

const wordsIn = (text: string): Set<string> => new Set(text.split(' '));

/** A placeholder points at code that is not there with one of these words, */
const POINTERS = wordsIn('rest remainder remaining existing unchanged same previous original omitted other before');
/** and says little else. */
const FILLERS = wordsIn(
  'the of this is are as and remain remains stay stays keep kept goes go here for brevity code file function functions ' +
    'class method methods module implementation logic content contents test tests lines imports above below etc no changes',
);

const COMMENT_START = /^(\/\/|#|\/\*|\*|--|;|%|<!--|\{\/\*|\(\*|"""|''')/;
const COMMENT_AFTER_CODE = /\s(\/\/|#|\/\*)\s.*$/;
/** Three dots on their own, unlike those of `...rest`. */
const ELLIPSIS_AT_AN_END = /^\W*(\.{3}|…)(\s|$)|\s(\.{3}|…)\W*$/;

function isPlaceholder(line: string): boolean {
  const comment =
    COMMENT_START.test(line) || /^[[(]?(\.{3}|…)\s/.test(line) ? line : COMMENT_AFTER_CODE.exec(line)?.[0];
  if (comment === undefined) return false;
  const words = comment.toLowerCase().match(/\p{L}+/gu) ?? [];
  const hasEllipsis = ELLIPSIS_AT_AN_END.test(comment);
  if (words.length === 0) return hasEllipsis && comment === line;
  const saysNothingElse = words.every((word) => POINTERS.has(word) || FILLERS.has(word));
  return words.some((word) => POINTERS.has(word)) && (hasEllipsis || (saysNothingElse && comment === line));
}

/** Refuses a hunk that takes code out and leaves a comment such as "... rest of the code" in its place. */
export function refusePlaceholder({ lines }: Hunk): void {
  const textsOf = (sign: string): Set<string> =>
    new Set(lines.filter((line) => line.sign === sign).map((line) => line.text.trim()));
  const [removed, added] = [textsOf('-'), textsOf('+')];
  const placeholder = [...added].find((line) => line.length < 200 && !removed.has(line) && isPlaceholder(line));
  const losesCode = [...removed].some((line) => line !== '' && !COMMENT_START.test(line) && !added.has(line));
  if (placeholder === undefined || !losesCode) return;
  throw new PatchError(
    `It replaces real code with the comment "${placeholder}". Keep that code as context, or leave it out of the hunk.`,
  );
}
