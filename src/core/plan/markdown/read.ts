import { headOf } from '../../text/page.ts';
import { isCommand, spansIn } from '../mentions.ts';
import type { Dialect, Draft, Omission } from '../plan.ts';
import { codeBlockAt, commandsOf, fieldsIn, hasFileVerbs, isFence } from './fields.ts';
import { omissionsIn } from './left-out.ts';
import { marksIn } from './marks.ts';
import { ancestorsOf, type Node, type Outline, outlineOf } from './outline.ts';
import { type Section, taskOf, textBetween } from './task.ts';
import { type Finding, findTasks } from './tiers.ts';

const GROUP_NOTES_CHARS = 4000;
const VALIDATION_HEADING = /^\P{L}*validation commands\b/iu;
const NOTES_HEADING = /^\P{L}*(technical (details|notes)|notes|context|constraints|conventions)\W*$/iu;
/** A rule or a checkpoint after an item closes its group, and is not about the item. */
const CLOSES_GROUP = /^([-*_]{3,}\s*$|\W*checkpoint\b)/i;

/** A task runs to the next one. A heading's ends with its section, an item's at the next heading or box beside it. */
function sectionsOf(outline: Outline, { found }: Finding): Section[] {
  const { nodes, lines } = outline;
  const positions = new Map(nodes.map((node, index) => [node, index]));
  return found.map((one, index) => {
    const { node } = one;
    const following = found[index + 1]?.node;
    // A stray heading between two tasks does not cut the first one short.
    const nextStart = following && [...ancestorsOf(following), following].find(({ line }) => line > node.line)?.line;
    let end = nextStart ?? (node.type === 'heading' ? node.end : lines.length);
    const boxes: Node[] = [];
    for (
      let position = (positions.get(node) ?? 0) + 1, next = nodes[position];
      next && next.line < end;
      next = nodes[++position]
    ) {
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
    return { ...one, end, boxes, fields: fieldsIn(outline, node.line + 1, end) };
  });
}

function dialectOf({ lines, nodes }: Outline, { tier }: Finding, sections: readonly Section[]): Dialect {
  const fields = sections.flatMap((section) => section.fields);
  const says = (words: RegExp): boolean => lines.some((line) => words.test(line));
  const isForm = (form: string): boolean => sections.some((section) => section.form === form);
  if (tier === 'task headings') {
    if (says(/superpowers:|^\W*step 1\b.*\*\*/i) && fields.some((field) => field.name === 'run' || hasFileVerbs(field)))
      return 'superpowers';
    if (nodes.some(({ text }) => VALIDATION_HEADING.test(text))) return 'ralphex';
    const hasBoxes = sections.some(({ boxes }) => boxes.length > 0);
    if (fields.some(hasFileVerbs)) return hasBoxes ? 'ralphex' : 'superpowers';
    return hasBoxes && !fields.some(({ isPlain }) => isPlain) ? 'ralphex' : 'agentic-flow';
  }
  if (tier === 'numbered boxes') {
    if (isForm('serial')) return 'spec-kit';
    if (isForm('bare')) return 'conductor';
    if (says(/_requirements\b/i)) return 'kiro';
    return isForm('number') && sections.every(({ id }) => id?.includes('.')) ? 'openspec' : 'checklist';
  }
  return tier === 'boxes' ? 'checklist' : tier === 'numbered items' ? 'numbered list' : 'headings';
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

function read(outline: Outline): Draft {
  const { nodes, lines } = outline;
  const finding = findTasks(nodes);
  const sections = sectionsOf(outline, finding);
  const leftOut: Omission[] = [];
  const context = { outline, leftOut, dialect: dialectOf(outline, finding, sections) };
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
  const starts = nodes.filter((node) => taskNodes.has(node) || isGroup(node));
  const groups = new Map(
    starts.flatMap((node, index) => {
      const notes =
        isGroup(node) &&
        headOf(textBetween(outline, node.line + 1, starts[index + 1]?.line ?? node.end), GROUP_NOTES_CHARS);
      return notes === false ? [] : [[node, { title: node.text, notes }] as const];
    }),
  );
  const tasks = sections.map((section) => {
    const task = taskOf(section, context);
    const above = groupsOf(section.node);
    return {
      ...task,
      groups: above.flatMap((group) => groups.get(group) ?? []),
      isOptional: task.isOptional || above.some(({ box }) => box?.isOptional),
    };
  });

  const [firstLine, lastLine] = [sections[0]?.node.line ?? lines.length, sections.at(-1)?.end ?? 0];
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
    (node) => node.line >= lastLine && finding.tier === 'task headings' && NOTES_HEADING.test(node.text),
  );
  const preamble = [
    textBetween(outline, 0, starts[0]?.line ?? 0),
    ...closingNotes.map(({ line, end }) => textBetween(outline, line, end)),
  ];
  return {
    dialect: context.dialect,
    title: title && !taskNodes.has(title) && !isGroup(title) ? title.text : '',
    preamble: preamble.join('\n\n').trim(),
    tests: [...new Set(tests)],
    tasks,
    leftOut: [...leftOut, ...omissionsIn(outline, finding, sections, new Set(members.keys()))].sort(
      (a, b) => a.line - b.line,
    ),
    marks: marksIn(outline, sections, members),
  };
}

/** A plan that is indented as a whole, as when it was pasted, is a code block to Markdown but not to its writer. */
export function readMarkdownPlan(text: string): Draft {
  const strict = read(outlineOf(text));
  const [margin] = /^( {4}|\t)[ \t]*(?=\S)/m.exec(text) ?? [];
  return strict.tasks.length > 0 || !margin ? strict : read(outlineOf(text, margin));
}
