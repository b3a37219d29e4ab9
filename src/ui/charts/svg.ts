import { type ChartState, statesUnder } from '../../engine/queries/chart.ts';
import { type Box, jumpText, layOut, type Point, type Route, TEXT } from './layout.ts';

const MARGIN = 16;
const LINE_HEIGHT = 13;
const COLOURS = {
  paper: '#ffffff',
  ink: '#1c2230',
  faint: '#5f6878',
  line: '#9aa3b2',
  box: '#f7f8fa',
  group: '#eef2f8',
  wait: '#fff6e0',
};
const SANS = "Inter, system-ui, -apple-system, 'Segoe UI', Helvetica, Arial, sans-serif";
const MONO = "ui-monospace, 'SF Mono', Menlo, Consolas, monospace";

type Attributes = Record<string, string | number | undefined>;

const escaped = (text: string): string => text.replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);
const rounded = (value: number): number => Math.round(value * 10) / 10;

// Colours are attributes and not styles, so that a page's own style sheet can override them under a strict policy.
function tag(name: string, attributes: Attributes, ...children: string[]): string {
  const pairs = Object.entries(attributes).flatMap(([key, value]) =>
    value === undefined ? [] : ` ${key}="${typeof value === 'number' ? rounded(value) : escaped(value)}"`,
  );
  return `<${name}${pairs.join('')}${children.length > 0 ? `>${children.join('')}</${name}>` : '/>'}`;
}

const text = (words: string, attributes: Attributes): string => tag('text', attributes, escaped(words));

function kindOf({
  path,
  states,
  tags,
  isFinal,
  invoke,
  transitions,
}: ChartState): 'any' | 'group' | 'final' | 'wait' | 'choice' | 'effect' {
  if (path === '') return 'any';
  if (states.length > 0) return 'group';
  if (isFinal) return 'final';
  if (tags.includes('waitsForPerson')) return 'wait';
  return !invoke && transitions.some(({ event }) => event === 'always') ? 'choice' : 'effect';
}

function stateSvg(state: ChartState, box: Box): string {
  const { path, name, description, invoke } = state;
  const kind = kindOf(state);
  const { x, y, width, height } = box;
  const radius = kind === 'choice' || kind === 'any' ? height / 2 : 8;
  const middle = { x: x + width / 2, 'text-anchor': 'middle' };
  const heading = { class: 'name', fill: COLOURS.ink, 'font-size': TEXT.name, 'font-weight': 600 };
  const detail = { class: 'detail', fill: COLOURS.faint, 'font-size': TEXT.detail, 'font-family': MONO };
  const fill = kind === 'group' || kind === 'wait' ? COLOURS[kind] : COLOURS.box;
  return tag(
    'g',
    { class: `state ${kind}`, 'data-state': path },
    tag('title', {}, escaped(path === '' ? 'Whichever state the machine is in.' : description)),
    tag('rect', {
      ...box,
      rx: radius,
      fill,
      stroke: COLOURS.line,
      'stroke-dasharray': kind === 'any' ? '3 3' : undefined,
    }),
    kind === 'final'
      ? tag('rect', {
          class: 'ring',
          x: x + 3,
          y: y + 3,
          width: width - 6,
          height: height - 6,
          rx: 5,
          fill: 'none',
          stroke: COLOURS.line,
        })
      : '',
    kind === 'group'
      ? text(invoke ? `${name} (${invoke.src})` : name, { ...heading, x: x + 12, y: y + 20 })
      : text(path === '' ? 'any state' : name, { ...heading, ...middle, y: y + (invoke ? 18 : 20) }),
    invoke && kind !== 'group' ? text(invoke.src, { ...detail, ...middle, y: y + 33 }) : '',
  );
}

const pairOf = ({ x, y }: Point): string => `${rounded(x)},${rounded(y)}`;

function routeSvg({ curve, tip, label, arrow }: Route): string {
  const [first = tip, ...rest] = curve;
  const base = curve.at(-1) ?? tip;
  const side = (sign: number): Point => ({
    x: base.x + sign * 0.45 * (tip.y - base.y),
    y: base.y - sign * 0.45 * (tip.x - base.x),
  });
  const labels = label && arrow ? arrow.labels : [];
  const top = (label?.y ?? 0) - ((labels.length - 1) * LINE_HEIGHT) / 2 + 4;
  return tag(
    'g',
    { class: 'arrow', 'data-from': arrow?.from.path, 'data-to': arrow?.to },
    tag('path', {
      d: `M${pairOf(first)}C${rest.map(pairOf).join(' ')}`,
      fill: 'none',
      stroke: COLOURS.line,
      'stroke-width': 1.2,
    }),
    tag('polygon', { points: [side(1), tip, side(-1)].map(pairOf).join(' '), fill: COLOURS.line }),
    ...labels.map((words, index) =>
      text(words, {
        x: label?.x,
        y: top + index * LINE_HEIGHT,
        'text-anchor': 'middle',
        'font-size': TEXT.label,
        fill: COLOURS.faint,
      }),
    ),
  );
}

/** A box with an effect under its name does something, a pill only decides, a yellow box waits for a person, and a double one is an end. */
export async function svgOf(chart: ChartState): Promise<string> {
  const { boxes, starts, jumps, routes, ...size } = await layOut(chart);
  const [width, height] = [Math.ceil(size.width + 2 * MARGIN), Math.ceil(size.height + 2 * MARGIN)];
  const draw = (states: ChartState[]): string[] =>
    states.flatMap((state) => {
      const box = boxes.get(state.path);
      return box ? [stateSvg(state, box)] : [];
    });
  const states = statesUnder(chart);
  const parts = [
    tag('desc', {}, escaped(chart.description)),
    tag('rect', { class: 'paper', x: -MARGIN, y: -MARGIN, width, height, fill: COLOURS.paper }),
    ...draw(states.filter((state) => state.states.length > 0)),
    ...routes.map(routeSvg),
    ...jumps.map(({ x, y, to }) =>
      text(jumpText(to), {
        class: 'jump',
        x,
        y: y + 4,
        'text-anchor': 'middle',
        'font-size': TEXT.label,
        'font-weight': 600,
        fill: COLOURS.faint,
      }),
    ),
    ...starts.map(({ x, y }) => tag('circle', { class: 'start', cx: x, cy: y, r: 4.5, fill: COLOURS.ink })),
    ...draw([chart, ...states.filter((state) => state.states.length === 0)]),
  ];
  const frame = {
    xmlns: 'http://www.w3.org/2000/svg',
    width,
    height,
    viewBox: `${-MARGIN} ${-MARGIN} ${width} ${height}`,
  };
  return tag(
    'svg',
    { ...frame, role: 'img', 'aria-label': `The ${chart.name} machine`, 'font-family': SANS },
    `\n${parts.join('\n')}\n`,
  );
}
