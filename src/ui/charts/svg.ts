// Describes a chart to Graphviz, which lays it out and draws it.
import { instance, type Viz } from '@viz-js/viz';
import { z } from 'zod';
import { type Arrow, arrowsOf, type ChartState, statesUnder } from '../../engine/queries/chart.ts';

const COLOURS = { ink: '#1c2230', faint: '#5f6878', line: '#9aa3b2', box: '#f7f8fa' };
/** Graphviz measures text as the first of these. The second is as wide, and is what Linux has. */
const FONTS = ['Verdana', 'DejaVu Sans', 'sans-serif'];
/** An arrow that would fall further than this, in points, or go as far across to an end, only names its target. */
const LONGEST_DROP = 255;

/** A box does something, an oval only decides, a yellow box waits for a person, and a double one is an end. */
const LOOKS = {
  effect: {},
  choice: { shape: 'ellipse', margin: '0,0.04' },
  wait: { fillcolor: '#fff6e0' },
  final: { peripheries: 2 },
  any: { style: 'rounded,filled,dashed' },
  group: { style: 'rounded,filled', fillcolor: '#eef2f8', labeljust: 'l', margin: 12 },
};

/** `html` is a label in Graphviz's own markup. */
type Attributes = Record<string, string | number | { html: string } | undefined>;

const quoted = JSON.stringify;
const escaped = (text: string): string => text.replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);

