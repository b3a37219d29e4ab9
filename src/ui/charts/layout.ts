import { instance } from '@viz-js/viz';
import { z } from 'zod';
import { type Arrow, arrowsOf, type ChartState, statesUnder } from '../../engine/queries/chart.ts';

export type Point = { x: number; y: number };
export type Box = Point & { width: number; height: number };

/** `curve` is a chain of cubic Béziers, which `tip` ends. */
export type Route = { curve: Point[]; tip: Point; label: Point | undefined; arrow: Arrow | undefined };

type Placed = {
  width: number;
  height: number;
  /** By a state's path. The empty one stands for "any state". */
  boxes: Map<string, Box>;
  starts: Point[];
  /** Where an arrow ends in its target's name. */
  jumps: (Point & { to: string })[];
  routes: Route[];
};

export const TEXT = { name: 14, detail: 11, label: 11.5 };
const POINTS_PER_INCH = 72;
/** An arrow that would fall further than this, or go as far across to an end, only names its target. */
const LONGEST_DROP = 255;

const Laid = z.object({
  bb: z.string(),
  objects: z.array(
    z.object({
      name: z.string(),
      bb: z.string().optional(),
      pos: z.string().optional(),
      width: z.string().optional(),
      height: z.string().optional(),
    }),
  ),
  edges: z.array(z.object({ id: z.string(), pos: z.string(), lp: z.string().optional() })),
});

const quoted = JSON.stringify;
const startOf = (path: string): string => `start ${path}`;
const clusterOf = (path: string): string => `cluster ${path}`;

function nodeLine({ path, name, invoke }: ChartState): string {
  // Wide enough for the system fonts that may stand in for Helvetica.
  const width = Math.max(name.length * TEXT.name * 0.58, (invoke?.src.length ?? 0) * TEXT.detail * 0.62) + 22;
  return `${quoted(`state ${path}`)} [width=${width / POINTS_PER_INCH}, height=${(invoke ? 42 : 30) / POINTS_PER_INCH}]`;
}

const jumpOf = ({ from, to }: Arrow): string => `jump ${from.path} ${to}`;

export const jumpText = (to: string): string => `→ ${to.split('.').at(-1)}`;

function groupLines(group: ChartState, jumps: readonly Arrow[]): string[] {
  const own = jumps.filter(({ from }) => group.states.includes(from));
  return [
    ...own.map(
      (jump) =>
        `${quoted(jumpOf(jump))} [width=${(jumpText(jump.to).length * TEXT.label * 0.56 + 8) / POINTS_PER_INCH}, height=0.25]`,
    ),
    ...(group.isParallel ? [] : [`${quoted(startOf(group.path))} [shape=circle, width=0.13, height=0.13]`]),
    ...group.states.flatMap((state) =>
      state.states.length === 0
        ? [nodeLine(state)]
        : [
            `subgraph ${quoted(clusterOf(state.path))} { label=${quoted(`${state.name} ${state.invoke?.src ?? ''}`)}; labeljust=l; margin=12`,
            ...groupLines(state, jumps),
            '}',
          ],
    ),
  ];
}

