// The run's summary, in its order: what needs a person, what to read closely, the tasks, the cost and the code.
import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { duration, evidenceTotals, usageLine } from '../../../core/text/wording.ts';
import type { ActionItem } from '../../../engine/queries/summary/action-items.ts';
import type { Caution } from '../../../engine/queries/summary/cautions.ts';
import type { TaskProgress } from '../../../engine/queries/summary/summary.ts';
import { CAUTIONS, capitalised, tallyOf, whereabouts } from '../../../engine/queries/summary/words.ts';
import { load, useLoaded } from './api.ts';
import { Acceptance, Decisions } from './decisions.tsx';
import { Diff } from './diff.tsx';
import { linkTo, linkToTask, useKept, useKeptScroll } from './place.ts';
import { Prose } from './prose.tsx';
import { useSession } from './session.ts';
import { Steering } from './steering.tsx';
import { slug } from './words.ts';

/** The first few items, and a button for more. */
function Some<Item>({
  name,
  items,
  step,
  show,
}: {
  name: string;
  items: readonly Item[];
  step: number;
  show: (item: Item) => JSX.Element;
}): JSX.Element {
  const [shown, setShown] = useKept(`${useSession().run.runId} ${name}`, step);
  return (
    <>
      {items.slice(0, shown).map(show)}
      {items.length > shown && (
        <button type="button" class="more" onClick={() => setShown(shown + 100)}>
          {`Show more (${items.length - shown})`}
        </button>
      )}
    </>
  );
}

const Section = ({ title, children }: { title: string; children: ComponentChildren }): JSX.Element => (
  <section aria-label={title}>
    <h3>{title}</h3>
    {children}
  </section>
);

function NeedCard({ heading, text, diff, commands, tasks: numbers }: ActionItem): JSX.Element {
  const tasks = useSession().run.tasks.filter(({ number }) => numbers.includes(number));
  const lines = <pre class="commands">{commands.map(({ command, does }) => `${command}  # ${does}`).join('\n')}</pre>;
  const decide = (task: TaskProgress): JSX.Element => (
    <div key={task.key} class="choices">
      <a href={linkToTask(task.number)}>
        <Prose text={`Open task ${task.number}${tasks.length > 1 ? `: ${task.title}` : ''}`} />
      </a>
      <Decisions task={task} />
    </div>
  );
  return (
    <div class={`need ${tasks[0]?.status === 'failed' ? 'failed' : 'waiting'}`}>
      <h4>
        <Prose text={heading} />
      </h4>
      {text && (
        <p class="said-text">
          <Prose text={text} />
        </p>
      )}
      {diff && <Diff text={diff} />}
      <Some name={heading} items={tasks} step={5} show={decide} />
      {commands.length === 0 ? null : tasks.length === 0 ? (
        lines
      ) : (
        <details>
          <summary class="facts">The same as commands</summary>
          {lines}
        </details>
      )}
    </div>
  );
}

const cautionRow = ({ kind, tasks, text }: Caution): JSX.Element => (
  <div key={kind + text} class="caution">
    <span class={`pill ${kind === 'caveat' ? '' : 'waiting'}`}>{CAUTIONS[kind]}</span>
    <p class="said-text">
      <Prose text={text} />{' '}
      {tasks.slice(0, 20).map((number) => (
        <a key={number} href={linkToTask(number)}>{`task ${number}`}</a>
      ))}
      {tasks.length > 20 && <span class="facts">{`and ${tasks.length - 20} more`}</span>}
    </p>
  </div>
);

const taskRow = ({
  key,
  number,
  title,
  shownStatus: status,
  sentence,
  answer,
  size,
  commit,
  proof,
}: TaskProgress): JSX.Element => (
  <div key={key} class="result">
    <a href={linkToTask(number)}>
      <Prose text={`${number}. ${title}`} />
    </a>
    <span class={`pill ${slug(status)}`}>{status}</span>
    <p>{sentence.toLowerCase() === status ? '' : <Prose text={sentence} />}</p>
    {answer.length > sentence.length && (
      <details>
        <summary class="facts">The whole answer</summary>
        <pre>{answer}</pre>
      </details>
    )}
    <p class="facts">{[size, commit, proof && `evidence: ${proof}`].filter(Boolean).join(' · ')}</p>
  </div>
);

type Texts = { markdown: string; notes: string };

/** A report takes long to write for a large run, so it follows each step only while it is open. */
function Report(): JSX.Element {
  const { run, scope, tell } = useSession();
  const [isOpen, setOpen] = useState(false);
  const revision = `${run.state} ${isOpen ? run.steps : tallyOf(run.tasks)}`;
  const { value, problem } = useLoaded<Texts>('report', { run: scope.run }, revision);
  const copy = (): Promise<void> => {
    // A browser may refuse a write that begins later than the click, so it is given a promise.
    const text = load<Texts>('report', { run: scope.run }).then(
      ({ markdown }) => new Blob([markdown], { type: 'text/plain' }),
    );
    return navigator.clipboard.write([new ClipboardItem({ 'text/plain': text })]).then(
      () => tell('The report is copied.'),
      () => tell('', 'The report could not be copied. Select the text below instead.'),
    );
  };
  return (
    <>
      <button type="button" onClick={copy}>
        Copy the report
      </button>
      <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>The report, for a pull request</summary>
        <pre>{problem ?? value?.markdown}</pre>
      </details>
      {value?.notes && (
        <details>
          <summary>Notes for later tasks</summary>
          <pre>{value.notes}</pre>
        </details>
      )}
    </>
  );
}

export function Summary(): JSX.Element {
  const { run, canSteer } = useSession();
  const { needs, cautions, tasks, usage, workedMs, isPast } = run;
  const underWay = tasks.filter(({ status }) => status === 'in progress');
  const ended = tasks.filter(({ status }) => status !== 'pending' && status !== 'in progress');
  const pending = tasks.length - underWay.length - ended.length;
  const totals = [
    evidenceTotals(tasks) && `Evidence: ${evidenceTotals(tasks)}.`,
    pending > 0 && `${pending} not started.`,
  ];
  return (
    <article class="record summary" {...useKeptScroll(`${run.runId} summary`)}>
      <h2>{tallyOf(tasks)}</h2>
      {needs.length > 0 && (
        <Section title={run.isArchived ? 'Left open' : 'Needs you'}>
          <Some
            name="needs"
            items={needs}
            step={10}
            show={(need) => <NeedCard key={need.heading + need.text} {...need} />}
          />
          <Acceptance />
        </Section>
      )}
      {underWay.length > 0 && (
        <Section title={underWay[0]?.shownStatus === 'stopped' ? 'Stopped' : 'Running'}>
          {underWay.map(taskRow)}
        </Section>
      )}
      {cautions.length > 0 && (
        <Section title="Read closely">
          <Some name="cautions" items={cautions} step={12} show={cautionRow} />
        </Section>
      )}
      {underWay.length < tasks.length && (
        <Section title="Tasks">
          <Some name="tasks" items={ended} step={25} show={taskRow} />
          <p class="facts">{totals.filter(Boolean).join(' ')}</p>
        </Section>
      )}
      <Section title="Cost and code">
        <p>{`${capitalised(usageLine(usage, run))}, in ${duration(workedMs)}.`}</p>
        <p>
          {`The code is ${whereabouts(run)}. `}
          <a href={linkTo({ view: 'changes' })}>Read the changes</a>
        </p>
        {!isPast && <Report />}
      </Section>
      {canSteer && (
        <Section title="Tell the run">
          <Steering />
        </Section>
      )}
    </article>
  );
}
