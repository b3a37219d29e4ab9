// The ways in which people write tasks in plain Markdown. Each rule proposes a reading.
import type { Dialect, DraftTask, Mark } from '../plan.ts';
import { statusIn } from './fields.ts';
import { type Form, type Label, labelOf } from './labels.ts';
import { ancestorsOf, type Node, type Outline, withoutMarkup } from './outline.ts';
import { isAside, isCheck, roleIn, roleOf } from './roles.ts';

/**
 * A part of a document that a rule takes for a task. `facts` and `mark` are set by a rule that knows better than the text below the node does.
 * One that `runsOn` belongs with the others by its number, whatever the heading above it says.
 */
export type Found = Label & {
  node: Node;
  form?: Form;
  runsOn?: boolean;
  facts?: Partial<DraftTask>;
  mark?: Omit<Mark, 'tasks' | 'isDone'>;
};

/**
 * The reading that one rule proposes. `weight` is how surely such parts are tasks, before any evidence; a tool's own
 * format has none, as it needs none. `notes` are further sections that every task is to be shown. One that
 * `isGuess` takes parts that any document has, and so is always in doubt.
 */
export type Candidate = {
  name: string;
  what: string;
  found: Found[];
  weight?: number;
  dialect?: Dialect;
  notes?: Node[];
  isGuess?: boolean;
};

const unlabelled = (node: Node): Found => ({ node, id: node.number, title: node.text, isOptional: false });

function labelled(nodes: readonly Node[], ...forms: Form[]): Found[] {
  return nodes.flatMap((node) => {
    const form = forms.find((one) => labelOf(node.text, one));
    const label = form && labelOf(node.text, form);
    return label ? [{ ...label, node, form }] : [];
  });
}

function shallowest(found: readonly Found[]): Found[] {
  const depth = found.reduce((least, { node }) => Math.min(least, node.depth), Number.POSITIVE_INFINITY);
  return found.filter(({ node }) => node.depth === depth);
}

/** Items inside a task are its steps. */
function outermost(found: readonly Found[]): Found[] {
  const nodes = new Set(found.map(({ node }) => node));
  return found.filter(({ node }) => node.type === 'heading' || !ancestorsOf(node).some((above) => nodes.has(above)));
}

/**
 * Leaves out the groups: an item whose number another extends, whatever the indentation, and a heading that has such a
 * heading under it. A group is made the parent of its members.
 */
function leaves(found: readonly Found[]): Found[] {
  const latest = new Map<string, Node>();
  const groups = new Set<Node>();
  for (const { id = '', node } of found) {
    const group = id.includes('.') ? latest.get(id.replace(/\.[^.]*$/, '')) : undefined;
    latest.set(id, node);
    if (!group || (node.type === 'heading' && node.depth <= group.depth)) continue;
    groups.add(group);
    if (!ancestorsOf(node).includes(group)) node.parent = group;
  }
  return outermost(found.filter(({ node }) => !groups.has(node)));
}

/** Those that are kept, and the rest of each list that has one of them and whose numbers run on. */
function withWholeLists(found: readonly Found[], isKept: (node: Node) => boolean): Found[] {
  const lists: Found[][] = [];
  for (const one of found) {
    const last = lists.at(-1)?.at(-1);
    const isNext =
      last?.node.depth === one.node.depth && /^\d+$/.test(one.id ?? '') && Number(one.id) === Number(last.id) + 1;
    if (isNext) lists.at(-1)?.push(one);
    else lists.push([one]);
  }
  return lists
    .filter((list) => list.some(({ node }) => isKept(node)))
    .flatMap((list) => list.map((one) => (isKept(one.node) ? one : { ...one, runsOn: true })));
}

export const asTask = (node: Node): Found =>
  labelled([node], 'serial', 'task', 'step', 'number')[0] ?? unlabelled(node);

export const boxesUnder = ({ line, end }: Node, nodes: readonly Node[]): Node[] =>
  nodes.filter((node) => node.box && node.depth === 1 && node.text !== '' && node.line > line && node.line < end);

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

/** The outermost headings below the title. Those that describe or check the work may open and close the document. */
function plainHeadings({ headings }: Parts): Found[] {
  const [first] = headings;
  const hasTitle =
    (first?.isTitle || headings.length > 1) &&
    headings.every((one) => one === first || one.depth > (first?.depth ?? 0));
  const all = shallowest(headings.slice(hasTitle ? 1 : 0).map(unlabelled));
  const isWork = ({ title }: Found): boolean => (roleIn(title) ?? 'work') === 'work';
  return all.slice(all.findIndex(isWork), all.findLastIndex(isWork) + 1);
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
type Rule = Required<Pick<Candidate, 'name' | 'what' | 'weight'>> & {
  isGuess?: boolean;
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
    shallowest(withWholeLists(boxes.map(unlabelled), (box) => !isCheck(box))),
  ),
  rule('phase-headings', 'phase headings', 3, 'notAside', (parts) =>
    leaves(labelled(belowTitle(parts), 'milestone', 'phase')),
  ),
  rule('numbered-headings', 'numbered headings', 2.8, 'work', ({ headings }) => leaves(labelled(headings, 'number'))),
  rule('counted-headings', 'headings that count up', 2.6, 'notAside', series),
  rule('numbered-items', 'numbered items', 1.6, 'work', (parts) =>
    withWholeLists(
      topItems(parts)
        .filter(({ number }) => number)
        .map(unlabelled),
      (item) => !isCheck(item),
    ),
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
  { ...rule('headings', 'plain headings', 0.5, 'all', plainHeadings), isGuess: true },
];

function narrowed(found: Found[], keeps: Rule['keeps']): Found[] {
  const inWork = keeps === 'work' ? withWholeLists(found, (node) => roleOf(node) === 'work') : [];
  const notAside = keeps === 'all' ? found : withWholeLists(found, (node) => !isAside(node));
  return [inWork, notAside].find((some) => some.length > 0) ?? found;
}

export function* candidatesIn(outline: Outline): Generator<Candidate> {
  const items = outline.nodes.filter(({ type }) => type === 'item');
  const headings = outline.nodes.filter((node) => node.type === 'heading' && !statusIn(outline, node));
  const parts = { outline, headings, items, boxes: items.filter(({ box, text }) => box && text !== '') };
  for (const { find, keeps, ...candidate } of RULES) {
    const found = find(parts);
    if (found.length > 0) yield { ...candidate, found: narrowed(found, keeps) };
  }
}
