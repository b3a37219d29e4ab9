import type { JSX } from 'preact';
import type { OpenQuestion } from '../../../actors/stages/steering.ts';
import { budgetFlagIn, tallyOf } from '../../../engine/queries/summary/words.ts';
import { Prose } from './prose.tsx';
import { submitting, useSender, useSession } from './session.ts';

const CHOICES: Partial<Record<OpenQuestion['kind'], string[]>> = {
  move: ['Go on', 'Undo that', 'Stop'],
  hint: ['Nothing'],
};

function Answers({ task }: { task: number }): JSX.Element {
  const { question } = useSession().run;
  const { isBusy, text, input, post } = useSender('answer');
  const say = (words: string): void => void post({ kind: 'say', task, words });
  return (
    <form class="controls" aria-label={`Answer about task ${task}`} onSubmit={submitting(() => text && say(text))}>
      {(CHOICES[question?.kind ?? 'move'] ?? ['Yes', 'No']).map((choice, index) => (
        <button
          key={choice}
          type="button"
          class={index === 0 ? 'primary' : ''}
          aria-disabled={isBusy}
          onClick={() => say(choice.toLowerCase())}
        >
          {choice}
        </button>
      ))}
      <span class="field">
        <input {...input} aria-label="Answer" placeholder="Or say it in your own words" />
        <button type="submit" aria-disabled={isBusy}>
          Say
        </button>
      </span>
    </form>
  );
}

const BUDGETS: Partial<Record<string, string>> = {
  '--budget-usd': 'A higher budget, in dollars',
  '--budget-tokens': 'A higher budget, in tokens',
  '--time-limit': 'A higher time limit, in seconds',
};

function RunButtons(): JSX.Element | null {
  const { state, isPausing, next, needs } = useSession().run;
  const { isBusy, text, input, post } = useSender('run');
  if (state === 'completed') return null;
  const budget = BUDGETS[budgetFlagIn(next) ?? ''];
  const button = (kind: 'pause' | 'cancelPause' | 'stop', label: string): JSX.Element => (
    <button key={kind} type="button" aria-disabled={isBusy} onClick={() => post({ kind })}>
      {label}
    </button>
  );
  if (!next)
    return (
      <div class="controls">
        {isPausing ? [button('cancelPause', 'Cancel the pause'), button('stop', 'Stop now')] : button('pause', 'Pause')}
      </div>
    );
  const resume = (
    <button
      type="submit"
      class={needs.every(({ tasks }) => tasks.length === 0) ? 'primary' : ''}
      aria-disabled={isBusy}
    >
      Resume
    </button>
  );
  return (
    <form
      class="controls"
      aria-label="Resume the run"
      onSubmit={submitting(() => post({ kind: 'resume', budget: text }))}
    >
      {budget ? (
        <span class="field">
          <input {...input} required aria-label={budget} placeholder={budget} />
          {resume}
        </span>
      ) : (
        resume
      )}
    </form>
  );
}

function wordsFor({ run, canSteer }: ReturnType<typeof useSession>): [heading: string, text: string] | undefined {
  const { isPast, state, heading, notices, tasks, needs, asksAbout, said, question } = run;
  if (isPast) return ['Looking back', `${tallyOf(tasks)} at this step. "Now" returns to the present.`];
  if (!canSteer) return ['This run is archived', 'It can be read, and no longer steered.'];
  if (asksAbout !== null && heading) return [heading, (said?.includes('\n') ? question?.text : said) ?? ''];
  if (state === 'completed') return undefined;
  const waiting = needs.flatMap((need) => need.tasks).length;
  const asks = waiting > 0 ? [`${waiting} ${waiting === 1 ? 'task needs' : 'tasks need'} you.`] : [];
  const flagged = budgetFlagIn(run.next)
    ? [run.reason?.message]
    : run.next?.includes(' --')
      ? [`It goes on with: ${run.next}`]
      : [];
  return [heading ?? 'The run is at work', [...asks, ...flagged, ...notices].join(' ')];
}

/** How the run stands, in words, with what can be done to it as a whole. */
export function Banner(): JSX.Element | null {
  const session = useSession();
  const { run, canSteer } = session;
  const words = wordsFor(session);
  if (!words) return null;
  return (
    <section class={`banner ${canSteer ? run.state : ''}`} aria-label="How the run stands">
      <p>
        <strong>{words[0]}.</strong> <Prose text={words[1]} />
      </p>
      {canSteer && (run.asksAbout === null ? <RunButtons /> : <Answers task={run.asksAbout} />)}
      {run.said?.includes('\n') && <pre>{run.said.replace(/^`{3,}.*\n?/gm, '')}</pre>}
    </section>
  );
}
