import { type JSX, render } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { TaskProgress } from '../../../engine/queries/summary/summary.ts';
import type { Receipt } from '../actions.ts';
import { useOverview } from './api.ts';
import { Banner } from './banner.tsx';
import { Changes } from './changes.tsx';
import { Header } from './header.tsx';
import { Machines } from './machines.tsx';
import { go, linkTo, usePlace } from './place.ts';
import { Plan } from './plan.tsx';
import { Prose } from './prose.tsx';
import { SessionContext } from './session.ts';
import { Summary } from './summary.tsx';
import { Task } from './task.tsx';
import { Timeline } from './timeline.tsx';

const RECEIPT_MS = 12_000;

const Welcome = (): JSX.Element => (
  <article class="record summary">
    <h2>No run has been started in this folder</h2>
    <p>Start one in a terminal, and this page will follow it.</p>
    <pre class="commands">
      {'agentic-flow plan "GOAL"           # Have a plan drafted, if you have none\n'}
      {'agentic-flow check plan.md         # See how it is read\n'}
      {'agentic-flow run plan.md --detach  # Run it in the background'}
    </pre>
  </article>
);

/** With no task chosen, the charts follow the run. */
const busiest = (tasks: readonly TaskProgress[]): TaskProgress | undefined =>
  tasks.find(({ status }) => status === 'in progress') ?? tasks.findLast(({ attempts }) => attempts > 0);

function Tabs({ tabs, view }: { tabs: Record<string, string | false | undefined>; view: string }): JSX.Element {
  return (
    <nav class="tabs" aria-label="Views">
      {Object.entries(tabs).map(
        ([name, label]) =>
          label && (
            <a
              key={name}
              data-view={name}
              href={linkTo({ view: name })}
              aria-current={name === view ? 'page' : undefined}
            >
              {label}
            </a>
          ),
      )}
    </nav>
  );
}

function Inspector(): JSX.Element {
  const place = usePlace();
  const [at, setAt] = useState<number>();
  const [charted, setCharted] = useState<number>();
  const [receipt, setReceipt] = useState<Receipt>({ message: '' });
  const { value: overview, problem } = useOverview({
    run: place.run,
    at,
    task: place.view === 'charts' ? charted : undefined,
  });
  const run = overview?.run;
  // With no word from the inspector, a run that was live may since have ended or died.
  const state = problem && run?.state === 'running' ? 'unknown' : run?.state;
  const task = run?.tasks.find(({ number }) => String(number) === place.task);
  const followed = task ?? busiest(run?.tasks ?? []);
  const tabs = {
    summary: 'Summary',
    plan: !!run && 'Tasks',
    changes: !!run && 'Changes',
    task: task && `Task ${task.number}`,
    charts: 'Charts',
  };
  const view = Object.entries(tabs).find(([name, label]) => label && name === place.view)?.[0] ?? 'summary';

  useEffect(() => {
    if (!run?.isPast) document.title = run ? `${state} · ${run.title}` : 'agentic-flow';
  }, [state, run?.title, run?.isPast]);
  useEffect(() => setAt(undefined), [run?.runId]);
  useEffect(() => setCharted(followed?.key), [followed?.key]);
  useEffect(() => {
    const timer = setTimeout(() => (receipt.message || receipt.refusal) && setReceipt({ message: '' }), RECEIPT_MS);
    return () => clearTimeout(timer);
  }, [receipt]);

  const tell = (message: string, refusal?: string): void => {
    setReceipt({ message, refusal });
    // The button that was pressed may be about to go, and the keyboard would be left nowhere.
    if ((message || refusal) && document.activeElement?.tagName !== 'INPUT')
      document.querySelector<HTMLElement>('.view')?.focus();
  };
  const session = run
    ? {
        run,
        scope: { run: place.run, at: run.isPast ? run.events.at(-1)?.seq : undefined },
        canSteer: !run.isPast && !run.isArchived,
        tell,
      }
    : undefined;
  const content = (): JSX.Element | null => {
    if (view === 'charts')
      return (
        <Machines
          present={overview?.present ?? []}
          task={followed}
          chosen={task?.key}
          isStopped={!!run && !run.isPast && state !== 'running'}
        />
      );
    if (!run) return overview ? <Welcome /> : null;
    if (view === 'changes') return <Changes key={run.runId} />;
    return view === 'task' && task ? (
      <Task key={`${run.runId} ${task.key}`} task={task} />
    ) : (
      <Summary key={run.runId} />
    );
  };
  const choose = (number: number): void => go({ task: String(number), view: view === 'charts' ? view : 'task' });

  return (
    <SessionContext.Provider value={session}>
      <Header run={run} state={state} />
      {problem && (
        <p class="banner halted" role="alert">
          {problem}
        </p>
      )}
      {run && <Banner />}
      <main data-view={view}>
        <Tabs tabs={tabs} view={view} />
        {run && <Plan tasks={run.tasks} chosen={task?.number} view={view} onChoose={choose} />}
        <div class="view" tabIndex={-1}>
          {content()}
        </div>
      </main>
      {run && <Timeline run={run} at={at} onScrub={setAt} />}
      <p class={`receipt ${receipt.refusal ? 'refused' : ''}`} aria-live={receipt.refusal ? 'assertive' : 'polite'}>
        {receipt.message && <Prose text={receipt.message} />}
        {receipt.refusal && (
          <>
            <strong>{receipt.message ? ' The rest was not done. ' : 'Not done. '}</strong>
            <Prose text={receipt.refusal} />
          </>
        )}
      </p>
    </SessionContext.Provider>
  );
}

render(<Inspector />, document.body);
