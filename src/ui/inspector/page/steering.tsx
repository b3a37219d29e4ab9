import type { JSX } from 'preact';
import { submitting, useSender, useSession } from './session.ts';

/** What can be said to the run as a whole. */
export function Steering(): JSX.Element {
  const { state, notes } = useSession().run;
  const isOver = state === 'completed';
  const { isBusy, text, input, type, post } = useSender('words');
  const tell = (kind: 'note' | 'followUp'): void => void post({ kind, words: text });
  // Its words go back into the box, to be corrected.
  const withdraw = async (words: string): Promise<void> => {
    if (await post({ kind: 'withdrawNote', words })) type(text || words);
  };
  return (
    <>
      <form class="controls" aria-label="Steer the run" onSubmit={submitting(() => tell(isOver ? 'followUp' : 'note'))}>
        <span class="field">
          <input
            {...input}
            aria-label="Words for the run"
            placeholder={isOver ? 'One more task' : 'A note for the next attempt, or one more task'}
          />
          <button type="submit" aria-disabled={isBusy}>
            {isOver ? 'Add task' : 'Leave note'}
          </button>
        </span>
        {!isOver && (
          <button type="button" aria-disabled={isBusy} onClick={() => tell('followUp')}>
            Add task
          </button>
        )}
      </form>
      {[...new Set(notes)].map((words) => (
        <p key={words} class="note">
          <span class="said-text">{words}</span>
          <button
            type="button"
            aria-disabled={isBusy}
            aria-label={`Withdraw the note: ${words}`}
            onClick={() => withdraw(words)}
          >
            Withdraw
          </button>
        </p>
      ))}
    </>
  );
}
