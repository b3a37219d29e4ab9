import { createContext, type InputHTMLAttributes } from 'preact';
import { useContext, useLayoutEffect, useState } from 'preact/hooks';
import type { RunOverview } from '../../../engine/queries/overview.ts';
import type { Action, Receipt } from '../actions.ts';
import { send } from './api.ts';

const MAX_CHARS = 10_000;
/** An action's answer moves the buttons, so a press this soon after it was not meant for whichever is there by then. */
const SETTLING_MS = 1000;

/** The run that is shown. It cannot be steered in the past, or once it is archived. */
type Session = {
  run: RunOverview;
  /** Names the run and the step to the server. */
  scope: { run: string | undefined; at: number | undefined };
  canSteer: boolean;
  /** Says what has been done, and why anything has not. */
  tell: (message: string, refusal?: string) => void;
};

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error('No run is shown');
  return session;
}

type Unaddressed<Each> = Each extends unknown ? Omit<Each, 'runId'> : never;

export type Request = Unaddressed<Action>;

type Sender = {
  isBusy: boolean;
  text: string;
  input: InputHTMLAttributes<HTMLInputElement>;
  type: (text: string) => void;
  /** Gives nothing if it is refused, or is not sent as another is under way. */
  post: (action: Request) => Promise<Receipt | undefined>;
};

/** What has been typed stays while something else is looked at. */
const drafts = new Map<string, string>();

/** The page sends one action at a time, and every button shows that. */
const sending = { isBusy: false, isSettling: false, watchers: new Set<(isBusy: boolean) => void>() };

let settling: ReturnType<typeof setTimeout> | undefined;

function setBusy(isBusy: boolean, isSettling = false): void {
  Object.assign(sending, { isBusy, isSettling });
  clearTimeout(settling);
  for (const watcher of sending.watchers) watcher(isBusy);
}

// A key goes to the focus, which has not moved under it.
addEventListener('keydown', () => sending.isSettling && setBusy(false), { capture: true });

/** Sends the actions of the form `name`, and holds what is typed into it. */
export function useSender(name: string): Sender {
  const { run, tell } = useSession();
  const id = `${run.runId} ${name}`;
  const [[isBusy, watcher], [text, setText]] = [useState(sending.isBusy), useState(drafts.get(id) ?? '')];
  useLayoutEffect(() => {
    sending.watchers.add(watcher);
    watcher(sending.isBusy);
    return () => sending.watchers.delete(watcher);
  }, []);
  const type = (typed: string): void => {
    drafts.set(id, typed);
    setText(typed);
  };
  const post: Sender['post'] = async (action) => {
    if (sending.isBusy) return undefined;
    setBusy(true);
    const receipt = await send({ ...action, runId: run.runId }).catch(({ message }: Error) => void tell('', message));
    setBusy(true, true);
    settling = setTimeout(() => setBusy(false), SETTLING_MS);
    if (!receipt || receipt.question) return receipt;
    type('');
    tell(receipt.message, receipt.refusal);
    return receipt;
  };
  return {
    isBusy,
    text: text.trim(),
    type,
    post,
    input: { value: text, maxLength: MAX_CHARS, onInput: ({ currentTarget }) => type(currentTarget.value) },
  };
}

export const submitting =
  (work: () => void) =>
  (event: Event): void => {
    event.preventDefault();
    work();
  };
