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
