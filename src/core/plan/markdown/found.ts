// The parts of a document that a rule takes for tasks.
import type { Dialect, DraftTask, Mark } from '../plan.ts';
import { type Form, type Label, labelOf } from './labels.ts';
import { ancestorsOf, type Node } from './outline.ts';

/** `facts` and `mark` are set by a rule that knows better than the text below the node does. */
export type Found = Label & {
  node: Node;
  form?: Form;
  facts?: Partial<DraftTask>;
  mark?: Omit<Mark, 'tasks' | 'isDone'>;
};

/**
 * The reading that one rule proposes. `weight` is how surely such parts are tasks, before any evidence; a tool's own
 * format has none, as it needs none. `notes` are further sections that every task is to be shown.
 */
export type Finding = {
  name: string;
  what: string;
  found: Found[];
  weight?: number;
  dialect?: Dialect;
  notes?: Node[];
};

export const unlabelled = (node: Node): Found => ({ node, id: node.number, title: node.text, isOptional: false });

export function labelled(nodes: readonly Node[], ...forms: Form[]): Found[] {
  return nodes.flatMap((node) => {
    const form = forms.find((one) => labelOf(node.text, one));
    const label = form && labelOf(node.text, form);
    return label ? [{ ...label, node, form }] : [];
  });
}

export function shallowest(found: readonly Found[]): Found[] {
  const depth = found.reduce((least, { node }) => Math.min(least, node.depth), Number.POSITIVE_INFINITY);
  return found.filter(({ node }) => node.depth === depth);
}

/** Items inside a task are its steps. */
export function outermost(found: readonly Found[]): Found[] {
  const nodes = new Set(found.map(({ node }) => node));
  return found.filter(({ node }) => node.type === 'heading' || !ancestorsOf(node).some((above) => nodes.has(above)));
}

/**
 * Leaves out the groups: an item whose number another extends, whatever the indentation, and a heading that has such a
 * heading under it. A group is made the parent of its members.
 */
export function leaves(found: readonly Found[]): Found[] {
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

export const asTask = (node: Node): Found =>
  labelled([node], 'serial', 'task', 'step', 'number')[0] ?? unlabelled(node);

export const boxesUnder = ({ line, end }: Node, nodes: readonly Node[]): Node[] =>
  nodes.filter((node) => node.box && node.depth === 1 && node.text !== '' && node.line > line && node.line < end);
