import { parseStatus } from '../draft.ts';
import { commandsNamedIn, filesIn, isCommand, ON_ANOTHER_MACHINE } from '../mentions.ts';
import { type Dialect, type DraftTask, type Kind, type Omission, planError } from '../plan.ts';
import { commandsOf, expectationOf, type Field, filesOf, namesIn, saysFail } from './fields.ts';
import type { Node, Outline } from './outline.ts';
import type { Found } from './rules.ts';

const KINDS: readonly Kind[] = ['edit', 'verify', 'commit', 'manual'];
/** In the dialects that people write themselves, a plain "Files:" line means what it does in ours. */
const HAND_WRITTEN: readonly Dialect[] = ['checklist', 'headings', 'numbered list'];
const TAGS = /^(?:(?:\[(?:P|P\d|US\d+|[A-Z]{2,5}-?\d+)\]|\(P\))\s*)+|\s*(?:\(P\)|\[P\])$/gi;
const ID = /^T?\d[\w.-]*$/i;
const INLINE_DEPENDENCY =
  /[([]\s*(?:depends on|depends:|blocked by|after|requires):?\s+((?:tasks? |T)?\d[^()[\]]*)[)\]]|\bdepends on (T\d+(?:(?:,? and |, ?|[-–])T\d+)*)/i;
/** The task that Conductor puts at the end of each phase. */
const CONDUCTORS_CHECKPOINT = /^Conductor - User Manual Verification\b/;
const NEGATED = /\b(not|no|independent|parallel)\b/i;

/** As in "Set the state to DONE", where it is no mark. */
const ENDS_ON_A_WORD_ABOUT_DONE = /\b(to|as|a|an|the|with) (DONE|COMPLETED?|✅)$/;
/** A tick in the midst of a sentence is one of its words. */
const TICK_IN_PROSE =
  /\b([Aa][ns]?|[Tt]he|[Ww]ith|[Ss]how|[Aa]dd|[Uu]se) ✅|(?<=\p{L})\s*✅\uFE0F?\s*(?!done|complete|完了|已?完成|완료|готово)(?=[\p{Ll}\p{Lo}])/gu;

export const DONE_SUFFIX =
  /\s*(?:[-–—:]\s*)?(?:(?<=[^\p{Lu}\s]\s*[-–—:]?\s)(?:DONE|COMPLETED?)|(?<=[-–—:]\s?)(?:DONE|[Dd]one)|[([](?:[Dd]one|DONE|[Cc]ompleted?|COMPLETED?)[)\]]|[✅✔✓]\uFE0F?(?:\s*(?:DONE|COMPLETED?|Done|Completed?))?|\[[xX]\])$/u;
/** Other places in a title where authors say that it is done. */
const DONE_ELSEWHERE =
  /^(\W{0,3}[✅✔☑]|[[(](DONE|COMPLETED?|x)[\])]|DONE[:\s–—-])|✅|[([](done|completed?|implemented|完了|已完成|完成|완료|готово)[\s:,–—-]*[\d./-]*[)\]]/iu;

/** A task's place in its document. `end` is the first line that is not its own. */
export type Section = Found & { end: number; fields: Field[]; boxes: Node[] };
type TaskContext = { outline: Outline; dialect: Dialect; leftOut: Omission[] };

/** A `Run:` judges the task if that only verifies, if the last thing expected of it is that it passes, or if the task ends on its failing. */
function commandsIn(
  { fields }: Section,
  { dialect, leftOut }: TaskContext,
  kind: Kind,
): Pick<DraftTask, 'tests' | 'commands' | 'expectsFailure'> {
  const isOwnFormat = dialect === 'agentic-flow' || HAND_WRITTEN.includes(dialect);
  const expectations = new Map<string, 'fail' | 'pass' | undefined>();
  let latest: string[] = [];
  let expectsFailure = false;
  for (const field of fields) {
    if (field.name === 'run') latest = commandsOf(field, isOwnFormat, leftOut);
    if (field.name === 'run') for (const command of latest) expectations.set(command, expectations.get(command));
    if (!field.name.startsWith('expect')) continue;
    expectsFailure = saysFail(field, latest.length > 0);
    for (const command of latest.splice(0)) expectations.set(command, expectationOf(field));
  }
  const judges = ([command, expected]: [string, string | undefined]): boolean =>
    isCommand(command) &&
    !ON_ANOTHER_MACHINE.test(command) &&
    (expected === 'pass' || kind === 'verify' || (expected === 'fail' && expectsFailure));
  const own = fields.filter(({ name }) => name === 'test').flatMap((field) => commandsOf(field, isOwnFormat, leftOut));
  const runs = [...expectations];
  return {
    tests: [...new Set([...own, ...runs.filter(judges).map(([command]) => command)])],
    commands: runs.filter((run) => !judges(run)).map(([command]) => command),
    expectsFailure,
  };
}

