import { headOf } from '../../text/excerpt.ts';
import { oneLine } from '../../text/printable.ts';
import { list } from '../../text/wording.ts';
import { isCommand, spansIn } from '../mentions.ts';
import type { Dialect, Draft, Omission } from '../plan.ts';
import { doneElsewhere, isPlanDone, marksIn } from './done.ts';
import { codeBlockAt, commandsOf, fieldsIn, hasFileVerbs, isFence, statusBelow } from './fields.ts';
import type { FrontMatter } from './front-matter.ts';
import { ancestorsOf, hasUnknownMark, type Node, type Outline } from './outline.ts';
import { isCheck, omissionsIn, roleOf } from './roles.ts';
import type { Candidate } from './rules.ts';
import { type Section, taskOf, textBetween } from './task.ts';

/** Kiro gives every plan this heading. */
const KIROS_HEADING = 'Implementation Plan';
const GROUP_NOTES_CHARS = 4000;
const VALIDATION_HEADING = /^\P{L}*validation commands\b/iu;
const NOTES_HEADING = /^\P{L}*(technical (details|notes)|notes|context|constraints|conventions)\W*$/iu;
/** A rule or a checkpoint after an item closes its group, and is not about the item. */
const CLOSES_GROUP = /^([-*_]{3,}\s*$|\W*checkpoint\b)/i;

/** A task runs to the next one. A heading's ends with its section, an item's at the next heading or box beside it. */
function sectionsOf(outline: Outline, { found }: Candidate): Section[] {
  const { nodes, lines } = outline;
  let first = 0;
  return found.map((one, index) => {
    const { node } = one;
    if (node.type === 'row') return { ...one, end: node.end, boxes: [], fields: [] };
    while ((nodes[first]?.line ?? Number.POSITIVE_INFINITY) <= node.line && nodes[first - 1] !== node) first++;
    const following = found[index + 1]?.node;
    // A stray heading between two tasks does not cut the first one short.
    const nextStart = following && [...ancestorsOf(following), following].find(({ line }) => line > node.line)?.line;
    let end = nextStart ?? (node.type === 'heading' ? node.end : lines.length);
    const boxes: Node[] = [];
    for (let position = first, next = nodes[position]; next && next.line < end; next = nodes[++position]) {
      if (
        node.type === 'item' &&
        next.line >= node.end &&
        (next.type === 'heading' || next.box || next.depth < node.depth)
      )
        end = next.line;
      else if (next.box && next.line < node.end) boxes.push(next);
    }
    for (let line = node.end; line < end; line++)
      if (!outline.hidden[line] && CLOSES_GROUP.test(lines[line] ?? '')) end = line;
    return { ...one, end, boxes, fields: [...fieldsIn(outline, node.line + 1, end), ...statusBelow(outline, node)] };
  });
}

function dialectOf({ lines, nodes }: Outline, { name, dialect }: Candidate, sections: readonly Section[]): Dialect {
  if (dialect) return dialect;
  const fields = sections.flatMap((section) => section.fields);
  const says = (words: RegExp): boolean => lines.some((line) => words.test(line));
  const isForm = (form: string): boolean => sections.some((section) => section.form === form);
  if (name === 'task-headings') {
    if (says(/superpowers:|^\W*step 1\b.*\*\*/i) && fields.some((field) => field.name === 'run' || hasFileVerbs(field)))
      return 'superpowers';
    if (nodes.some(({ text }) => VALIDATION_HEADING.test(text))) return 'ralphex';
    const hasBoxes = sections.some(({ boxes }) => boxes.length > 0);
    if (fields.some(hasFileVerbs)) return hasBoxes ? 'ralphex' : 'superpowers';
    return hasBoxes && !fields.some(({ isPlain }) => isPlain) ? 'ralphex' : 'agentic-flow';
  }
  if (name === 'numbered-boxes') {
    if (isForm('serial')) return 'spec-kit';
    if (isForm('bare')) return 'conductor';
    if (says(/_requirements\b/i)) return 'kiro';
    return isForm('number') && sections.every(({ id }) => id?.includes('.')) ? 'openspec' : 'checklist';
  }
  return name === 'boxes' ? 'checklist' : sections[0]?.node.type === 'item' ? 'numbered list' : 'headings';
}

/** The commands under ralphex's "Validation Commands". An item may describe its command, or hold only prose. */
function validationCommands(outline: Outline, heading: Node, end: number, leftOut: Omission[]): string[] {
  const commands: string[] = [];
  for (let line = heading.line + 1; line < end; line++) {
    if (isFence(outline, line)) {
      const block = codeBlockAt(outline, line);
      commands.push(...block.commands);
      line = block.end - 1;
      continue;
    }
    const [, text] =
      (!outline.hidden[line] && /^\s*(?:[-*+•]|\d+[.)])\s+(?:\[.\]\s+)?(.*)$/.exec(outline.lines[line] ?? '')) || [];
    if (text === undefined) continue;
    const [, span] = /^(?:[^`:]{1,40}:\W{0,3}|run )?(`.*)$/i.exec(text) ?? [];
    const [command] = span
      ? spansIn(span).filter((one) => isCommand(one) || span.trim() === `\`${one}\``)
      : [text].filter((one) => !one.includes('`') && isCommand(one));
    if (command) commands.push(command);
    else leftOut.push({ line: line + 1, text, why: 'it does not read as a command' });
  }
  return commands;
}

const linesOf = (nodes: readonly Node[]): string =>
  `line ${list(
    nodes.map(({ line }) => String(line + 1)),
    8,
  )}`;

