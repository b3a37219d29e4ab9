import { clip } from '../text/printable.ts';
import { type Hunk, Misfit } from './parse.ts';

const COMMENT = /^\s*(\/\/|#|\/\*|\*|--|;|%|<!--|\{\/\*|\(\*|"""|'''|(\.{3}|…|[[(]\.{3})\s)/;
const ELLIPSIS = /\.{3}|…/;
const STANDS_FOR_MORE = /\b(rest|remain\w*|existing|unchanged|same|other|previous|original|omitted|before|more)\b/i;
const SAYS_SO =
  /\b(rest|remainder) of (the |this )?(\w+ )?(code|file|function|class|method|module|implementation|logic|tests?)\W*($|here|goes|(is |remains? |stays? )?(unchanged|the same|as before))|\b(existing|remaining|previous|other) \w+ (remains? |stays? |are |is )?(unchanged|here|omitted|as before|the same)\W*$|omitted for brevity/i;
const BARE_ELLIPSIS = /^\s*(\/\/|#|\/\*|<!--|\{\/\*)\s*(\.{3}|…)\s*(\*\/\}?|-->)?$/;

const isPlaceholder = (line: string): boolean =>
  line.length < 200 &&
  COMMENT.test(line) &&
  ((ELLIPSIS.test(line) && STANDS_FOR_MORE.test(line)) || SAYS_SO.test(line) || BARE_ELLIPSIS.test(line));

/** Refuses a hunk that takes code out and leaves a comment such as "... rest of the code" in its place. */
export function refusePlaceholder({ lines }: Hunk): void {
  const textsOf = (sign: string): string[] =>
    lines.filter((line) => line.sign === sign).map((line) => line.text.trim());
  const [removed, added] = [new Set(textsOf('-')), new Set(textsOf('+'))];
  const placeholder = [...added].find((line) => isPlaceholder(line) && !removed.has(line));
  const losesCode = [...removed].some((line) => line !== '' && !COMMENT.test(line) && !added.has(line));
  if (placeholder === undefined || !losesCode) return;
  throw new Misfit(
    `It replaces real code with the comment "${placeholder}". Keep that code as context, or leave it out of the hunk.`,
  );
}

/**
 * A stray last line is harmless after context. Right after a change it may be an added line that lost its `+`, so it
 * is dropped only if it is the file's next line, the header's count leaves it out, or it reads as talk.
 */
export function refuseLostLine({ lines, trailing, claim }: Hunk, nextLine: string | undefined): void {
  const stray = trailing.find((line) => line.trim() !== '');
  if (stray === undefined || lines.at(-1)?.sign === ' ' || stray.trimEnd() === nextLine) return;
  const isCountedOut = claim?.newCount === lines.filter((line) => line.sign !== '-').length;
  const isTalk = /^(\p{Lu}\p{Ll}*('\w+)? [^=;{}]*[.!:]|Done\W*|EO[FT]|END\w*|PATCH|\*{3}.*|<\/\w+>|\\.*)$/u.test(
    stray.trim(),
  );
  if (isCountedOut || isTalk) return;
  throw new Misfit(`Its line "${clip(stray, 100)}" has no sign. Start each line with "+", "-" or a space.`);
}
