import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Presence } from '../../../engine/queries/history.ts';

const EDGE_PX = 40;

type Props = { svg: string; presence: Presence | undefined; size: 'fit' | 'readable' };

const isAt = (state: string | null | undefined, path: string | undefined): boolean =>
  Boolean(path) && `${state}.`.startsWith(`${path}.`);

function light(box: HTMLElement, presence: Presence | undefined): void {
  const { state, states = [], previous, visited = [] } = presence ?? {};
  for (const { classList, dataset } of box.querySelectorAll<SVGElement>('.state')) {
    classList.toggle(
      'active',
      states.some((one) => isAt(one, dataset.state)),
    );
    classList.toggle('visited', visited.includes(dataset.state ?? ''));
  }
  for (const { classList, dataset } of box.querySelectorAll<SVGElement>('.arrow')) {
    const isTaken = dataset.from === previous && isAt(state, dataset.to);
    classList.toggle('taken', isTaken);
    classList.toggle('open', !isTaken && states.includes(dataset.from ?? ''));
  }
}

function reveal(box: HTMLElement): void {
  const [frame, lit] = [box, box.querySelector('.state.active:not(.group)')].map((one) => one?.getBoundingClientRect());
  if (!frame || !lit) return;
  const offset = (start: number, end: number, from: number, to: number): number =>
    start < from + EDGE_PX || end > to - EDGE_PX ? (start + end - from - to) / 2 : 0;
  box.scrollBy(
    offset(lit.left, lit.right, frame.left, frame.right),
    offset(lit.top, lit.bottom, frame.top, frame.bottom),
  );
}

/** A machine's drawing, with its state lit. The drawing is made from the definition alone, and holds nobody's text. */
export function Chart({ svg, presence, size }: Props): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const drawing = new DOMParser().parseFromString(svg, 'image/svg+xml').documentElement;
    box.current?.replaceChildren(drawing);
    box.current?.style.setProperty('--width', `${drawing.getAttribute('width')}px`);
  }, [svg]);
  useLayoutEffect(() => {
    if (!box.current) return;
    light(box.current, presence);
    reveal(box.current);
  }, [svg, size, presence?.state, presence?.previous, presence?.actor]);
  return <div ref={box} class={`chart ${size}`} tabIndex={size === 'readable' ? 0 : undefined} />;
}
