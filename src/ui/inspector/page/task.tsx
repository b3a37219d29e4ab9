import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { TaskRecord } from '../../../engine/queries/record.ts';
import type { TaskProgress } from '../../../engine/queries/summary/summary.ts';
import { capitalised } from '../../../engine/queries/summary/words.ts';
import { useLoaded } from './api.ts';
import { Attempt } from './attempt.tsx';
import { Decisions } from './decisions.tsx';
import { Prose } from './prose.tsx';
import { useSession } from './session.ts';
import { clock, describe, slug } from './words.ts';

export function Task({ task }: { task: TaskProgress }): JSX.Element {
  const { run, scope } = useSession();
  const [picked, setPicked] = useState<number>();
  const { value, problem } = useLoaded<TaskRecord>(
    'task',
    { ...scope, number: task.number, attempt: picked },
    run.steps,
  );
  const shown = value?.shown?.attempt ?? value?.attempts.at(-1)?.attempt;
  const statusText = task.status === 'in progress' ? task.sentence : capitalised(task.note ?? '');
  return (
    <article class="record">
      <h2>
        <Prose text={`Task ${task.number}: ${task.title}`} />{' '}
        <span class={`pill ${slug(task.shownStatus)}`}>{task.shownStatus}</span>
      </h2>
      {[problem, value?.body, value?.hint && `Hint: ${value.hint}`].map(
        (text) =>
          text && (
            <p key={text} class="body">
              <Prose text={text} />
            </p>
          ),
      )}
      {statusText && (
        <p class="said-text">
          <Prose text={statusText} />
        </p>
      )}
      <Decisions
        task={task}
        attempt={picked && value?.shown?.purpose === 'task' && value.shown.files[0] ? value.shown.number : undefined}
      />
      <div class="attempts">
        {value?.attempts.map(({ attempt, label, outcome, summary }) => (
          <button
            key={attempt}
            type="button"
            class={outcome ?? slug(task.shownStatus)}
            title={summary}
            aria-pressed={attempt === shown}
            onClick={() => setPicked(attempt)}
          >
            {label}
          </button>
        ))}
      </div>
      {value?.shown && <Attempt attempt={value.shown} />}
      {value?.steps && (
        <ol class="steps" aria-label="Its steps so far">
          {value.steps.filter(describe).map((event) => (
            <li key={event.seq}>
              <span class="facts">{clock(event.atMs)}</span> {describe(event).replace(/^Task \d+: /, '')}
            </li>
          ))}
        </ol>
      )}
    </article>
  );
}
