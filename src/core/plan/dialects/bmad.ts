// A BMAD story: the boxes under "Tasks / Subtasks", with notes for all of them further down.
import type { Finding } from '../markdown/found.ts';
import { asTask, boxesUnder } from '../markdown/found.ts';
import { labelOf } from '../markdown/labels.ts';
import type { Outline } from '../markdown/outline.ts';

const RECORDS = /^(dev agent record|qa results|change log|senior developer review)/i;

export function findBmadTasks({ nodes }: Outline): Finding | undefined {
  const headings = nodes.filter(({ type }) => type === 'heading');
  if (!/^\W*story\b/i.test(headings[0]?.text ?? '')) return undefined;
  const section = headings.find(({ text }) => /^\W*tasks\b.*subtasks|^\W*tasks$/i.test(text));
  const hasTaskHeadings = headings.some(({ text }) => labelOf(text, 'task'));
  const found = section && !hasTaskHeadings ? boxesUnder(section, nodes).map(asTask) : [];
  const notes = headings.filter(
    ({ line, depth, text }) => section && line >= section.end && depth === section.depth && !RECORDS.test(text),
  );
  if (found.length > 0) return { name: 'bmad', what: 'boxes under "Tasks"', dialect: 'bmad', found, notes };
  // A story that nobody has broken down is one task. Its ticked criteria do not make it done, as its status would.
  const isWhole = !section && !hasTaskHeadings && headings.some(({ text }) => /^\W*acceptance criteria/i.test(text));
  const whole = headings.slice(0, 1).map((node) => ({ ...asTask(node), facts: { done: false } }));
  return isWhole ? { name: 'story', what: 'whole story', dialect: 'bmad', weight: 1, found: whole } : undefined;
}