function dotOf(chart: ChartState, arrows: readonly Arrow[], jumps: readonly Arrow[]): string {
  const groups = [chart, ...statesUnder(chart)].filter(({ states }) => states.length > 0);
  const isGroup = (path: string): boolean => path !== '' && groups.some((group) => group.path === path);
  const isWithin = (path: string, group: string): boolean => path.startsWith(`${group}.`);
  // Graphviz joins only nodes. An arrow of a compound state is drawn to one inside it, and cut off at its border.
  const firstIn = (group: ChartState): string => `state ${group.initial}`;
  const nodeOf = (path: string): string => (isGroup(path) ? startOf(path) : `state ${path}`);
  const edges = arrows.map((arrow, index) => {
    const { from, to, labels } = arrow;
    const isJump = jumps.includes(arrow);
    const isLeaving = isGroup(from.path) && !isWithin(to, from.path);
    const options = [
      `id=${index}`,
      labels.length > 0 && `label=${quoted(labels.map((label) => ` ${label}  `).join('\n'))}`,
      isLeaving && `ltail=${quoted(clusterOf(from.path))}`,
      !isJump && isGroup(to) && !isWithin(from.path, to) && `lhead=${quoted(clusterOf(to))}`,
    ];
    return `${quoted(isLeaving ? firstIn(from) : nodeOf(from.path))} -> ${quoted(isJump ? jumpOf(arrow) : nodeOf(to))} [${options.filter(Boolean)}]`;
  });
  return [
    'digraph {',
    `graph [compound=true, newrank=true, nodesep=0.22, ranksep=0.16, fontname=Helvetica, fontsize=${TEXT.name + 1}]`,
    'node [shape=box, fixedsize=true, label=""]',
    `edge [fontname=Helvetica, fontsize=${TEXT.label}, arrowsize=0.7]`,
    ...groupLines(chart, jumps),
    ...(arrows.some(({ from }) => from === chart) ? [nodeLine({ ...chart, name: 'any state' })] : []),
    ...groups
      .filter(({ isParallel }) => !isParallel)
      .map(
        ({ path, initial = '' }) =>
          `${quoted(startOf(path))} -> ${quoted(nodeOf(initial))} [id=start, weight=8${isGroup(initial) ? `, lhead=${quoted(clusterOf(initial))}` : ''}]`,
      ),
    ...edges,
    '}',
  ].join('\n');
}

let graphviz: ReturnType<typeof instance> | undefined;

async function place(chart: ChartState, arrows: readonly Arrow[], jumps: readonly Arrow[]): Promise<Placed> {
  graphviz ??= instance();
  const laid = Laid.parse(JSON.parse((await graphviz).renderString(dotOf(chart, arrows, jumps), { format: 'json0' })));
  const numbers = (text: string): number[] => text.replace(/^e,/, '').split(',').map(Number);
  const [, , width = 0, height = 0] = numbers(laid.bb);
  const pointOf = (text: string): Point => {
    const [x = 0, y = 0] = numbers(text);
    return { x, y: height - y };
  };
  const boxOf = ({ bb, pos = '', ...inches }: (typeof laid.objects)[number]): Box => {
    const [left = 0, bottom = 0, right = 0, top = 0] = numbers(bb ?? '');
    if (bb) return { x: left, y: height - top, width: right - left, height: top - bottom };
    const [{ x, y }, across, down] = [
      pointOf(pos),
      Number(inches.width) * POINTS_PER_INCH,
      Number(inches.height) * POINTS_PER_INCH,
    ];
    return { x: x - across / 2, y: y - down / 2, width: across, height: down };
  };
  const named = (start: RegExp): (typeof laid.objects)[number][] => laid.objects.filter(({ name }) => start.test(name));
  return {
    width,
    height,
    boxes: new Map(named(/^(state|cluster) /).map((one) => [one.name.replace(/^\w+ /, ''), boxOf(one)])),
    starts: named(/^start /).map(({ pos = '' }) => pointOf(pos)),
    jumps: named(/^jump /).map(({ name, pos = '' }) => ({ ...pointOf(pos), to: name.split(' ').at(-1) ?? '' })),
    routes: laid.edges.map(({ id, pos, lp }) => {
      const [tip = { x: 0, y: 0 }, ...curve] = pos.split(' ').map(pointOf);
      return { tip, curve, label: lp === undefined ? undefined : pointOf(lp), arrow: arrows[Number(id)] };
    }),
  };
}

/** Places a chart's states and arrows, with y growing downwards. */
export async function layOut(chart: ChartState): Promise<Placed> {
  const arrows = arrowsOf(chart);
  const { routes } = await place(chart, arrows, []);
  const ends = new Set(statesUnder(chart).flatMap(({ isFinal, path }) => (isFinal ? [path] : [])));
  const jumps = routes.flatMap(({ curve: [start], tip, arrow }) => {
    if (!arrow || !start || arrow.from.states.length > 0) return [];
    const isFar = tip.y - start.y > LONGEST_DROP || (ends.has(arrow.to) && Math.abs(tip.x - start.x) > LONGEST_DROP);
    return isFar ? [arrow] : [];
  });
  // Where a compound state has an arrow, those of its own states to the same place would run beside it.
  const echoes = arrows.filter(({ from, to }) =>
    arrows.some((outer) => outer.to === to && outer.from !== chart && outer.from.states.includes(from)),
  );
  return place(chart, arrows, [...new Set([...jumps, ...echoes])]);
}
