// What is on the screen is kept in the URL, so that a reload, a bookmark and the Back button all find it again.
import { useEffect, useState } from 'preact/hooks';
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
