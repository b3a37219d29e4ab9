// What the engine reads out of a sub-agent's last words. The prompts say how each thing is to be marked.
import { clip, oneLine } from '../text/printable.ts';

/** More than a model writes in one reply, so that a study's answer is whole. */
export const MAX_REPORT_CHARS = 500_000;
export const MAX_QUESTION_CHARS = 2000;
const MAX_NOTES = 5;
const MAX_FINDINGS = 12;
const NOTE_CHARS = 300;
const CODE = /^[ \t]*(`{3,}|~{3,}).*\n[\s\S]*?^[ \t]*\1/gm;
const THINKING = /^\s*<think(ing)?>[\s\S]*?<\/think(ing)?>/;
const OPENS_WITH_QUESTION = /^[\s#*_]*(question|blocked)[*_]*(:|[ \t]*\n)[*_]*/i;
const SHOUTS_A_QUESTION = /^[#*_ ]*(QUESTION|BLOCKED)[*_]*:[*_]*/m;
const NOTES_HEADING = /^[#* ]*(notes for later tasks|hand-?over( notes)?)[*: ]*$/im;
const NOTHING = /^[^\p{L}\p{N}]*(none|nothing( to \w+( \w+)?)?|no|n\/a|)[^\p{L}\p{N}]*$/iu;
const NO_CHANGE = /[*_]*NO CHANGES? NEEDED[*_]*[:.]?[*_]*/;
const CLAUSE_END = /[.;\n]| [-–—] |, (?=all|every)/;
const UNFINISHED = /^[#*_ ]*UNFINISHED[*_]*:[*_]*(.*(?:\n.+)*)/m;
const COMMIT_HEADING = /^[#* ]*commit message[*: ]*$/im;
const COMMIT_SECTION = /^[#* ]*commit message[*: ]*$(\n(?!#+ ).*)*/im;
const REPORT_HEADING = /^#+ /m;
const ANY_HEADING = /^(#+ .*|[* ]*(?:summary|analysis|caveats?|notes for later tasks|commit message)[*: ]*)$/im;
const CAVEATS_HEADING = /^[#* ]*caveats?[*: ]*$/i;
/** It runs on to the end of its paragraph or item, or to the next. */
const MARKED_CAVEAT = /^[-*_> ]*caveats?[*_]*:[*_]* *(\S.*(?:\n(?![-*] |[*_> ]*caveats?[*_]*:).+)*)/gim;
const SUMMARY_CHARS = 300;
const CAVEAT_CHARS = 600;
const CALL_TAG = /<(tool_call|function_calls|invoke name=|function=)|\[TOOL_CALLS\]|^\*\*\* Begin Patch/m;
const VERDICT = /^[#*_ ]*verdict[*_]*:.*$/gim;
const BARE_VERDICT = /^[#*_ ]*verdict[*_`: ]*(no )?findings[*_`. ]*$/gim;
const CLEAR = /^\P{L}*(verdict\P{L}*)?(no findings|lgtm|looks good( to me)?|approved?)\P{L}*$/iu;
const NO_QUESTION = /^\W*(not\W*$|nothing (is )?block\w*( \w+)?\W*$|no (blockers?|questions?)\b|none[.,;])/i;

export const proseOf = (report: string): string => report.replace(THINKING, '').replace(/\r\n?/g, '\n');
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

const itemsIn = (text: string): string[] =>
  text
    .split(/^ ?(?:[-*+]|\d+\.) |\n\s*\n(?!\s+[-*+] )/m)
    .map((item) => oneLine(item.replace(/<!--|-->/g, ''), NOTE_CHARS))
    .filter((item) => !NOTHING.test(item));

function notesIn(report: string): string[] {
  const [, , , section = ''] = withoutCode(proseOf(report)).split(NOTES_HEADING);
  return itemsIn(section.split(REPORT_HEADING)[0] ?? '');
}

/** The items under the report's heading for them, each as one line. */
export const handoverIn = (report: string): string[] => notesIn(report).slice(0, MAX_NOTES);

/** What a study has found: its notes, or else all that its report says, a sentence at a time. */
export function discoveriesIn(report: string): string[] {
  const sentences = withoutCode(answerIn(report))
    .replace(/^#+ .*$/gm, '')
    .replace(/(?<=\S{3}[.!?]) (?=[\p{Lu}`])|(?<=。)/gu, '\n\n');
  return (notesIn(report).length > 0 ? notesIn(report) : itemsIn(sentences)).slice(0, MAX_FINDINGS);
}

