import { oneLine } from '../../text/printable.ts';
import type { Omission } from '../plan.ts';
import { labelOf } from './labels.ts';
import type { Node, Outline } from './outline.ts';
import { isAside, isCheck, roleOf, startsWithVerb } from './roles.ts';

const LOOKS_LIKE_A_TASK = /^\s*(?:<!--\s*)?(?:(?:[-*+]|\d+[.)])\s+\[[ xX~-]\]\s|#+\s*task\s*\d)/i;
const POSES_AS_A_HEADING = /^[*_]*task\s*\d+[*_]*\s*[:.]/i;

/**
 * What a reader of the document might take for a task although it is none, and why not. `tasks` are the lines that the
 * tasks have, and `what` says what they are. A task's own steps are not listed.
 */
export function omissionsIn(
  outline: Outline,
  tasks: readonly { line: number; end: number }[],
  what: string | undefined,
  groups: ReadonlySet<Node> = new Set(),
): Omission[] {
  const { lines, hidden, nodes } = outline;
  const isInTask = new Uint8Array(lines.length);
  for (const { line, end } of tasks) isInTask.fill(1, line, end);
  const omit = (line: number, why: string): Omission[] => [
    { line: line + 1, text: oneLine(lines[line] ?? '', 100), why },
  ];

  const unread = lines.flatMap((text, line) => {
    if (hidden[line]) return LOOKS_LIKE_A_TASK.test(text) ? omit(line, `it is in ${hidden[line]}`) : [];
    return POSES_AS_A_HEADING.test(text) && what !== 'numbered bold lines'
      ? omit(line, 'it is neither a heading nor a checkbox')
      : [];
  });
  const passedOver = nodes.flatMap((node) => {
    const isHeading = node.type === 'heading' && (labelOf(node.text, 'task') ?? labelOf(node.text, 'step'));
    const isListed =
      node.type === 'item' &&
      node.depth === 1 &&
      !isAside(node) &&
      (startsWithVerb(node.text) || roleOf(node) === 'work');
    const isNumbered = node.number && node.depth === 1 && (what ?? 'numbered items') === 'numbered items';
    if (isInTask[node.line] || !(node.box || isHeading || isNumbered || (isListed && node.number))) return [];
    if (groups.has(node)) return omit(node.line, 'it is a group, and the tasks are under it');
    if (node.text === '') return omit(node.line, 'it has no text');
    if (isCheck(node) || roleOf(node) === 'check') return omit(node.line, 'it is in a section about checking the work');
    return omit(
      node.line,
      isAside(node) ? 'it is in a section that describes the work' : `the tasks of this plan are its ${what}`,
    );
  });
  return [...unread, ...passedOver];
}
