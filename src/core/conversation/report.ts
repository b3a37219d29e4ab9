// What the engine reads out of a sub-agent's last words. The prompts say how each thing is to be marked.
import { clip, oneLine } from '../text/printable.ts';

const MAX_QUESTION_CHARS = 2000;
const MAX_NOTES = 5;
const NOTE_CHARS = 300;
const CODE = /^[ \t]*(`{3,}|~{3,}).*\n[\s\S]*?^[ \t]*\1/gm;
const THINKING = /^\s*<think(ing)?>[\s\S]*?<\/think(ing)?>/;
const OPENS_WITH_QUESTION = /^[\s#*_]*(question|blocked)[*_]*(:|[ \t]*\n)[*_]*/i;
const SHOUTS_A_QUESTION = /^[#*_ ]*(QUESTION|BLOCKED)[*_]*:[*_]*/m;
const NOTES_HEADING = /^[#* ]*(notes for later tasks|hand-?over( notes)?)[*: ]*$/im;
const NOTHING = /^[^\p{L}\p{N}]*(none|nothing( to \w+( \w+)?)?|no|n\/a|)[^\p{L}\p{N}]*$/iu;
const VERDICT = /^[#*_ ]*verdict[*_]*:.*$/gim;
const BARE_VERDICT = /^[#*_ ]*verdict[*_`: ]*(no )?findings[*_`. ]*$/gim;
const CLEAR = /^\P{L}*(verdict\P{L}*)?(no findings|lgtm|looks good( to me)?|approved?)\P{L}*$/iu;
const NO_QUESTION = /^\W*(not\W*$|nothing (is )?block\w*( \w+)?\W*$|no (blockers?|questions?)\b|none[.,;])/i;

const proseOf = (report: string): string => report.replace(THINKING, '').replace(/\r\n?/g, '\n');
/** Of the same length, so that a place in it is a place in the text. */
const withoutCode = (text: string): string => text.replace(CODE, (block) => block.replace(/./g, ' '));

/** A mark counts at the very start, and further down only in capitals: a closing "Question: …" is mere manners. */
export function questionIn(report: string, where: 'anywhere' | 'atTheStart' = 'anywhere'): string | undefined {
  const text = proseOf(report);
  const mark =
    OPENS_WITH_QUESTION.exec(text) ?? (where === 'anywhere' ? SHOUTS_A_QUESTION.exec(withoutCode(text)) : null);
  const question = mark ? text.slice(mark.index + mark[0].length).trim() : '';
  return [NOTHING, NO_QUESTION].some((denial) => denial.test(question.split('\n')[0] ?? ''))
    ? undefined
    : clip(question, MAX_QUESTION_CHARS);
}

/** The last paragraphs, if they end by asking, perhaps with a list of choices. It means something only if no work was done. */
export function closingQuestionIn(report: string): string | undefined {
  const text = proseOf(report).trim();
  const lines = withoutCode(text).split('\n');
  const last = lines.findLast(
    (line) => line.trim() !== '' && (line.includes('?') || !/^\s*([-*+]|\w[.)]) /.test(line)),
  );
  return /[?？][\s*_"')]*$/.test(last ?? '') ? text.slice(-MAX_QUESTION_CHARS).toWellFormed() : undefined;
}

/** The items under the report's heading for them, each as one line. */
export function handoverIn(report: string): string[] {
  const [, , , section = ''] = withoutCode(proseOf(report)).split(NOTES_HEADING);
  return (section.split(/^#+ /m)[0] ?? '')
    .split(/^\s*(?:[-*+]|\d+\.) |\n\s*\n/m)
    .map((item) => oneLine(item.replace(/<!--|-->/g, ''), NOTE_CHARS))
    .filter((item) => !NOTHING.test(item))
    .slice(0, MAX_NOTES);
}

/** What a review holds against the work. One that gives no verdict, or both, is taken at its words, as findings. */
export function findingsIn(review: string): string | undefined {
  const text = proseOf(review).trim();
  const verdicts = withoutCode(text).match(VERDICT) ?? [text];
  return verdicts.every((verdict) => CLEAR.test(verdict)) ? undefined : text.replace(BARE_VERDICT, '').trim() || text;
}