/** A report's prose by its headings. What stands before the first has an empty one. */
function sectionsIn(report: string): { heading: string; text: string }[] {
  const parts = ['', ...withoutCode(proseOf(report)).replace(NO_CHANGE, '').split(ANY_HEADING)];
  return parts.flatMap((heading, index) => (index % 2 === 0 ? { heading, text: (parts[index + 1] ?? '').trim() } : []));
}

/** What a report says was done, in one line. */
export function summaryIn(report: string): string {
  const written = sectionsIn(report).filter(({ text }) => text !== '');
  const section = written.find(({ heading }) => /summary/i.test(heading)) ?? written[0];
  return oneLine(
    section?.text.replace(MARKED_CAVEAT, '').replace(/^[*_ ]*summary[*_]*:[*_]*/i, '') ?? '',
    SUMMARY_CHARS,
  );
}

/** What a report marks as a caveat. Its analysis is none, as a model fills that in even when it has nothing to say. */
export const caveatsIn = (report: string): string[] =>
  sectionsIn(report)
    .filter(({ heading }) => !COMMIT_HEADING.test(heading) && !NOTES_HEADING.test(heading))
    .flatMap(({ heading, text }) =>
      CAVEATS_HEADING.test(heading) ? text : Array.from(text.matchAll(MARKED_CAVEAT), ([, said = '']) => said),
    )
    .filter((text) => !NOTHING.test(text))
    .map((text) => oneLine(text, CAVEAT_CHARS));

export const claimsNoChange = (report: string): boolean => NO_CHANGE.test(proseOf(report));

/** All that the report of a task with no change says, without the mark for that and its commit message. */
export function answerIn(report: string): string {
  const text = proseOf(report);
  const { index = 0, 0: message = '' } = COMMIT_SECTION.exec(withoutCode(text)) ?? {};
  return (text.slice(0, index) + text.slice(index + message.length)).replace(NO_CHANGE, '').trim();
}

/** What is left to do, if a report says that the work is unfinished. */
export function unfinishedIn(report: string): string | undefined {
  const rest = UNFINISHED.exec(withoutCode(proseOf(report)))?.[1]?.trim();
  if (rest === undefined) return undefined;
  const firstClause = rest.split(CLAUSE_END)[0] || rest;
  return NOTHING.test(firstClause) ? undefined : oneLine(rest, 500);
}

/** The commit message that a report proposes, as it is written. */
export const commitMessageIn = (report: string): string | undefined =>
  proseOf(report).split(COMMIT_HEADING)[1]?.split(REPORT_HEADING)[0];

/** Whether a reply with no tool call has one written out, as happens when a server does not parse a model's calls. */
export function hasCallAsText(reply: string, tools: readonly string[]): boolean {
  const [text, name] = [proseOf(reply), `(${tools.join('|')})`];
  const call = new RegExp(
    `"(name|tool)"\\s*:\\s*"(functions\\.)?${name}"|^\\W{0,4}${name}\\s*(\\(\\s*(\\{|\\w+=)|\\{)`,
    'm',
  );
  // A report may quote a call, or the code that parses one.
  return tools.length > 0 && !/^#+ summary/im.test(text) && (call.test(text) || CALL_TAG.test(withoutCode(text)));
}

/** What a review holds against the work. One that gives no verdict, or both, is taken at its words, as findings. */
export function findingsIn(review: string): string | undefined {
  const text = proseOf(review).trim();
  const verdicts = withoutCode(text).match(VERDICT) ?? [text];
  return verdicts.every((verdict) => CLEAR.test(verdict)) ? undefined : text.replace(BARE_VERDICT, '').trim() || text;
}

/** Each item of a review's list, or all of it if it has none. */
export function findingItemsIn(findings: string): string[] {
  const starts = Array.from(withoutCode(findings).matchAll(/^ ?(?:[-*+]|\d+[.)]) +/gm));
  const items = starts.map(({ index, 0: mark }, nth) => findings.slice(index + mark.length, starts[nth + 1]?.index));
  return (items.length > 0 ? items : [findings]).map((item) => clip(item.trim(), MAX_QUESTION_CHARS)).filter(Boolean);
}
