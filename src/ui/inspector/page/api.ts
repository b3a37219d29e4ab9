import { useEffect, useRef, useState } from 'preact/hooks';
import type { Action, Receipt } from '../actions.ts';
import type { Update } from '../server.ts';

const POLL_MS = 250;
const UNREACHABLE =
  'The inspector has stopped, so this is how things last stood. "agentic-flow inspect" gives a new URL.';

type Fields = Record<string, string | number | undefined>;

export const queryOf = (fields: Fields): string =>
  String(
    new URLSearchParams(Object.entries(fields).flatMap(([name, value]) => (value ? [[name, String(value)]] : []))),
  );

async function call<Result>(path: string, init?: RequestInit): Promise<Result> {
  const response = await fetch(`api/${path}`, init).catch(() => undefined);
  const body = await response?.json().catch(() => undefined);
  if (response?.ok && body) return body;
  throw new Error(body?.message ?? UNREACHABLE);
}

export const send = (action: Action): Promise<Receipt> =>
  call('action', { method: 'POST', body: JSON.stringify(action) });

export const load = <Value>(route: string, fields: Fields): Promise<Value> => call(`${route}?${queryOf(fields)}`);

type Loaded<Value> = { value?: Value; problem?: string };

/** Loads a route, and again whenever `revision` changes. The old value stays until the new one is there. */
export function useLoaded<Value>(route: string, fields: Fields = {}, revision?: unknown): Loaded<Value> {
  const [loaded, setLoaded] = useState<Loaded<Value>>({});
  const order = useRef({ asked: 0, shown: 0 }).current;
  useEffect(() => {
    const turn = ++order.asked;
    const show = (next: Loaded<Value>): void => {
      if (turn < order.shown) return;
      order.shown = turn;
      setLoaded((old) => ({ value: old.value, ...next }));
    };
    load<Value>(route, fields).then(
      (value) => show({ value }),
      ({ message }: Error) => show({ problem: message }),
    );
  }, [route, queryOf(fields), revision]);
  return loaded;
}

/** Follows the project. One request is under way at a time, however fast the fields change. */
export function useOverview(fields: Fields): Loaded<Update['overview']> {
  const [loaded, setLoaded] = useState<Loaded<Update['overview']>>({});
  const wanted = useRef({ fields, wake: () => {} }).current;
  useEffect(() => {
    wanted.fields = fields;
    wanted.wake();
  }, [queryOf(fields)]);
  useEffect(() => {
    void (async () => {
      for (let shown: { asked?: Fields; version?: string } = {}; ; ) {
        const asked = wanted.fields;
        try {
          const since = asked === shown.asked ? shown.version : undefined;
          const { version, overview } = await load<Update>('overview', { ...asked, since });
          shown = { asked, version };
          if (overview) setLoaded({ value: overview });
        } catch (error) {
          shown = {};
          setLoaded(({ value }) => ({ value, problem: error instanceof Error ? error.message : UNREACHABLE }));
        }
        if (asked === wanted.fields)
          await new Promise<void>((resolve) => {
            wanted.wake = resolve;
            setTimeout(resolve, POLL_MS);
          });
      }
    })();
  }, []);
  return loaded;
}
