import { type Form, type Label, labelOf } from './labels.ts';
import { ancestorsOf, type Node } from './outline.ts';

const CHECK_TOPIC =
  /(acceptance|success(?= (criteria|metrics|measures)|\W*$)|definition of done|done when|(completion|exit) criteria|verification|validation commands|post[- ]completion)\b/i;
const CHECK_HEADING = new RegExp(
  `^\\P{L}*((final|manual|overall|testing|tests?|quality|validation|and|user)\\P{L}+)*${CHECK_TOPIC.source}`,
  'iu',
);

export type Found = Label & { node: Node; form?: Form };
type Tier =
  | 'task headings'
  | 'numbered boxes'
  | 'step headings'
  | 'boxes'
  | 'phase headings'
  | 'other headings'
  | 'numbered items';

/** Finds the tasks among a document's headings and items. */
class Finder {
  readonly #headings: Node[];
  readonly #items: Node[];
  readonly #boxes: Node[];

  constructor(nodes: readonly Node[]) {
    this.#headings = nodes.filter(({ type }) => type === 'heading');
    this.#items = nodes.filter(({ type }) => type === 'item');
    this.#boxes = this.#items.filter(({ box, text }) => box && text !== '');
  }

  /** In order: the first that finds anything defines all of the tasks. */
  tiers(): [Tier, () => Found[]][] {
    const belowTitle = this.#headings.filter(
      (heading, index) => index > 0 || this.#headings[1]?.depth === heading.depth,
    );
    return [
      ['task headings', () => leaves(labelled(this.#headings, 'task', 'serial'))],
      ['numbered boxes', () => this.#boxesWithIds()],
      ['step headings', () => leaves(labelled(this.#headings, 'step'))],
      ['boxes', () => shallowest(this.#boxes.filter((box) => !this.isCheck(box)).map(unlabelled))],
      ['phase headings', () => leaves(labelled(belowTitle, 'phase'))],
      ['other headings', () => leaves(labelled(this.#headings, 'number'))],
      ['other headings', () => series(labelled(this.#headings, 'word'))],
      [
        'numbered items',
        () =>
          this.#items
            .filter((item) => item.number && item.depth === 1 && item.text !== '' && !this.isCheck(item))
            .map(unlabelled),
      ],
    ];
  }

  /** Whether it lies under a heading about how the work is judged. The document's own title does not count. */
  isCheck(node: Node): boolean {
    return ancestorsOf(node).some((above) => {
      const isTitle = above === this.#headings[0] && above.depth === 1;
      return (
        above.type === 'heading' && !isTitle && CHECK_HEADING.test(labelOf(above.text, 'phase')?.title ?? above.text)
      );
    });
  }

  #boxesWithIds(): Found[] {
    const all = labelled(this.#boxes, 'serial', 'task', 'step', 'bare', 'number');
    const [numbered, named] = [
      all.filter(({ form }) => form === 'number'),
      shallowest(all.filter(({ form }) => form !== 'number')),
    ];
    const found = outermost([...named, ...leaves(numbered)].sort((a, b) => a.node.line - b.node.line));
    // One item of a plain checklist may happen to start with a number, as "3.5 mm jack" does.
    const [only] = found;
    const isAccident =
      all.length === 1 &&
      only?.form === 'number' &&
      this.#boxes.filter(({ depth }) => depth <= only.node.depth).length > 2;
    return isAccident ? [] : found;
  }
}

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

/** Headings that count up from 1 after one and the same word. */
function series(found: readonly Found[]): Found[] {
  const wordOf = ({ node }: Found): string => /\p{L}+/u.exec(node.text)?.[0].toLowerCase() ?? '';
  const first = found.find(({ id }) => id === '1');
  const same = found.filter((one) => first && wordOf(one) === wordOf(first));
  return same.length > 1 ? leaves(same) : [];
}

export type Finding = { tier: Tier | undefined; found: Found[]; isCheck: (node: Node) => boolean };

export function findTasks(nodes: readonly Node[]): Finding {
  const finder = new Finder(nodes);
  const isCheck = (node: Node): boolean => finder.isCheck(node);
  for (const [tier, find] of finder.tiers()) {
    const found = find();
    if (found.length > 0) return { tier, found, isCheck };
  }
  return { tier: undefined, found: [], isCheck };
}
