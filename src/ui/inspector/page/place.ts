// What is on the screen is kept in the URL, so that a reload, a bookmark and the Back button all find it again.
import type { RefObject } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { queryOf } from './api.ts';

type Place = Partial<Record<'run' | 'view' | 'task', string>>;

const read = (): Place => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const linkTo = (change: Place): string => `#${queryOf({ ...read(), ...change })}`;

export const linkToTask = (number: number): string => linkTo({ view: 'task', task: String(number) });

export function go(change: Place): void {
  location.hash = linkTo(change);
}

export function usePlace(): Place {
  const [place, setPlace] = useState(read);
  useEffect(() => addEventListener('hashchange', () => setPlace(read())), []);
  return place;
}

const kept = new Map<string, number>();

/** Like `useState`, but the number is still there when a view is come back to. */
export function useKept(name: string, initial: number): [number, (value: number) => void] {
  const [value, setValue] = useState(kept.get(name) ?? initial);
  useLayoutEffect(() => void kept.set(name, value), [value]);
  return [value, setValue];
}

/** The attributes with which an element is scrolled to where it was left. */
export function useKeptScroll(name: string): { ref: RefObject<HTMLElement | null>; onScroll: () => void } {
  const ref = useRef<HTMLElement>(null);
  useLayoutEffect(() => void ref.current?.scrollTo({ top: kept.get(name) ?? 0 }), []);
  return { ref, onScroll: () => kept.set(name, ref.current?.scrollTop ?? 0) };
}
