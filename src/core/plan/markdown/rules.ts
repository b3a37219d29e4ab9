// The ways in which people write tasks in plain Markdown. Each rule proposes a reading.
import { type Finding, type Found, labelled, leaves, outermost, shallowest, unlabelled } from './found.ts';
import { labelOf } from './labels.ts';
import { ancestorsOf, type Node, type Outline, withoutMarkup } from './outline.ts';
import { isAside, isCheck, roleIn, roleOf } from './roles.ts';

const BOLD_LINE = /^\*\*[^*].{0,200}?\*\*/;

type Parts = { outline: Outline; headings: Node[]; items: Node[]; boxes: Node[] };

function boxesWithIds({ boxes }: Parts): Found[] {
  const all = labelled(boxes, 'serial', 'task', 'step', 'bare', 'number');
  const [numbered, named] = [
    all.filter(({ form }) => form === 'number'),
    shallowest(all.filter(({ form }) => form !== 'number')),
  ];
  const found = outermost([...named, ...leaves(numbered)].sort((a, b) => a.node.line - b.node.line));
  // One item of a plain checklist may happen to start with a number, as "3.5 mm jack" does.
  const [only] = found;
  const isAccident =
    all.length === 1 && only?.form === 'number' && boxes.filter(({ depth }) => depth <= only.node.depth).length > 2;
  return isAccident ? [] : found;
}

/** Headings that count up from 1 after one and the same word. Of several such series, one under a heading about work is taken. */
function series({ headings }: Parts): Found[] {
  const found = labelled(headings, 'word');
  const wordOf = ({ node }: Found): string => /\p{L}+/u.exec(node.text)?.[0].toLowerCase() ?? '';
  const firsts = found.filter(({ id }) => id === '1');
  const first = firsts.find(({ node }) => roleOf(node) === 'work') ?? firsts[0];
  const same = found.filter((one) => first && wordOf(one) === wordOf(first));
  return same.length > 1 ? leaves(same) : [];
}

/** Lines such as "**Step 1: Title**", each as a heading below all real ones. */
function boldLines({ outline: { lines, hidden }, headings }: Parts): Node[] {
  const nodes: Node[] = [];
  let next = 0;
  for (const [line, source] of lines.entries()) {
    if (headings[next]?.line === line) next++;
    const text = !hidden[line] && BOLD_LINE.test(source) ? withoutMarkup(source) : '';
    if (!(['task', 'step', 'milestone', 'number'] as const).some((form) => labelOf(text, form))) continue;
    const last = nodes.at(-1);
    if (last) last.end = Math.min(last.end, line);
    nodes.push({
      type: 'heading',
      line,
      end: headings[next]?.line ?? lines.length,
      depth: 7,
      text,
      parent: headings[next - 1],
    });
  }
  return nodes;
}

const belowTitle = ({ headings }: Parts): Node[] =>
  headings.filter((heading, index) => index > 0 || headings[1]?.depth === heading.depth);
const topItems = ({ items }: Parts): Node[] => items.filter(({ depth, text }) => depth === 1 && text !== '');
const isUnderWork = ({ parent }: Node): boolean =>
  parent !== undefined && !parent.isTitle && roleIn(parent.text) === 'work';
const isInTodoList = (node: Node): boolean =>
  ancestorsOf(node).some(({ isTitle, text }) => isTitle && /\bto-?dos?\b/i.test(text));
const isInPhase = ({ parent }: Node): boolean =>
  parent !== undefined && labelOf(parent.text, 'milestone') !== undefined;

/** `keeps` says which of a rule's finds stay if they lie in sections of several roles. */
type Rule = Required<Pick<Finding, 'name' | 'what' | 'weight'>> & {
  find: (parts: Parts) => Found[];
  keeps: 'all' | 'notAside' | 'work';
};

const rule = (name: string, what: string, weight: number, keeps: Rule['keeps'], find: Rule['find']): Rule => ({
  name,
  what,
  weight,
  keeps,
  find,
});

const RULES = [
  rule('task-headings', 'task headings', 6.5, 'all', ({ headings }) => leaves(labelled(headings, 'task', 'serial'))),
  rule('numbered-boxes', 'numbered boxes', 5.8, 'all', boxesWithIds),
  rule('step-headings', 'step headings', 4.8, 'notAside', ({ headings }) => leaves(labelled(headings, 'step'))),
  rule('boxes', 'boxes', 4.2, 'notAside', ({ boxes }) =>
    shallowest(boxes.filter((box) => !isCheck(box)).map(unlabelled)),
  ),
  rule('phase-headings', 'phase headings', 3, 'notAside', (parts) =>
    leaves(labelled(belowTitle(parts), 'milestone', 'phase')),
  ),
  rule('numbered-headings', 'numbered headings', 2.8, 'work', ({ headings }) => leaves(labelled(headings, 'number'))),
  rule('counted-headings', 'headings that count up', 2.6, 'notAside', series),
  rule('numbered-items', 'numbered items', 1.6, 'work', (parts) =>
    topItems(parts)
      .filter((item) => item.number && !isCheck(item))
      .map(unlabelled),
  ),
  rule('inner-headings', 'numbered headings under a heading about the work', 2.7, 'all', ({ headings }) =>
    leaves(labelled(headings.filter(isUnderWork), 'number')),
  ),
  rule('step-items', 'items that are called steps or phases', 3, 'work', (parts) =>
    labelled(
      topItems(parts).filter(({ box }) => !box),
      'task',
      'step',
      'milestone',
    ),
  ),
  rule('bold-lines', 'numbered bold lines', 2.4, 'work', (parts) =>
    leaves(labelled(boldLines(parts), 'task', 'step', 'number', 'milestone')),
  ),
  rule('subheadings', 'headings under a heading about the work', 1.8, 'all', ({ headings }) =>
    shallowest(headings.filter((node) => isUnderWork(node) && !roleIn(node.text)).map(unlabelled)),
  ),
  rule('bullets', 'bullets under a heading about the work', 0.6, 'notAside', (parts) =>
    topItems(parts)
      .filter((item) => !item.box && !item.number && (isUnderWork(item) || isInPhase(item) || isInTodoList(item)))
      .map(unlabelled),
  ),
];

function narrowed(found: Found[], keeps: Rule['keeps']): Found[] {
  const inWork = keeps === 'work' ? found.filter(({ node }) => roleOf(node) === 'work') : [];
  const notAside = keeps === 'all' ? found : found.filter(({ node }) => !isAside(node));
  return [inWork, notAside].find((some) => some.length > 0) ?? found;
}

export function* findingsIn(outline: Outline): Generator<Finding> {
  const items = outline.nodes.filter(({ type }) => type === 'item');
  const headings = outline.nodes.filter(({ type }) => type === 'heading');
  const parts = { outline, headings, items, boxes: items.filter(({ box, text }) => box && text !== '') };
  for (const { find, keeps, ...finding } of RULES) {
    const found = find(parts);
    if (found.length > 0) yield { ...finding, found: narrowed(found, keeps) };
  }
}
