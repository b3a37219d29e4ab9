import type { Mark } from '../plan.ts';
import type { Node, Outline } from './outline.ts';
import { DONE_SUFFIX, type Section } from './task.ts';

function boxMark({ lines }: Outline, node: Node, tasks: number[]): Mark[] {
  const match = /(?<=\[)[ xX✓✔~/-]?(?=\])|[☐⬜☑☒]/.exec(lines[node.line] ?? '');
  if (!match || !node.box) return [];
  const words = /[☐⬜☑☒]/.test(match[0]) ? { done: '☑', open: '☐' } : { done: 'x', open: ' ' };
  return [
    { tasks, line: node.line + 1, column: match.index, length: match[0].length, isDone: node.box.isTicked, ...words },
  ];
}

/** Where a task shows that it is done: its own box, else the boxes of its steps, else the end of its title. */
function marksOfTask(outline: Outline, { node, boxes }: Section, number: number): Mark[] {
  const own = node.box ? [node] : boxes;
  if (own.length > 0) return own.flatMap((box) => boxMark(outline, box, [number]));
  const text = (outline.lines[node.line] ?? '').trimEnd().replace(/ #+$/, '');
  const tail = text.slice(-200);
  const length = DONE_SUFFIX.exec(tail)?.[0].length ?? 0;
  return [
    {
      tasks: [number],
      line: node.line + 1,
      column: text.length - length,
      length,
      isDone: length > 0,
      done: ' ✅',
      open: '',
    },
  ];
}

/** `members` gives the numbers of the tasks under each group. A group's box is ticked when all of theirs are. */
export const marksIn = (
  outline: Outline,
  sections: readonly Section[],
  members: ReadonlyMap<Node, number[]>,
): Mark[] => [
  ...sections.flatMap((section, index) => marksOfTask(outline, section, index + 1)),
  ...[...members].flatMap(([group, tasks]) => boxMark(outline, group, tasks)),
];
