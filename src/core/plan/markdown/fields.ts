import { parseStatus } from '../draft.ts';
import { filesIn, inItsFolder, isCommand, spansIn, withoutLines } from '../mentions.ts';
import type { Omission } from '../plan.ts';
import { STATUS_HEADING } from './labels.ts';
import type { Node, Outline } from './outline.ts';

const FIELD =
  /^\s*(?:>\s*)?([-*+•]\s+(?:\[.\]\s+)?)?([*_]{0,2})(files?|tests?|depends(?: on)?|dependencies|blocked by|expect|expected|run|kind|status)[*_]{0,2}\s?[:：][*_]{0,2}(.*)$/i;
const ITEM = /^\s*(?:[-*+•]|\d+[.)])\s+(?:\[.\]\s+)?(.*)$/;
const FILE_VERB = /^[*_]*(create|modify|test|delete|remove|update|edit|add|new|rename|move)[*_]*:/i;
const NOTHING = /^[`*_]*(none|nothing|n\/a|no dependencies|[-–—])(?![\w/.-]*[\w/])/i;
/** A word with a dot, a slash or a star in it, or a plain name such as `Makefile`. */
const BARE_PATH = /^(\S*[./*]\S*|[\w@-]+)$/;
const FENCE = /^\s*(```|~~~)/;

/** A line such as "Files: a, b". If nothing follows the colon, `items` is the list or the code block below it. */
export type Field = { name: string; line: number; end: number; value: string; items: string[]; isPlain: boolean };

/** The commands in the code block that starts at `start`, and the line after it. */
export function codeBlockAt({ lines, hidden }: Outline, start: number): { commands: string[]; end: number } {
  let end = start + 1;
  while (hidden[end] && !FENCE.test(lines[end] ?? '')) end++;
  const text = lines
    .slice(start + 1, end)
    .join('\n')
    .replace(/\\\n\s*/g, '');
  return {
    commands: text
      .split('\n')
      .map((line) => line.trim().replace(/^\$ /, ''))
      .filter((line) => line !== '' && !line.startsWith('#')),
    end: end + 1,
  };
}

export const isFence = ({ lines, hidden }: Outline, line: number): boolean =>
  hidden[line] === 'a code block' && FENCE.test(lines[line] ?? '');

function itemsBelow(outline: Outline, line: number, limit: number): Pick<Field, 'items' | 'end'> {
  const { lines } = outline;
  const indentOf = (index: number): number => lines[index]?.search(/\S/) ?? 0;
  let end = lines[line + 1]?.trim() === '' ? line + 2 : line + 1;
  if (isFence(outline, end)) {
    const block = codeBlockAt(outline, end);
    return { items: block.commands.length > 0 ? [`\`\`\` ${block.commands.join(' && ')} \`\`\``] : [], end: block.end };
  }
  const items: string[] = [];
  for (; end < limit && !(ITEM.test(lines[line] ?? '') && indentOf(end) <= indentOf(line)); end++) {
    const [, item] = ITEM.exec(lines[end] ?? '') ?? [];
    if (item === undefined || /^\s*\S+\s+\[.\]/.test(lines[end] ?? '')) break;
    items.push(item);
  }
  return { items, end: items.length > 0 ? end : line + 1 };
}

export const isOneWord = (text: string): boolean => /^\P{L}*\p{L}+\P{L}*$/u.test(text);

/** The status that a heading states: "Status: done", "Status" above the word, or "Done" as all that is under its parent. */
export function statusIn({ lines }: Outline, { text, line: start, parent }: Node): Field | undefined {
  const textAfter = (line: number): number => (lines[line + 1]?.trim() ? line + 1 : line + 2);
  const [, stated] = STATUS_HEADING.exec(text) ?? [];
  const isAlone = parent?.subheadings?.length === 1 && !parent.isTitle && textAfter(parent.line) === start;
  const line = stated === '' ? textAfter(start) : start;
  const value = stated === '' ? (lines[line]?.trim() ?? '') : (stated ?? text);
  const state = stated || isOneWord(value) ? parseStatus(value) : undefined;
  const isStatus = stated === undefined ? isAlone && state === 'done' : state && !value.startsWith('#');
  return isStatus ? { name: 'status', line, end: line + 1, value, items: [], isPlain: false } : undefined;
}

/** The status in a heading below this one. Several such headings are groups, as on a board. */
export function statusBelow(outline: Outline, { subheadings = [] }: Node): Field[] {
  const statuses = subheadings.flatMap((heading) => statusIn(outline, heading) ?? []);
  return statuses.length === 1 ? statuses : [];
}

export function fieldsIn(outline: Outline, start: number, end: number): Field[] {
  const fields: Field[] = [];
  for (let line = start; line < end; line = Math.max(line + 1, fields.at(-1)?.end ?? 0)) {
    const [, bullet, emphasis, name, rest = ''] =
      (!outline.hidden[line] && FIELD.exec(outline.lines[line] ?? '')) || [];
    if (name === undefined) continue;
    const value = rest
      .replace(/\u00A0/g, ' ')
      .trim()
      .replace(emphasis ? /[*_]{1,2}$/ : /$^/, '');
    const below = value === '' ? itemsBelow(outline, line, end) : { items: [], end: line + 1 };
    fields.push({
      name: name.toLowerCase().replace(/^(file|test)s$/, '$1'),
      line,
      value,
      isPlain: !bullet && !emphasis,
      ...below,
    });
  }
  return fields;
}

