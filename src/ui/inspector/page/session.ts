import { createContext, type InputHTMLAttributes } from 'preact';
import { useContext, useState } from 'preact/hooks';
import type { RunOverview } from '../../../engine/queries/overview.ts';
import type { Action } from '../actions.ts';
import { send } from './api.ts';

const MAX_CHARS = 10_000;

/** The run that is shown. It cannot be steered in the past, or once it is archived. */
type Session = {
  run: RunOverview;
  /** Names the run and the step to the server. */
  scope: { run: string | undefined; at: number | undefined };
  canSteer: boolean;
  tell: (message: string) => void;
};

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error('No run is shown');
  return session;
}

type Unaddressed<Each> = Each extends unknown ? Omit<Each, 'runId'> : never;

type Sender = {
  isBusy: boolean;
  text: string;
  input: InputHTMLAttributes<HTMLInputElement>;
  post: (action: Unaddressed<Action>) => void;
};

/** What has been typed stays while something else is looked at. */
const drafts = new Map<string, string>();

/** Sends one action at a time for the form `name`, and holds what is typed into it. */
export function useSender(name: string): Sender {
  const { run, tell } = useSession();
  const id = `${run.runId} ${name}`;
  const [[isBusy, setBusy], [text, setText]] = [useState(false), useState(drafts.get(id) ?? '')];
  const type = (typed: string): void => {
    drafts.set(id, typed);
    setText(typed);
  };
  const post: Sender['post'] = (action) => {
    if (isBusy) return;
    setBusy(true);
    send({ ...action, runId: run.runId })
      .then(({ message }) => {
        type('');
        tell(message);
      })
      .catch(({ message }: Error) => tell(message))
      .finally(() => setBusy(false));
  };
  return {
    isBusy,
    text: text.trim(),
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
