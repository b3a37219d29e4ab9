import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { acceptanceOf, type Choice, choicesFor } from '../../../engine/queries/summary/choices.ts';
import type { TaskProgress } from '../../../engine/queries/summary/summary.ts';
import { Prose } from './prose.tsx';
import { submitting, useSender, useSession } from './session.ts';

type Question = { warning: string; label: string; proceed: () => void };

function Confirmation({
  question,
  isBusy,
  onClose,
}: {
  question: Question;
  isBusy: boolean;
  onClose: () => void;
}): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  const proceed = (): void => {
    if (isBusy) return;
    onClose();
    question.proceed();
  };
  return (
    <dialog ref={dialog} onClose={onClose} aria-label={question.label}>
      <form method="dialog">
        <h2>{question.label}?</h2>
        <p>{question.warning}</p>
        <div class="controls">
          <button type="submit">Cancel</button>
          <button type="button" class="danger" aria-disabled={isBusy} onClick={proceed}>
            {question.label}
          </button>
        </div>
      </form>
    </dialog>
  );
}

const seenOf = ({
  key,
  number,
  status,
  attempts,
}: TaskProgress): Pick<TaskProgress, 'key' | 'number' | 'status' | 'attempts'> => ({
  key,
  number,
  status,
  attempts,
});

/** All that can be decided about one task. Each button names it. `attempt` is one that is being read, and has a change to commit. */
export function Decisions({ task, attempt }: { task: TaskProgress; attempt?: number }): JSX.Element | null {
  const { canSteer } = useSession();
  const { isBusy, text, input, post } = useSender(`task ${task.key}`);
  const [question, setQuestion] = useState<Question>();
  if (!canSteer) return null;
  const { number, status } = task;
  const earlierChange = attempt ?? task.earlierChange;
  const choices = choicesFor({ ...task, earlierChange }, `task ${number}`);
  const withWords = choices.find(({ takes }) => takes);
  const isDue = ['failed', 'waiting', 'provisional'].includes(status);

  const choose = ({ kind, withChanges, isAlone, takes, dropsHint, label }: Choice): void => {
    const hint = dropsHint ? '' : ((takes || isAlone) && text) || undefined;
    const action = {
      kind,
      withChanges,
      isAlone,
      hint,
      attempt: (withChanges && earlierChange) || undefined,
      seen: seenOf(task),
    };
    const send = async (confirmed?: string): Promise<void> => {
      const warning = (await post({ ...action, confirmed }))?.question;
      if (warning) setQuestion({ warning, label, proceed: () => send(warning) });
    };
    send();
  };
  const words = withWords?.takes === 'answer' ? 'Your answer' : 'A hint';
  const needsWords = withWords?.takes === 'answer' || status === 'pending';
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
                required={needsWords}
                pattern={needsWords ? '.*\\S.*' : undefined}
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
      {question && <Confirmation question={question} isBusy={isBusy} onClose={() => setQuestion(undefined)} />}
    </div>
  );
}

/** One step for the tasks whose work only waits to be accepted. */
export function Acceptance(): JSX.Element | null {
  const { run, canSteer } = useSession();
  const { isBusy, post } = useSender('acceptance');
  const [ticked, setTicked] = useState<readonly number[]>([]);
  const due = new Set(run.needs.flatMap(({ tasks }) => tasks));
  const tasks = run.tasks.filter((task) => due.has(task.number) && acceptanceOf(task));
  if (!canSteer || tasks.length === 0) return null;
  const chosen = tasks.filter(({ key }) => ticked.includes(key));
  const accept = (): void => void (chosen.length > 0 && post({ kind: 'acceptAndResume', chosen: chosen.map(seenOf) }));
  return (
    <form class="acceptance" aria-label="Accept several tasks" onSubmit={submitting(accept)}>
      {tasks.map(({ key, number, title, status, earlierChange }) => (
        <label key={key}>
          <input
            type="checkbox"
            checked={ticked.includes(key)}
            onChange={() => setTicked(ticked.includes(key) ? ticked.filter((one) => one !== key) : [...ticked, key])}
          />
          <span>
            <Prose text={`${number}. ${title}`} />
          </span>
          {status !== 'provisional' && (
            <span class="facts">{`commits ${earlierChange ? `attempt ${earlierChange}, which` : 'a change that'} did not pass`}</span>
          )}
        </label>
      ))}
      <div class="controls">
        <button type="submit" aria-disabled={isBusy || chosen.length === 0}>
          {run.next ? 'Accept the chosen tasks and resume' : 'Accept the chosen tasks'}
        </button>
      </div>
    </form>
  );
}
