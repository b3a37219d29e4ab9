import type { JSX } from 'preact';
import { duration } from '../../../core/text/wording.ts';
import type { RunOverview, TaskRow } from '../../../engine/queries/overview.ts';
import { costOf, tokensOf } from './words.ts';

const sum = (tasks: readonly TaskRow[], part: (task: TaskRow) => number): number =>
  tasks.reduce((total, task) => total + part(task), 0);

function toggleTheme(): void {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  dataset.theme = isDark ? 'light' : 'dark';
}

function Figures({ tasks }: RunOverview): JSX.Element {
  const spent = {
    inputTokens: sum(tasks, (task) => task.inputTokens),
    outputTokens: sum(tasks, (task) => task.outputTokens),
    costUsd: tasks.some(({ costUsd }) => costUsd === null) ? null : sum(tasks, (task) => task.costUsd ?? 0),
  };
  const figures = {
    Done: `${sum(tasks, ({ status }) => Number(status === 'completed' || status === 'skipped'))} of ${tasks.length}`,
    Attempts: sum(tasks, (task) => task.attempts),
    Time: duration(sum(tasks, (task) => task.durationMs)),
    Tokens: tokensOf(spent).replace(/ .*/, ''),
    Cost: costOf(spent).replace('cost ', ''),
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

export function Header({ run, isPast }: { run: RunOverview | null | undefined; isPast: boolean }): JSX.Element {
  return (
    <header>
      <img src="icon.svg" alt="" width="30" height="30" />
      <div class="title">
        <h1>{run ? run.title || run.plan : 'agentic-flow'}</h1>
        <p>
          {run
            ? [run.plan, run.branch, run.worktree, run.model].filter(Boolean).join(' · ')
            : 'No run has been started in this folder.'}
        </p>
      </div>
      {run && (
        <span class={`pill ${isPast ? '' : run.state}`} role="status">
          {isPast ? 'looking back' : run.state}
        </span>
      )}
      <span class="gap" />
      {run && <Figures {...run} />}
      <button type="button" onClick={toggleTheme} aria-label="Switch between light and dark">
        ◐
      </button>
    </header>
  );
}
