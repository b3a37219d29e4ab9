// Done marks that are not on the task itself: on its group, in a list or table of progress, or on the whole plan.
import { standOf } from '../status.ts';
import { fieldsIn } from './fields.ts';
import type { FrontMatter } from './front-matter.ts';
import { labelOf } from './labels.ts';
import { ancestorsOf, type Node, type Outline } from './outline.ts';
import { type Section, saysDone } from './task.ts';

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
      first && !isInTask[line] && rest.some(({ text }) => text.length < 30 && standOf(text) === 'done')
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
      fieldsIn(outline, line + 1, line + 4).find(({ name }) => name === 'status')?.value ?? '';
    const isCalledDone = /^\P{L}*(done|completed?)( (tasks|work|items))?\P{L}*$/iu.test(text);
    if (!groups.has(group))
      groups.set(
        group,
        !isTitle &&
          !box &&
          (saysDone(text) || isCalledDone || summarised.has(labelIn(text)) || standOf(status()) === 'done'),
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
  return statuses.some((status) => /^\P{L}*\p{L}+\P{L}*$/u.test(status) && standOf(status) === 'done');
}
