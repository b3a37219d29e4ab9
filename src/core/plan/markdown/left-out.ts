import { oneLine } from '../../text/printable.ts';
import type { Omission } from '../plan.ts';
import { labelOf } from './labels.ts';
import type { Node, Outline } from './outline.ts';
import type { Section } from './task.ts';
import type { Finding } from './tiers.ts';

const LOOKS_LIKE_A_TASK = /^\s*(?:<!--\s*)?(?:(?:[-*+]|\d+[.)])\s+\[[ xX~-]\]\s|#+\s*task\s*\d)/i;
const POSES_AS_A_HEADING = /^[*_]*task\s*\d+[*_]*\s*[:.]/i;

/** What a reader of the document might take for a task although it is none, and why not. A task's own steps are not listed. */
export function omissionsIn(
  outline: Outline,
  { tier, isCheck }: Finding,
  sections: readonly Section[],
  groups: ReadonlySet<Node>,
): Omission[] {
  const { lines, hidden, nodes } = outline;
  const isInTask = new Uint8Array(lines.length);
  for (const { node, end } of sections) isInTask.fill(1, node.line, end);
  const omit = (line: number, why: string): Omission[] => [
    { line: line + 1, text: oneLine(lines[line] ?? '', 100), why },
  ];

  const unread = lines.flatMap((text, line) => {
    if (hidden[line]) return LOOKS_LIKE_A_TASK.test(text) ? omit(line, `it is in ${hidden[line]}`) : [];
    return POSES_AS_A_HEADING.test(text) ? omit(line, 'it is neither a heading nor a checkbox') : [];
  });
  const passedOver = nodes.flatMap((node) => {
    const isHeading = node.type === 'heading' && (labelOf(node.text, 'task') ?? labelOf(node.text, 'step'));
    const isNumbered = node.number && node.depth === 1 && (tier ?? 'numbered items') === 'numbered items';
    if (isInTask[node.line] || !(node.box || isHeading || isNumbered)) return [];
    if (groups.has(node)) return omit(node.line, 'it is a group, and the tasks are under it');
    if (node.text === '') return omit(node.line, 'it has no text');
    return omit(
      node.line,
      isCheck(node) ? 'it is in a section about checking the work' : `the tasks of this plan are its ${tier}`,
    );
  });
  return [...unread, ...passedOver];
}
