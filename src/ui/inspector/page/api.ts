import { useEffect, useRef, useState } from 'preact/hooks';
import type { Overview } from '../../../engine/queries/overview.ts';
import type { ControlRequest, Receipt, Update } from '../server.ts';

const POLL_MS = 250;
const UNREACHABLE =
  'The inspector has stopped, so this is how things last stood. "agentic-flow inspect" gives a new URL.';

async function call<Result>(path: string, init?: RequestInit): Promise<Result> {
  const response = await fetch(`api/${path}`, init).catch(() => undefined);
  const body = await response?.json().catch(() => undefined);
  if (response?.ok && body) return body;
  throw new Error(body?.message ?? UNREACHABLE);
}

export const send = (word: ControlRequest): Promise<Receipt> =>
  call('word', { method: 'POST', body: JSON.stringify(word) });

type Loaded<Value> = { value?: Value; problem?: string };

/** Loads `path`, and again whenever `revision` changes. The old value stays until the new one is there. */
export function useLoaded<Value>(path: string, revision?: unknown): Loaded<Value> {
  const [loaded, setLoaded] = useState<Loaded<Value>>({});
  const order = useRef({ asked: 0, shown: 0 }).current;
  useEffect(() => {
    const turn = ++order.asked;
    const show = (next: Loaded<Value>): void => {
      if (turn < order.shown) return;
      order.shown = turn;
      setLoaded((old) => ({ value: old.value, ...next }));
    };
    call<Value>(path).then(
      (value) => show({ value }),
      ({ message }: Error) => show({ problem: message }),
    );
  }, [path, revision]);
  return loaded;
}

/** Follows the project, as it is or as it was at the step `at`. One request is under way at a time, however fast `at` moves. */
export function useOverview(at: number | undefined): Loaded<Overview> {
  const [loaded, setLoaded] = useState<Loaded<Overview>>({});
  const wanted = useRef({ at, wake: () => {} }).current;
  useEffect(() => {
    wanted.at = at;
    wanted.wake();
  }, [at]);
  useEffect(() => {
    void (async () => {
      for (let shown: { at?: number; version?: string } = {}; ; ) {
        const { at: step } = wanted;
        const query = new URLSearchParams({ at: String(step), since: (step === shown.at && shown.version) || '' });
        try {
          const { version, overview } = await call<Update>(`overview?${query}`);
          shown = { at: step, version };
          if (overview) setLoaded({ value: overview });
        } catch (error) {
          shown = {};
          setLoaded(({ value }) => ({ value, problem: error instanceof Error ? error.message : UNREACHABLE }));
        }
        if (step === wanted.at)
          await new Promise<void>((resolve) => {
            wanted.wake = resolve;
            setTimeout(resolve, POLL_MS);
          });
      }
    })();
  }, []);
  return loaded;
}
