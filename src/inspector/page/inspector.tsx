import { type JSX, render } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Drawing } from '../server.ts';
import { useLoaded, useOverview } from './api.ts';
import { Banner, Decisions } from './controls.tsx';
import { Header } from './header.tsx';
import { Machines } from './machines.tsx';
import { Plan } from './plan.tsx';
import { Task } from './task.tsx';
import { Timeline } from './timeline.tsx';

const RECEIPT_MS = 12_000;

function Inspector(): JSX.Element {
  const [at, setAt] = useState<number>();
  const [chosen, setChosen] = useState<number>();
  const [view, setView] = useState<'machines' | 'task'>('machines');
  const [receipt, setReceipt] = useState('');
  const { value: overview, problem } = useOverview(at);
  const { value: drawings = [] } = useLoaded<Drawing[]>('charts');
  const run = overview?.run;
  const task = run?.tasks.find(({ number }) => number === chosen);

  useEffect(() => {
    document.title = run ? `${run.state} · ${run.title || run.plan}` : 'agentic-flow';
  }, [run?.state, run?.title]);
  useEffect(() => setAt(undefined), [run?.runId]);
  useEffect(() => {
    const timer = setTimeout(() => setReceipt(''), RECEIPT_MS);
    return () => clearTimeout(timer);
  }, [receipt]);
  const choose = (number: number): void => {
    setChosen(number);
    setView('task');
  };

  return (
    <>
      <Header run={run} isPast={at !== undefined} />
      {problem && (
        <p class="banner halted" role="alert">
          {problem}
        </p>
      )}
      {run && at === undefined && <Banner run={run} onReceipt={setReceipt} />}
      <main>
        {run && <Plan tasks={run.tasks} chosen={chosen} onChoose={choose} />}
        <div class="view">
          <div class="tabs">
            <button type="button" aria-pressed={view === 'machines' || !task} onClick={() => setView('machines')}>
              Machines
            </button>
            {task && (
              <button type="button" aria-pressed={view === 'task'} onClick={() => setView('task')}>
                {`Task ${task.number}`}
              </button>
            )}
          </div>
          {run && task && view === 'task' ? (
            <Task key={`${run.runId} ${task.key}`} task={task} steps={run.steps}>
              {at === undefined && (task.status !== 'failed' || run.state === 'running') && (
                <Decisions run={run} task={task} onReceipt={setReceipt} />
              )}
            </Task>
          ) : (
            <Machines drawings={drawings} present={overview?.present ?? []} tasks={run?.tasks ?? []} chosen={chosen} />
          )}
        </div>
      </main>
      {run && <Timeline run={run} at={at} onScrub={setAt} />}
      <p class="receipt" aria-live="polite">
        {receipt}
      </p>
    </>
  );
}

render(<Inspector />, document.body);
