import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { TaskRow } from '../../../engine/queries/overview.ts';
import type { TaskRecord } from '../../../engine/queries/record.ts';
import { useLoaded } from './api.ts';
import { Attempt } from './attempt.tsx';
import { slug } from './words.ts';

type Props = { task: TaskRow; steps: number; untilMs: number | undefined; children: ComponentChildren };

export function Task({ task, steps, untilMs, children }: Props): JSX.Element {
  const [picked, setPicked] = useState<number>();
  const { value, problem } = useLoaded<TaskRecord>(
    `task?number=${task.number}&attempt=${picked}&until=${untilMs}`,
    steps,
  );
  return (
    <article class="record">
      <h2>
        {`Task ${task.number}: ${task.title}`} <span class={`pill ${slug(task.status)}`}>{task.status}</span>
      </h2>
      {[problem, task.note, value?.body, value?.hint && `Hint: ${value.hint}`].filter(Boolean).map((text) => (
        <p key={text} class="body">
          {text}
        </p>
      ))}
      {children}
      <div class="attempts">
        {value?.attempts.map(({ attempt, outcome, summary }) => (
          <button
            key={attempt}
            type="button"
            class={outcome ?? ''}
            title={summary}
            aria-pressed={attempt === value.shown?.attempt}
            onClick={() => setPicked(attempt)}
          >
            {`Attempt ${attempt}`}
          </button>
        ))}
      </div>
      {value?.shown && <Attempt attempt={value.shown} />}
    </article>
  );
}