/** Open boxes that no task would come to: under a ticked task, or beside the tasks. */
function unreachedBoxes(
  { nodes, lines }: Outline,
  sections: readonly Section[],
  groups: ReadonlyMap<Node, unknown>,
): { buried: Node[]; stray: Node[] } {
  const isOpen = ({ box, text }: Node): boolean => box?.isTicked === false && text !== '';
  const isInTask = new Uint8Array(lines.length);
  for (const { node, end } of sections) isInTask.fill(1, node.line, end);
  return {
    buried: sections.flatMap(({ node, boxes }) => (node.box?.isTicked ? boxes.filter(isOpen) : [])),
    stray: nodes.filter(
      (node) => isOpen(node) && !isInTask[node.line] && !groups.has(node) && !isCheck(node) && roleOf(node) !== 'check',
    ),
  };
}

/** The plan that a document holds, if its tasks are those of `candidate`. */
export function draftFrom(outline: Outline, matter: FrontMatter, candidate: Candidate): Draft {
  const { nodes, lines } = outline;
  const sections = sectionsOf(outline, candidate);
  const leftOut: Omission[] = [];
  const context = { outline, leftOut, dialect: dialectOf(outline, candidate, sections) };
  const taskNodes = new Set(sections.map(({ node }) => node));
  const groupsOf = (node: Node): Node[] => ancestorsOf(node).filter((above) => !taskNodes.has(above));

  const members = new Map<Node, number[]>();
  for (const [index, { node }] of sections.entries()) {
    for (const group of groupsOf(node))
      if (members.get(group)?.push(index + 1) === undefined) members.set(group, [index + 1]);
  }
  // What lies above all of the tasks is no group but the plan's own preamble.
  const title = nodes.find(({ type }) => type === 'heading');
  const isGroup = (node: Node): boolean =>
    members.has(node) &&
    (node.type === 'item' || members.get(node)?.length !== sections.length || (node !== title && node.depth > 1));
  const starts = [...taskNodes, ...nodes.filter(isGroup)].sort((a, b) => a.line - b.line);
  const groups = new Map(
    starts.flatMap((node, index) => {
      const notes =
        isGroup(node) &&
        headOf(textBetween(outline, node.line + 1, starts[index + 1]?.line ?? node.end), GROUP_NOTES_CHARS);
      return notes === false ? [] : [[node, { title: node.text, notes }] as const];
    }),
  );
  const [firstLine, lastLine] = [sections[0]?.node.line ?? lines.length, sections.at(-1)?.end ?? 0];
  const isDoneElsewhere = doneElsewhere(outline, sections);
  const isCalledDone = isPlanDone(outline, matter, firstLine);
  const written = sections.map((section) => {
    const task = taskOf(section, context);
    const above = groupsOf(section.node);
    return {
      ...task,
      done: task.done || isDoneElsewhere(section),
      groups: above.flatMap((group) => groups.get(group) ?? []),
      isOptional: task.isOptional || above.some(({ box }) => box?.isOptional),
    };
  });
  const tasks = isCalledDone ? written.map((task) => ({ ...task, done: true })) : written;

  const outside = nodes.filter(({ type, line }) => type === 'heading' && (line < firstLine || line >= lastLine));
  const isOwnFormat = !['spec-kit', 'superpowers'].includes(context.dialect);
  const tests = [
    ...fieldsIn(outline, 0, firstLine)
      .filter(({ name }) => name === 'test')
      .flatMap((field) => commandsOf(field, isOwnFormat && field.isPlain, leftOut)),
    ...outside
      .filter(({ text }) => VALIDATION_HEADING.test(text))
      .flatMap((node) =>
        validationCommands(outline, node, node.line < firstLine ? Math.min(node.end, firstLine) : node.end, leftOut),
      ),
  ];
  const closingNotes = outside.filter(
    (node) => node.line >= lastLine && /^(task-)?headings$/.test(candidate.name) && NOTES_HEADING.test(node.text),
  );
  const preamble = [
    textBetween(outline, 0, starts[0]?.line ?? 0),
    ...(candidate.notes ?? closingNotes).map(({ line, end }) => textBetween(outline, line, end)),
  ];
  const { buried, stray } = unreachedBoxes(outline, sections, members);
  for (const { line, text } of buried)
    leftOut.push({ line: line + 1, text: oneLine(text, 100), why: 'it is under a ticked box' });
  const unknown = [...taskNodes].filter(hasUnknownMark);
  const doubts = [
    buried.length > 0 &&
      `Open boxes lie under a ticked one, and are taken for done (${linesOf(buried)}). Untick that one to have them run.`,
    stray.length > 0 && `Open boxes are a part of no task (${linesOf(stray)}).`,
    unknown.length > 0 && `Boxes with an unknown mark are taken for open (${linesOf(unknown)}).`,
    isCalledDone &&
      written.some(({ done }) => !done) &&
      "The plan's own status is done, so all of its tasks are taken for done. Change that status to have them run.",
  ];
  const spans = sections.map(({ node, end }) => ({ line: node.line, end }));
  const isNamed = title && (title.isTitle || members.has(title)) && !taskNodes.has(title) && !isGroup(title);
  return {
    dialect: context.dialect,
    doubts: doubts.flatMap((doubt) => doubt || []),
    title: isNamed && !(context.dialect === 'kiro' && title.text === KIROS_HEADING) ? title.text : '',
    preamble: preamble.join('\n\n').trim(),
    tests: [...new Set(tests)],
    tasks,
    leftOut: [...leftOut, ...omissionsIn(outline, spans, candidate.what, new Set(members.keys()))].sort(
      (a, b) => a.line - b.line,
    ),
    marks: marksIn(outline, sections, tasks, members),
  };
}