/** "Depends:" must name tasks. Under other labels, prose is as likely: "Dependencies: the yaml package". */
function actionItemsOf({ fields, title }: Section, { leftOut }: TaskContext): string[] | null {
  const lists = fields
    .filter(({ name }) => /^(depend|blocked)/.test(name))
    .flatMap(({ name, value, items, line, isPlain }) => {
      const names = (value === '' ? items : [value]).flatMap(namesIn);
      const isStrict = name !== 'dependencies' && isPlain;
      if (isStrict || names.every((one) => ID.test(one))) return [names];
      const mentioned = Array.from(value.matchAll(/\btask (\d+(?:\.\d+)*)/gi), ([, id = '']) => id);
      if (mentioned.length > 0 && !NEGATED.test(value)) return [mentioned];
      leftOut.push({ line: line + 1, text: value, why: 'it does not read as a list of tasks, so it is no dependency' });
      return [];
    });
  const [, bracketed, bare] = INLINE_DEPENDENCY.exec(title) ?? [];
  const inline = namesIn(bracketed ?? bare ?? '').filter((name) => ID.test(name));
  return lists.length > 0 || inline.length > 0 ? [...lists.flat(), ...inline] : null;
}

function kindOf({ fields, title }: Section, { dialect }: TaskContext): Kind {
  const field = fields.find(({ name }) => name === 'kind');
  const kind = KINDS.find((known) => known === field?.value.replaceAll('`', '').toLowerCase());
  if (field?.isPlain && !kind && dialect === 'agentic-flow')
    throw planError(field.line + 1, `"${field.value}" is no kind of task. The kinds are ${KINDS.join(', ')}.`);
  return kind ?? (CONDUCTORS_CHECKPOINT.test(title) ? 'manual' : 'edit');
}

function dedent(lines: readonly string[]): string {
  const indent = lines.reduce(
    (least, line) => (line.trim() === '' ? least : Math.min(least, line.search(/\S/))),
    Number.POSITIVE_INFINITY,
  );
  return lines
    .map((line) => line.slice(indent))
    .join('\n')
    .trim();
}

/** The text of some lines, without comments and without a rule at the end. */
export function textBetween({ lines, hidden }: Outline, start: number, end: number): string {
  const shown = lines
    .slice(start, Math.max(start, end))
    .filter((_, offset) => [undefined, 'a code block'].includes(hidden[start + offset]));
  return dedent(shown)
    .replace(/(^|\n)[-*_=]{3,}$/, '')
    .trim();
}

export const saysDone = (title: string): boolean =>
  !ENDS_ON_A_WORD_ABOUT_DONE.test(title) &&
  (DONE_SUFFIX.test(title.slice(-200)) || DONE_ELSEWHERE.test(title.replace(TICK_IN_PROSE, '')));

export function taskOf(section: Section, context: TaskContext): Omit<DraftTask, 'groups'> {
  const { node, id, end, fields, boxes } = section;
  const { outline, dialect } = context;
  const isUnderlined = node.type === 'heading' && node.depth < 3 && !/^\s*#/.test(outline.lines[node.line] ?? '');
  const body = textBetween(outline, node.line + (isUnderlined ? 2 : 1), end);
  const unmarked =
    node.box || ENDS_ON_A_WORD_ABOUT_DONE.test(section.title) ? section.title : section.title.replace(DONE_SUFFIX, '');
  const title = unmarked.replace(TAGS, '').replace(/\s*\[(checkpoint: \w+| )\]$/, '') || node.text;

  const fieldLines = new Set(
    fields.flatMap((field) => Array.from({ length: field.end - field.line }, (_, offset) => field.line + offset)),
  );
  const prose = outline.lines
    .slice(node.line + 1, end)
    .filter((_, offset) => !outline.hidden[node.line + 1 + offset] && !fieldLines.has(node.line + 1 + offset))
    .join('\n');
  const kind = kindOf(section, context);
  const { tests, commands, expectsFailure } = commandsIn(section, context, kind);
  const firstLine = outline.lines[node.line] ?? '';
  const fileFields = fields.filter(({ name }) => name === 'file');
  const lists = fileFields.map(filesOf);
  const listed = lists.flatMap(({ files }) => files);
  const isMeantAsScope =
    dialect === 'agentic-flow' || (HAND_WRITTEN.includes(dialect) && fileFields.every(({ isPlain }) => isPlain));
  const unread = lists.flatMap((list) => list.prose);
  if (isMeantAsScope) context.leftOut.push(...unread);

  return {
    id,
    title,
    body,
    kind,
    line: node.line + 1,
    done:
      node.box?.isTicked ??
      (unmarked !== section.title ||
        node.text.startsWith('✅') ||
        saysDone(node.text) ||
        fields.some(({ name, value }) => name === 'status' && parseStatus(value) === 'done') ||
        (boxes.length > 0 && boxes.every(({ box }) => box?.isTicked))),
    isDropped: /^[\s#*+-]*(\[.\] )?~~.*~~\s*$/.test(firstLine.slice(0, 2000)),
    isOptional: section.isOptional || node.box?.isOptional === true || /[([]optional[)\]]/i.test(title),
    isParallel: /\[P\]|\(P\)/i.test(unmarked.match(TAGS)?.join('') ?? ''),
    priority: null,
    files: [...new Set(listed.length > 0 ? listed : filesIn(`${firstLine}\n${prose}`))],
    isScoped: isMeantAsScope && listed.length > 0 && unread.length === 0,
    tests,
    // The title has lost its backticks.
    commands: [...new Set([...commands, ...commandsNamedIn(firstLine)])].filter((command) => !tests.includes(command)),
    needs: actionItemsOf(section, context),
    expectsFailure,
    ...section.facts,
  };
}
