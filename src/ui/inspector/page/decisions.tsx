import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { type Choice, choicesFor } from '../../../engine/queries/summary/choices.ts';
import type { TaskProgress } from '../../../engine/queries/summary/summary.ts';
import { submitting, useSender, useSession } from './session.ts';

type Question = { warning: string; label: string; proceed: () => void };

function Confirmation({ question, onClose }: { question: Question; onClose: () => void }): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} onClose={onClose} aria-label={question.label}>
      <form method="dialog">
        <h2>{question.label}?</h2>
        <p>{question.warning}</p>
        <div class="controls">
          <button type="submit">Cancel</button>
          <button type="submit" class="danger" onClick={question.proceed}>
            {question.label}
          </button>
        </div>
      </form>
    </dialog>
  );
}

/** All that can be decided about one task. Each button names it. */
export function Decisions({ task }: { task: TaskProgress }): JSX.Element | null {
  const { canSteer } = useSession();
  const { isBusy, text, input, post } = useSender(`task ${task.key}`);
  const [question, setQuestion] = useState<Question>();
  if (!canSteer) return null;
  const { key, number, status, attempts } = task;
  const choices = choicesFor(task, `task ${number}`);
  const withWords = choices.find(({ takes }) => takes);
  const isDue = ['failed', 'waiting', 'provisional'].includes(status);

  const choose = ({ kind, withChanges, takes, label, loss }: Choice): void => {
    const hint = (takes && text) || undefined;
    const proceed = (): void => post({ kind, withChanges, hint, seen: { key, number, status, attempts } });
    const warning = loss ?? (takes && !hint ? `Task ${number} starts afresh, with no new hint.` : undefined);
    if (warning) setQuestion({ warning, label, proceed });
    else proceed();
  };
  const words = withWords?.takes === 'answer' ? 'Your answer' : 'A hint';
  return (
    <div>
      <form
        class="controls"
        aria-label={`Decide on task ${number}`}
        onSubmit={submitting(() => withWords && choose(withWords))}
      >
        {choices.map((choice, index) => {
          const look = { class: isDue && index === 0 ? 'primary' : '', 'aria-disabled': isBusy };
          return choice === withWords ? (
            <span key={choice.label} class="field">
              <input
                {...input}
                required={choice.takes === 'answer'}
                pattern={choice.takes === 'answer' ? '.*\\S.*' : undefined}
                aria-label={`${words} for task ${number}`}
                placeholder={`${words} for its next attempt`}
              />
              <button type="submit" {...look}>
                {choice.label}
              </button>
            </span>
          ) : (
            <button key={choice.label} type="button" {...look} onClick={() => choose(choice)}>
              {choice.label}
            </button>
          );
        })}
      </form>
      {question && <Confirmation question={question} onClose={() => setQuestion(undefined)} />}
    </div>
  );
}