const valuesOf = ({ value, items }: Field): string[] =>
  (value === '' ? items : [value]).filter((one) => !NOTHING.test(one));

/** "Create:" and "Modify:" are how other tools list files. */
export const hasFileVerbs = (field: Field): boolean =>
  field.name === 'file' && field.items.some((item) => FILE_VERB.test(item));

/** The entries of a list of files. Outside backticks, what is no path is `prose`, and gives only the files that it mentions. */
export function filesOf(field: Field): { files: string[]; prose: Omission[] } {
  const entries = valuesOf(field).flatMap((value) => {
    const whole = value.replace(FILE_VERB, '').replace(/(^|\s)\([^()]*\)/g, '');
    // In a list, what follows the first path describes it.
    const text = field.value === '' ? (whole.split(/(?<=`) [-–—] |(?<=^\s*\S+) [-–—] /)[0] ?? '') : whole;
    const isQuoted = text.includes('`');
    return (isQuoted ? spansIn(text) : text.split(/[,;、，]|\sand\s/)).map((entry) => {
      const path = withoutLines(entry.trim())
        .replaceAll('\\', '/')
        .replace(/^\.\/|(?<=\w)\.$/g, '');
      return { path, isPath: isQuoted || path === '' || BARE_PATH.test(path) };
    });
  });
  const why = 'it does not read as a path, so the task may edit any file; write paths in backticks';
  return {
    files: entries.flatMap(({ path, isPath }) => (isPath ? path : filesIn(path))).filter(Boolean),
    prose: entries.flatMap(({ path, isPath }) => (isPath ? [] : { line: field.line + 1, text: path, why })),
  };
}

/** The commands of a field. A value that is prose gives none, even if it mentions one, and is noted in `leftOut`. */
export function commandsOf(field: Field, isOwnFormat: boolean, leftOut: Omission[]): string[] {
  return valuesOf(field).flatMap((value) => {
    const [, spans = '', remark = ''] =
      /^((?:(?:``.+?``+|`[^`]+`)(?:[\s,;&]|and|then)*)*)(.*)$/.exec(value.slice(0, 4000)) ?? [];
    const isOnlyCode = spans !== '' && (/^($|[.(#–—-]|(must|should) )/.test(remark) || inItsFolder('', remark) !== '');
    const commands = isOnlyCode ? spansIn(spans) : [value].filter((text) => !text.includes('`') && isCommand(text));
    const trusted = commands.filter(
      (command) => isCommand(command) || field.name === 'run' || (isOwnFormat && (field.isPlain || /\s/.test(command))),
    );
    if (trusted.length === 0 && field.name === 'test' && field.value !== '' && (field.isPlain || value.includes('`')))
      leftOut.push({
        line: field.line + 1,
        text: value,
        why: 'it does not read as a command; write one alone, in backticks',
      });
    return trusted.map((command) => inItsFolder(command, `${command} ${remark}`));
  });
}

/** The tasks that a text names, as written: ids, and ranges of them. A phase is mere order, and no dependency. */
export function namesIn(text: string): string[] {
  if (NOTHING.test(text)) return [];
  const plain = text
    .slice(0, 100_000)
    .replace(/\([^()]*\)|\b(phase|stage)s? \d+|[`*#[\]]|\.$/gi, '')
    .replace(/\b(tasks?|steps?) ?(?=[\dT])/gi, '');
  return plain
    .replace(/ ?(–|—|\.\.|-| to | through ) ?(?=T?\d)/gi, '-')
    .split(/[,;&+]|\band\b|\s(?=T?\d)/i)
    .map((name) => name.trim().replace(/^(T?[\d.-]+)\s*[:–—-]\s.*/i, '$1'))
    .filter(Boolean);
}

/** Whether a field is `Expect: fail`, or the `Expected: FAIL …` of a command. Any other wording is for the judge to read. */
export const saysFail = (field: Field, isOfCommand: boolean): boolean =>
  /^\P{L}*(fail(s|ure)?|red)\P{L}*$/iu.test(field.value) ||
  (isOfCommand && /^\P{L}*(still )?FAIL(?!\p{L}|.*\bPASS)/u.test(field.value));

/** Whether an "Expected:" says red or green, if it says either. */
export function expectationOf({ value, items }: Field): 'fail' | 'pass' | undefined {
  const text = [value, ...items].join(' ').replace(/\b(no|0|zero|without|not?) (\w+ )?(fail|error)\w*/gi, 'pass');
  const [word] =
    /\b(fail(s|ed|ing|ures?)?|red|pass(es|ed|ing)?|green|succe\w+|ok|clean(ly)?|exit(s| code)? 0)\b/i.exec(text) ?? [];
  if (word === undefined) return /\b(compil\w+|import|build) ?error\b/i.test(text) ? 'fail' : undefined;
  return /^(fail|red)/i.test(word) ? 'fail' : 'pass';
}
