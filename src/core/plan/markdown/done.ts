// Done marks: those on a task's group, in a list or table of progress or on the whole plan, and where a task's own is written.
import { parseStatus } from '../draft.ts';
import type { DraftTask, Mark } from '../plan.ts';
import { fieldsIn, isOneWord, statusBelow } from './fields.ts';
import type { FrontMatter } from './front-matter.ts';
import { labelOf } from './labels.ts';
import { ancestorsOf, type Node, type Outline } from './outline.ts';
import { DONE_SUFFIX, type Section, saysDone } from './task.ts';

const FORMS = ['task', 'serial', 'step', 'milestone', 'word'] as const;

/** Such as "task 3", for a text that begins with it. */
function labelIn(text: string): string | undefined {
  const form = FORMS.find((one) => labelOf(text, one));
  return form && `${form} ${labelOf(text, form)?.id?.toLowerCase()}`;
}

/** The labels and titles of what a summary outside the tasks says is done. */
function doneInSummaries({ nodes, tables, lines }: Outline, sections: readonly Section[]): Set<string | undefined> {
  const isInTask = new Uint8Array(lines.length);
  for (const { node, end } of sections) isInTask.fill(1, node.line, end);
  const items = nodes.flatMap(({ type, line, box, text }) =>
    type === 'item' && !isInTask[line] && (box?.isTicked ?? saysDone(text)) ? text : [],
  );
  const rows = tables.flatMap(({ header, rows }) =>
    rows.flatMap(({ line, cells: [first, ...rest] }) =>
      first && !isInTask[line] && rest.some(({ text }) => text.length < 30 && parseStatus(text) === 'done')
        ? [first.text, `${header[0]} ${first.text}`, rest[0]?.text ?? '']
        : [],
    ),
  );
  return new Set([...items, ...rows].flatMap((text) => [labelIn(text) ?? [], text.toLowerCase() || []].flat()));
}

/** Gives whether a task with no box of its own is done by a mark elsewhere. */
export function doneElsewhere(outline: Outline, sections: readonly Section[]): (section: Section) => boolean {
  const summarised = doneInSummaries(outline, sections);
  const labels = sections.map(({ node }) => labelIn(node.text)).filter(Boolean);
  const areLabelsUnique = new Set(labels).size === labels.length;
  const groups = new Map<Node, boolean>();
  const isGroupDone = (group: Node): boolean => {
    const { text, line, box, isTitle } = group;
    const status = (): string =>
      [...fieldsIn(outline, line + 1, line + 4), ...statusBelow(outline, group)].find(({ name }) => name === 'status')
        ?.value ?? '';
    const isCalledDone = /^\P{L}*(done|completed?)( (tasks|work|items))?\P{L}*$/iu.test(text);
    if (!groups.has(group))
      groups.set(
        group,
        !isTitle &&
          !box &&
          (saysDone(text) || isCalledDone || summarised.has(labelIn(text)) || parseStatus(status()) === 'done'),
      );
    return groups.get(group) === true;
  };
  return ({ node, title, boxes }) =>
    !node.box &&
    node.type !== 'row' &&
    (summarised.has(title.toLowerCase()) ||
      (areLabelsUnique && summarised.has(labelIn(node.text))) ||
      (boxes.length === 0 && ancestorsOf(node).some(isGroupDone)));
}

/** Whether the front matter, or a status above the first task, calls the whole plan done. */
export function isPlanDone(outline: Outline, matter: FrontMatter, firstLine: number): boolean {
  const headings = outline.nodes.filter(({ type, line }) => type === 'heading' && line < firstLine);
  const section = headings.find(({ text }) => /^status$/i.test(text));
  const statuses = [
    matter.text('status'),
    ...fieldsIn(outline, 0, Math.min(firstLine, headings[1]?.line ?? firstLine)).flatMap(({ name, value }) =>
      name === 'status' ? value : [],
    ),
    (section && outline.lines.slice(section.line + 1, section.end).find((line) => line.trim())) ?? '',
  ];
  return statuses.some((status) => isOneWord(status) && parseStatus(status) === 'done');
}

function boxMark({ lines }: Outline, node: Node, tasks: number[]): Mark[] {
  const match = /(?<=\[).?\uFE0F?(?=\])|([☐⬜☑☒✅])/u.exec(lines[node.line] ?? '');
  if (!match || !node.box) return [];
  const words = match[1] ? { done: '☑', open: '☐' } : { done: 'x', open: ' ' };
  return [
    { tasks, line: node.line + 1, column: match.index, length: match[0].length, isDone: node.box.isTicked, ...words },
  ];
}

/** Where a task shows that it is done: its cell or box, else the boxes of its steps, else its status, else the end of its title. */
function marksOfTask(
  outline: Outline,
  { node, boxes, fields, mark }: Section,
  number: number,
  isDone: boolean,
): Mark[] {
  if (node.type === 'row') return mark ? [{ tasks: [number], ...mark, isDone }] : [];
  const own = node.box ? [node] : boxes;
  if (own.length > 0) return own.flatMap((box) => boxMark(outline, box, [number]));
  const status = fields.find(({ name, value }) => name === 'status' && parseStatus(value) !== undefined);
  if (status) {
    const column = outline.lines[status.line]?.lastIndexOf(status.value) ?? -1;
    const words = { done: 'done', open: 'pending' };
    if (column >= 0)
      return [{ tasks: [number], line: status.line + 1, column, length: status.value.length, isDone, ...words }];
  }
  const text = (outline.lines[node.line] ?? '').trimEnd().replace(/ #+$/, '');
  const tail = text.slice(-200);
  if (/\[[ xX]\]$/.test(tail))
    return [{ tasks: [number], line: node.line + 1, column: text.length - 2, length: 1, isDone, done: 'x', open: ' ' }];
  const length = DONE_SUFFIX.exec(tail)?.[0].length ?? 0;
  return [
    {
      tasks: [number],
      line: node.line + 1,
      column: text.length - length,
      length,
      isDone: isDone || length > 0,
      done: ' ✅',
      open: '',
    },
  ];
}

/** `members` gives the numbers of the tasks under each group. A group's box is ticked when all of theirs are. */
export const marksIn = (
  outline: Outline,
  sections: readonly Section[],
  tasks: readonly DraftTask[],
  members: ReadonlyMap<Node, number[]>,
): Mark[] => [
  ...sections.flatMap((section, index) => marksOfTask(outline, section, index + 1, tasks[index]?.done === true)),
  ...[...members].flatMap(([group, numbers]) => boxMark(outline, group, numbers)),
];
