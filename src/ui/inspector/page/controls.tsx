import type { InputHTMLAttributes, JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { OpenQuestion } from '../../../actors/stages/steering.ts';
import type { RunOverview, TaskRow } from '../../../engine/queries/overview.ts';
import type { ControlRequest } from '../server.ts';
import { send } from './api.ts';

const MAX_CHARS = 10_000;

type Props = { run: RunOverview; onReceipt: (message: string) => void };

function useSender(onReceipt: Props['onReceipt']): {
  isBusy: boolean;
  text: string;
  input: InputHTMLAttributes<HTMLInputElement>;
  post: (word: ControlRequest) => void;
} {
  const [[isBusy, setBusy], [text, setText]] = [useState(false), useState('')];
  const post = (word: ControlRequest): void => {
    if (isBusy) return;
    setBusy(true);
    send(word)
      .then(({ message }) => {
        setText('');
        onReceipt(message);
      })
      .catch(({ message }: Error) => onReceipt(message))
      .finally(() => setBusy(false));
  };
  return {
    isBusy,
    text,
    post,
    input: { value: text, maxLength: MAX_CHARS, onInput: ({ currentTarget }) => setText(currentTarget.value) },
  };
}

const submitting =
  (work: () => void) =>
  (event: Event): void => {
    event.preventDefault();
    work();
  };

export function Decisions({ run: { runId }, task, onReceipt }: Props & { task: TaskRow }): JSX.Element | null {
  const { isBusy, text, input, post } = useSender(onReceipt);
  const word = { runId, task: task.number };
  if (task.status === 'completed') return null;
  return (
    <form
      class="controls"
      aria-label={`Decide on task ${task.number}`}
      onSubmit={submitting(() => post({ ...word, kind: 'retry', hint: text.trim() || undefined }))}
    >
      {task.status !== 'provisional' && (
        <>
          <input {...input} aria-label="Hint" placeholder="A hint for the next attempt" />
          <button type="submit" class="primary" aria-disabled={isBusy}>
            Retry
          </button>
          <button type="button" aria-disabled={isBusy} onClick={() => post({ ...word, kind: 'skip' })}>
            Skip
          </button>
        </>
      )}
      <button
        type="button"
        aria-disabled={isBusy}
        title="Your word that this task is done"
        onClick={() => post({ ...word, kind: 'accept' })}
      >
        Accept
      </button>
    </form>
  );
}

/** What can be said to the run as a whole. */
export function Steering({ run: { runId, state }, onReceipt }: Props): JSX.Element {
  const { isBusy, text, input, post } = useSender(onReceipt);
  const tell = (kind: 'note' | 'followUp' | 'pause'): void => post({ runId, kind, words: text });
  const isOver = state === 'completed';
  return (
    <form
      class="controls steering"
      aria-label="Steer the run"
      onSubmit={submitting(() => tell(isOver ? 'followUp' : 'note'))}
    >
      <input
        {...input}
        aria-label="Words for the run"
        placeholder={isOver ? 'One more task' : 'A note, or one more task'}
      />
      {!isOver && (
        <button type="submit" aria-disabled={isBusy} title="For the next attempt">
          Note
        </button>
      )}
      <button type="button" aria-disabled={isBusy} onClick={() => tell('followUp')}>
        Add task
      </button>
      {state === 'running' && (
        <button type="button" aria-disabled={isBusy} title="After the current task" onClick={() => tell('pause')}>
          Pause
        </button>
      )}
    </form>
  );
}

const CHOICES: Partial<Record<OpenQuestion['kind'], string[]>> = {
  move: ['Go on', 'Undo that', 'Stop'],
  hint: ['Nothing'],
};

function Answers({ run: { runId, question }, task, onReceipt }: Props & { task: number }): JSX.Element {
  const { isBusy, text, input, post } = useSender(onReceipt);
  const choices = CHOICES[question?.kind ?? 'move'] ?? ['Yes', 'No'];
  return (
    <form
      class="controls"
      aria-label="Answer the run"
      onSubmit={submitting(() => text.trim() && post({ runId, task, text }))}
    >
      {choices.map((choice, index) => (
        <button
          key={choice}
          type="button"
          class={index === 0 ? 'primary' : ''}
          aria-disabled={isBusy}
          onClick={() => post({ runId, task, text: choice.toLowerCase() })}
        >
          {choice}
        </button>
      ))}
      <input {...input} aria-label="Answer" placeholder="Or say it in your own words" />
      <button type="submit" aria-disabled={isBusy}>
        Say
      </button>
    </form>
  );
}

/** Why the run has stopped or waits, with what can be done about it. */
export function Banner(props: Props): JSX.Element | null {
  const { state, reason, tasks, asksAbout, question, said, waiting } = props.run;
  const failed = state === 'running' ? undefined : tasks.find(({ status }) => status === 'failed');
  const [heading, text] =
    asksAbout !== null
      ? [`Task ${asksAbout} waits for your word`, said?.includes('\n') ? question?.text : said]
      : state === 'interrupted'
        ? ['Interrupted', 'Its process is gone. "agentic-flow resume" goes on from the same step.']
        : [reason?.code ?? (waiting && `Waiting for the ${waiting.on}`), reason?.message ?? waiting?.message];
  if (!heading) return null;
  return (
    <section class={`banner ${state}`} aria-label="What the run needs">
      <p>
        <strong>{heading}</strong> {text}
      </p>
      {asksAbout !== null ? <Answers {...props} task={asksAbout} /> : failed && <Decisions {...props} task={failed} />}
      {said?.includes('\n') && <pre>{said.replace(/^`{3,}.*\n?/gm, '')}</pre>}
    </section>
  );
}
