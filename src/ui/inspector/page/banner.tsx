import type { JSX } from 'preact';
import type { OpenQuestion } from '../../../actors/stages/steering.ts';
import { tallyOf } from '../../../engine/queries/summary/words.ts';
import { submitting, useSender, useSession } from './session.ts';

const CHOICES: Partial<Record<OpenQuestion['kind'], string[]>> = {
  move: ['Go on', 'Undo that', 'Stop'],
  hint: ['Nothing'],
};

function Answers({ task }: { task: number }): JSX.Element {
  const { question } = useSession().run;
  const { isBusy, text, input, post } = useSender('answer');
  const say = (words: string): void => post({ kind: 'say', task, words });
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

function RunButton(): JSX.Element | null {
  const { state, isPausing, next, needs } = useSession().run;
  const { isBusy, post } = useSender('run');
  if (state === 'completed' || isPausing) return null;
  const kind = next ? 'resume' : 'pause';
  const isPrimary = next && needs.every(({ tasks }) => tasks.length === 0);
  return (
    <button type="button" class={isPrimary ? 'primary' : ''} aria-disabled={isBusy} onClick={() => post({ kind })}>
      {next ? 'Resume' : 'Pause'}
    </button>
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
  const flagged = run.next?.includes(' --') ? [`It goes on with: ${run.next}`] : [];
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
        <strong>{words[0]}.</strong> {words[1]}
      </p>
      {canSteer && (run.asksAbout === null ? <RunButton /> : <Answers task={run.asksAbout} />)}
      {run.said?.includes('\n') && <pre>{run.said.replace(/^`{3,}.*\n?/gm, '')}</pre>}
    </section>
  );
}
