import { clip, oneLine, printable } from '../text/printable.ts';

export const SUBJECT_CHARS = 100;
const BODY_CHARS = 2000;
const CONVENTIONAL = /^[a-z]+(\([^)]*\))?!?: /;
/** A model speaks for nobody else, and may not write the lines that the engine and git read back. */
const RESERVED =
  /^([\w-]+-by|agentic-flow-\w+|passed|evidence|does not pass yet|for a person to accept):|^this reverts commit|^task \S+ of /i;
const TYPES: [type: string, words: RegExp][] = [
  ['revert', /^rewind\b/i],
  ['fix', /^(fix|repair|correct|make the test suite pass)\b/i],
  ['docs', /^document\b|\b(readme|docs|documentation|changelog)\b/i],
  ['test', /^(add|write) (\S+ ){0,2}tests?\b/i],
  ['refactor', /^(refactor|rename|move|extract|simplify)\b/i],
];

export type Wording = { subject: string; body: string };

/** At 72 columns, as git's users expect. */
export const wrapped = (text: string): string => text.replace(/(?=.{73})(.{1,72}|\S{73,}) +/g, '$1\n');

/** Makes a subject and a body of what a model has written, if that has any words. */
export function wordingIn(text: string | undefined): Wording | undefined {
  const whole = printable(text ?? '');
  const message = /^\s*(```|~~~).*\n([\s\S]*?)^\s*\1/m.exec(whole);
  // A fence further down belongs to the body. One at the start, or after a lead-in, holds the message.
  const isFenced = message !== null && /^(.*:)?$/.test(whole.slice(0, message.index).trim());
  const [first = '', ...rest] = (isFenced ? (message[2] ?? '') : whole.trim().replace(/^.*:\n/, ''))
    .replace(/^[\s*_-]*(subject|body)[*_]*:[*_]* */gim, (label) => (/body/i.test(label) ? '\n' : ''))
    .trim()
    .split('\n');
  const subject = oneLine(first.replace(/^(\*\*|`|")(.*)\1$/, '$2'), SUBJECT_CHARS);
  const lines = wrapped(clip(rest.join('\n').trim(), BODY_CHARS)).split('\n');
  const body = lines
    .filter((line) => !RESERVED.test(line.trim()))
    .join('\n')
    .trim();
  return /\p{L}/u.test(subject) && !/^(none|n\/a)\W*$/i.test(subject) && !RESERVED.test(subject)
    ? { subject, body }
    : undefined;
}

/** A subject as Conventional Commits and commitlint's defaults want it. */
export function asConventional(subject: string): string {
  const [type] = TYPES.find(([, words]) => words.test(subject)) ?? ['feat'];
  const whole = CONVENTIONAL.test(subject) ? subject : `${type}: ${subject.charAt(0).toLowerCase()}${subject.slice(1)}`;
  return oneLine(whole.replace(/\.$/, ''), 72);
}
