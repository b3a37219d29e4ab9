import type { DraftTask, Mark } from '../plan.ts';
import { standOf } from '../status.ts';
import type { Node, Outline } from './outline.ts';
import { DONE_SUFFIX, type Section } from './task.ts';

export function boxMark({ lines }: Outline, node: Node, tasks: number[]): Mark[] {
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
  const status = fields.find(({ name, value }) => name === 'status' && standOf(value) !== undefined);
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