function listOf(attributes: Attributes): string {
  const pairs = Object.entries(attributes).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}=${typeof value === 'object' ? `<${value.html}>` : quoted(value)}`,
  );
  return `[${pairs.join(', ')}]`;
}

const stateNode = (path: string): string => quoted(`state ${path}`);
const startNode = (path: string): string => quoted(`start ${path}`);
const jumpNode = ({ from, to }: Arrow): string => quoted(`jump ${from.path} ${to}`);
const clusterOf = (path: string): string => `cluster ${path}`;

function kindOf({ path, states, tags, isFinal, invoke, transitions }: ChartState): keyof typeof LOOKS {
  if (path === '') return 'any';
  if (states.length > 0) return 'group';
  if (isFinal) return 'final';
  if (tags.includes('waitsForPerson')) return 'wait';
  return !invoke && transitions.some(({ event }) => event === 'always') ? 'choice' : 'effect';
}

function labelOf(state: ChartState): string {
  const { name, invoke } = state;
  if (kindOf(state) === 'any') return '<b>any state</b>';
  const heading = `<b>${escaped(name)}</b>`;
  if (!invoke) return heading;
  const effect = `<font point-size="11" color="${COLOURS.faint}">${escaped(invoke.src)}</font>`;
  return `${heading}${kindOf(state) === 'group' ? '  ' : '<br/>'}${effect}`;
}

/** A chart's parts. The `id` of each in the drawing is its place here. `jumps` are the arrows that only name their target. */
type ChartParts = { chart: ChartState; states: ChartState[]; arrows: Arrow[]; jumps: Arrow[] };

const stateAttributes = (state: ChartState, { states }: ChartParts): string =>
  listOf({ id: `state${states.indexOf(state)}`, label: { html: labelOf(state) }, ...LOOKS[kindOf(state)] });

function groupLines(group: ChartState, parts: ChartParts): string[] {
  const jump = {
    class: 'jump',
    shape: 'none',
    style: '',
    height: 0,
    margin: 0.03,
    fontsize: 11,
    fontcolor: COLOURS.faint,
  };
  const start = {
    class: 'start',
    shape: 'point',
    width: 0.12,
    height: 0.12,
    color: COLOURS.ink,
    fillcolor: COLOURS.ink,
  };
  const targetOf = ({ to }: Arrow): string => escaped(to.split('.').at(-1) ?? '');
  return [
    ...parts.jumps
      .filter(({ from }) => group.states.includes(from))
      .map((arrow) => `${jumpNode(arrow)} ${listOf({ ...jump, label: { html: `<b>→ ${targetOf(arrow)}</b>` } })}`),
    ...(group.isParallel ? [] : [`${startNode(group.path)} ${listOf(start)}`]),
    ...group.states.flatMap((state) =>
      state.states.length === 0
        ? `${stateNode(state.path)} ${stateAttributes(state, parts)}`
        : [
            `subgraph ${quoted(clusterOf(state.path))} { graph ${stateAttributes(state, parts)}`,
            ...groupLines(state, parts),
            '}',
          ],
    ),
  ];
}

/** Graphviz joins only nodes. An arrow of a compound state is drawn to one inside it, and cut off at its border. */
function edgeLines({ states, arrows, jumps }: ChartParts): string[] {
  const groups = states.filter((state) => state.states.length > 0);
  const isGroup = (path: string): boolean => path !== '' && groups.some((group) => group.path === path);
  const nodeOf = (path: string): string => (isGroup(path) ? startNode(path) : stateNode(path));
  const borderOf = (path: string, otherEnd: string): string | undefined =>
    isGroup(path) && !otherEnd.startsWith(`${path}.`) ? clusterOf(path) : undefined;
  const starts = groups.flatMap(({ path, initial }) =>
    initial ? `${startNode(path)} -> ${nodeOf(initial)} ${listOf({ weight: 8, lhead: borderOf(initial, path) })}` : [],
  );
  const edges = arrows.map((arrow, index) => {
    const { from, to, labels } = arrow;
    const [isJump, ltail] = [jumps.includes(arrow), borderOf(from.path, to)];
    const label = labels.map((words) => ` ${words}  `).join('\n') || undefined;
    const attributes = { id: `arrow${index}`, label, ltail, lhead: isJump ? undefined : borderOf(to, from.path) };
    return `${ltail ? stateNode(from.initial ?? '') : nodeOf(from.path)} -> ${isJump ? jumpNode(arrow) : nodeOf(to)} ${listOf(attributes)}`;
  });
  return [...starts, ...edges];
}

function dotOf(parts: ChartParts): string {
  const { chart, arrows } = parts;
  const common = { fontname: FONTS[0], fontsize: 13, fontcolor: COLOURS.ink, color: COLOURS.line };
  return [
    'digraph {',
    `graph ${listOf({ ...common, compound: 'true', newrank: 'true', nodesep: 0.22, ranksep: 0.16, pad: 0.2 })}`,
    `node ${listOf({ ...common, shape: 'box', style: 'rounded,filled', fillcolor: COLOURS.box, height: 0.42, margin: '0.12,0.08' })}`,
    `edge ${listOf({ ...common, fontsize: 11, fontcolor: COLOURS.faint, arrowsize: 0.7, penwidth: 1.2 })}`,
    ...groupLines(chart, parts),
    ...(arrows.some(({ from }) => from === chart) ? [`${stateNode('')} ${stateAttributes(chart, parts)}`] : []),
    ...edgeLines(parts),
    '}',
  ].join('\n');
}

const Layout = z.object({ edges: z.array(z.object({ id: z.string().optional(), pos: z.string() })) });

/** The arrows that would clutter the chart, as a trial layout shows. */
function jumpsIn(graphviz: Viz, parts: ChartParts): Arrow[] {
  const { chart, states, arrows } = parts;
  const { edges } = Layout.parse(graphviz.renderJSON(dotOf(parts)));
  const isLong = ({ from, to }: Arrow, index: number): boolean => {
    // A position starts with the arrow's tip, and then its tail.
    const { pos = '' } = edges.find(({ id }) => id === `arrow${index}`) ?? {};
    const [tipX = 0, tipY = 0, tailX = 0, tailY = 0] = pos.replace('e,', '').split(/[ ,]/).map(Number);
    const isToEnd = states.some(({ path, isFinal }) => path === to && isFinal);
    return from.states.length === 0 && Math.max(tailY - tipY, isToEnd ? Math.abs(tailX - tipX) : 0) > LONGEST_DROP;
  };
  // Where a compound state has an arrow, those of its own states to the same place would run beside it.
  const isEcho = ({ from, to }: Arrow): boolean =>
    arrows.some((outer) => outer.to === to && outer.from !== chart && outer.from.states.includes(from));
  return arrows.filter((arrow, index) => isLong(arrow, index) || isEcho(arrow));
}

/** The start of a part's element, with what the inspector finds it by. Graphviz has no way to write such attributes. */
function openingOf(part: ChartState | Arrow): string {
  if ('from' in part) return `<g class="arrow" data-from="${escaped(part.from.path)}" data-to="${escaped(part.to)}">`;
  const title = part.path === '' ? 'Whichever state the machine is in.' : part.description;
  return `<g class="state ${kindOf(part)}" data-state="${escaped(part.path)}"><title>${escaped(title)}</title>`;
}

let loading: Promise<Viz> | undefined;

export async function svgOf(chart: ChartState): Promise<string> {
  loading ??= instance();
  const graphviz = await loading;
  const parts = { chart, states: [chart, ...statesUnder(chart)], arrows: arrowsOf(chart), jumps: [] };
  const drawing = graphviz.renderString(dotOf({ ...parts, jumps: jumpsIn(graphviz, parts) }), { format: 'svg_inline' });
  // Its titles are the names of nodes, and its size is in points, which are larger than the pixels that text is sized for.
  return drawing
    .replace(/<!--.*?-->\n|<title>.*?<\/title>\n| font-family=".*?"/gs, '')
    .replace(/<g id="(state|arrow)(\d+)".*?>/g, (whole, kind: string, index: string) => {
      const part = (kind === 'state' ? parts.states : parts.arrows)[Number(index)];
      return part ? openingOf(part) : whole;
    })
    .replace(
      /<svg width="(\d+)pt" height="(\d+)pt"(.*?)>/s,
      (_, width, height, rest) =>
        `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}"${rest} font-family="${FONTS.join()}" role="img" aria-label="The ${escaped(chart.name)} machine"><desc>${escaped(chart.description)}</desc>`,
    )
    .trim();
}
