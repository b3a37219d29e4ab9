import { type JSX, render } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Drawing } from '../server.ts';
import { useLoaded, useOverview } from './api.ts';
import { Banner, Decisions, Steering } from './controls.tsx';
import { Header } from './header.tsx';
import { Machines } from './machines.tsx';
import { Plan } from './plan.tsx';
import { Report } from './report.tsx';
import { Task } from './task.tsx';
import { Timeline } from './timeline.tsx';

const RECEIPT_MS = 12_000;

function Inspector(): JSX.Element {
  const [at, setAt] = useState<number>();
  const [chosen, setChosen] = useState<number>();
  const [view, setView] = useState<'machines' | 'task' | 'report'>('machines');
  const [receipt, setReceipt] = useState('');
  const { value: overview, problem } = useOverview(at);
  const { value: drawings = [] } = useLoaded<Drawing[]>('charts');
  const run = overview?.run;
  // The controls stay as they are, with what has been typed in them, while the past is looked at.
  const present = useRef(run);
  if (run?.events.at(-1)?.seq === run?.steps) present.current = run;
  const isPast = at !== undefined || run !== present.current;
  const task = run?.tasks.find(({ number }) => number === chosen);

  useEffect(() => {
    document.title = run ? `${run.state} · ${run.title || run.plan}` : 'agentic-flow';
  }, [run?.state, run?.title]);
  useEffect(() => setAt(undefined), [run?.runId]);
  useEffect(() => {
    const timer = setTimeout(() => setReceipt(''), RECEIPT_MS);
    return () => clearTimeout(timer);
  }, [receipt]);
  const receive = (message: string): void => {
    setReceipt(message);
    // The button that was pressed is about to go, and the keyboard would be left nowhere.
    if (message) document.querySelector<HTMLElement>('.plan')?.focus();
  };
  const choose = (number: number): void => {
    setChosen(number);
    setView('task');
  };

  return (
    <>
      <Header run={run} isPast={isPast} />
      {problem && (
        <p class="banner halted" role="alert">
          {problem}
        </p>
      )}
      {run && (
        <div hidden={isPast}>
          <Banner run={present.current ?? run} onReceipt={receive} />
        </div>
      )}
      <main>
        {run && <Plan tasks={run.tasks} chosen={chosen} onChoose={choose} />}
        <div class="view">
          <div class="tabs">
            <button
              type="button"
              aria-pressed={view === 'machines' || (view === 'task' && !task)}
              onClick={() => setView('machines')}
            >
              Machines
            </button>
            {run && (
              <button type="button" aria-pressed={view === 'report'} onClick={() => setView('report')}>
                Report
              </button>
            )}
            {task && (
              <button type="button" aria-pressed={view === 'task'} onClick={() => setView('task')}>
                {`Task ${task.number}`}
              </button>
            )}
            {run && <Steering run={run} onReceipt={setReceipt} />}
          </div>
          {run && view === 'report' ? (
            <Report revision={`${run.runId} ${run.state} ${run.marks.length}`} />
          ) : run && task && view === 'task' ? (
            <Task
              key={`${run.runId} ${task.key}`}
              task={task}
              steps={run.steps}
              untilMs={at && run.events.at(-1)?.atMs}
            >
              {(task.status !== 'failed' || run.state === 'running') && (
                <div hidden={isPast}>
                  <Decisions run={run} task={task} onReceipt={receive} />
                </div>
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
