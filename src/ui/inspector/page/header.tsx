import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { duration } from '../../../core/text/wording.ts';
import type { RunOverview } from '../../../engine/queries/overview.ts';
import type { RunListing } from '../../../engine/queries/runs.ts';
import { tallyOf } from '../../../engine/queries/summary/words.ts';
import { useLoaded } from './api.ts';
import { go } from './place.ts';
import { Prose } from './prose.tsx';
import { costOf, tokensOf } from './words.ts';

const { dataset } = document.documentElement;
dataset.theme = localStorage.getItem('theme') ?? '';

function toggleTheme(): void {
  const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  dataset.theme = isDark ? 'light' : 'dark';
  localStorage.setItem('theme', dataset.theme);
}

function Figures({ tasks, usage, workedMs, unreportedReplies }: RunOverview): JSX.Element {
  const tokens = tokensOf(usage).replace(/ .*/, '');
  const figures = {
    Done: `${tasks.filter(({ status }) => status === 'completed').length} of ${tasks.length}`,
    Time: duration(workedMs),
    Tokens: unreportedReplies === 0 ? tokens : tokens === '0' ? 'unknown' : `${tokens} or more`,
    Cost: costOf(usage).replace('cost ', ''),
  };
  return (
    <dl class="figures">
      {Object.entries(figures).map(([name, figure]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{figure}</dd>
        </div>
      ))}
    </dl>
  );
}

/** "Current" is whichever run is, so that the page goes on to the next. */
function Runs({ shown }: { shown: RunOverview }): JSX.Element | null {
  const [looks, setLooks] = useState(0);
  const revision = `${shown.runId} ${shown.isPast || `${shown.state} ${tallyOf(shown.tasks)}`} ${looks}`;
  const { value: runs = [] } = useLoaded<RunListing[]>('runs', {}, revision);
  if (runs.length < 2) return null;
  return (
    <select
      aria-label="Run"
      value={shown.isArchived ? shown.runId : 'current'}
      onFocus={() => setLooks(looks + 1)}
      onChange={({ currentTarget }) => go({ run: currentTarget.value, task: '', view: '' })}
    >
      {runs.map(({ runId, isArchived, title, state, summary }) => (
        <option key={runId} value={isArchived ? runId : 'current'}>
          {[!isArchived && 'Current', title, state, summary, isArchived && runId].filter(Boolean).join(' · ')}
        </option>
      ))}
    </select>
  );
}

/** `state` is how the run stands, as far as the page knows. */
export function Header({
  run,
  state,
}: {
  run: RunOverview | null | undefined;
  state: string | undefined;
}): JSX.Element {
  return (
    <header>
      <img src="icon.svg" alt="" width="30" height="30" />
      <div class="title">
        <h1>
          <Prose text={run?.title ?? 'agentic-flow'} />
        </h1>
        {run && (
          <p>
            {run.pullRequest && (
              <>
                <a href={run.pullRequest.url} target="_blank" rel="noreferrer">
                  {`Pull request #${run.pullRequest.number}, ${run.pullRequest.state}`}
                </a>
                {' · '}
              </>
            )}
            {[run.plan, run.branch, run.model].filter(Boolean).join(' · ')}
          </p>
        )}
      </div>
      {run && (
        <span class={`pill ${run.isPast ? '' : state}`} role="status">
          {run.isPast ? 'looking back' : state}
        </span>
      )}
      <span class="gap" />
      {run && <Figures {...run} />}
      {run && <Runs shown={run} />}
      <button type="button" class="theme" onClick={toggleTheme} aria-label="Switch between light and dark">
        ◐
      </button>
    </header>
  );
}
