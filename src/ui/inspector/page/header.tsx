import type { JSX } from 'preact';
import { duration } from '../../../core/text/wording.ts';
import type { RunOverview } from '../../../engine/queries/overview.ts';
import type { RunListing } from '../../../engine/queries/runs.ts';
import { useLoaded } from './api.ts';
import { go } from './place.ts';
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

function Runs({ shown }: { shown: string | undefined }): JSX.Element | null {
  const { value: runs = [] } = useLoaded<RunListing[]>('runs', {}, shown);
  if (runs.length < 2) return null;
  return (
    <select
      aria-label="Run"
      value={shown}
      onChange={({ currentTarget }) => go({ run: currentTarget.value, task: '', view: '' })}
    >
      {runs.map(({ runId, isArchived, plan }) => (
        <option key={runId} value={runId}>
          {`${isArchived ? runId : 'Current'} · ${plan}`}
        </option>
      ))}
    </select>
  );
}

export function Header({ run }: { run: RunOverview | null | undefined }): JSX.Element {
  return (
    <header>
      <img src="icon.svg" alt="" width="30" height="30" />
      <div class="title">
        <h1>{run?.title ?? 'agentic-flow'}</h1>
        {run && <p>{[run.plan, run.branch, run.model].filter(Boolean).join(' · ')}</p>}
      </div>
      {run && (
        <span class={`pill ${run.isPast ? '' : run.state}`} role="status">
          {run.isPast ? 'looking back' : run.state}
        </span>
      )}
      <span class="gap" />
      {run && <Figures {...run} />}
      <Runs shown={run?.runId} />
      <button type="button" class="theme" onClick={toggleTheme} aria-label="Switch between light and dark">
        ◐
      </button>
    </header>
  );
}
