import { stripVTControlCharacters } from 'node:util';

/** Control characters other than tab and newline, and the marks that make a terminal reorder text. */
const UNPRINTABLE = /[^\P{Cc}\t\n]|[\u202A-\u202E\u2066-\u2069]/gu;

const spellOut = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Text that cannot drive a terminal: colour codes are dropped, and any other control character is spelt out. */
export const printable = (text: string): string =>
  stripVTControlCharacters(text).replaceAll('\r\n', '\n').replace(UNPRINTABLE, spellOut);

/** What has no shape of its own, except a tab and the joiners that emoji and some scripts need. */
const SHAPELESS = /[^\P{Cc}\t]|[^\P{Cf}\u200C\u200D]|[\p{Zl}\p{Zp}]/gu;

/** One line with nothing dropped or hidden. The form is `<U+001B>`, as source code is full of `\u001b` itself. */
export const spelledOut = (line: string): string =>
  line.replace(SHAPELESS, (found) => `<U+${found.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}>`);

/** JSON escapes most control characters by itself. This escapes the rest, and keeps the value. */
export const printableJson = (value: unknown): string => JSON.stringify(value).replace(UNPRINTABLE, spellOut);

export const clip = (text: string, maxChars: number): string =>
  text.length <= maxChars ? text : `${text.slice(0, maxChars - 1).replace(/[\uD800-\uDBFF]$/, '')}…`;

export const oneLine = (text: string, maxChars = 200): string =>
  clip(printable(text).replace(/\s+/g, ' ').trim(), maxChars);

const COMMENT = /<!--[\s\S]*?(-->|$)/g;
/** A comment that is never closed hides the rest of a page only if it begins a block or follows a tag. */
const OPEN_COMMENT = /^(?:[ \t>*+\d.)-]*|[ \t]*<.*)<!--[\s\S]*/m;
const INVISIBLE = /[\p{Default_Ignorable_Code_Point}\p{Cf}]|[^\P{Cc}\t\n]/gu;

/**
 * A tracker's text without what its page hides from the person who chose it. Comments go from code too, as a backtick
 * does not prove that the page shows one. They go first, as an invisible character can keep one from closing.
 */
export const visibleText = (text: string): string =>
  text
    .replace(COMMENT, (comment, end) => (end ? '' : comment))
    .replace(OPEN_COMMENT, (rest) => rest.slice(0, rest.indexOf('<!--')))
    .replace(INVISIBLE, '');
