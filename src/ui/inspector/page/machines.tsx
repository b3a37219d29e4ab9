import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Presence } from '../../../engine/queries/history.ts';
import type { TaskProgress } from '../../../engine/queries/summary/summary.ts';
import type { Drawing } from '../server.ts';
import { useLoaded } from './api.ts';
import { Chart } from './chart.tsx';

const OF_A_TASK = ['task', 'attempt', 'sub-agent', 'agent', 'gate', 'land'];
/** These are offered even while they are not at work. */
const ALWAYS = ['run', 'task', 'attempt'];

const KEY = {
  now: 'is here now',
  visited: 'has been here',
  effect: 'does something',
  choice: 'only decides',
  wait: 'waits for a person',
  final: 'an end',
};

type Props = {
  /** It has the machines of `task`, and of no other. */
  present: readonly Presence[];
  task: TaskProgress | undefined;
  /** The key of `task`, if a person has chosen it. */
  chosen: number | undefined;
  /** Set if no process is running the run's machines. */
  isStopped: boolean;
};

export function Machines({ present, task, chosen, isStopped }: Props): JSX.Element {
  const { value: drawings = [] } = useLoaded<Drawing[]>('charts');
  const [[picked, setPicked], [size, setSize]] = [useState<string>(), useState<'fit' | 'readable'>('readable')];
  const [showsAll, setShowsAll] = useState(false);
  const presenceOf = (machine: string): Presence | undefined => {
    const prefix = OF_A_TASK.includes(machine) && task ? `run/task.${task.key}/` : '';
    const all = present.filter((one) => one.machine === machine && `${one.actor}/`.startsWith(prefix));
    // What a pending task has done before a retry or a rewind is not where it stands.
    return all.find(({ isOver }) => !isOver) ?? (prefix && task?.status === 'pending' ? undefined : all.at(-1));
  };
  const isAlive = ({ actor, isOver }: Presence): boolean => !isOver && !(isStopped && /^run(\/|$)/.test(actor));
  useEffect(() => setPicked((old) => (old && OF_A_TASK.includes(old) && presenceOf(old) ? old : undefined)), [chosen]);
  const name =
    picked ?? ['attempt', 'task'].find(presenceOf) ?? (chosen === undefined ? (present[0]?.machine ?? 'run') : 'task');
  const [main, presence] = [drawings.find(({ machine }) => machine === name), presenceOf(name)];
  const offered = drawings
    .map(({ machine }) => machine)
    .filter((one) => showsAll || one === name || ALWAYS.includes(one) || presenceOf(one));

  const chips = (title: string, isOfTask: boolean): JSX.Element => (
    <span class="group">
      <span class="facts">{title}</span>
      {offered
        .filter((machine) => OF_A_TASK.includes(machine) === isOfTask)
        .map((machine) => {
          const own = presenceOf(machine);
          return (
            <button
              key={machine}
              type="button"
              class={own && isAlive(own) ? 'alive' : ''}
              data-machine={machine}
              data-states={own?.states.join(' ')}
              aria-pressed={machine === name}
              onClick={() => setPicked(machine)}
            >
              {machine}
            </button>
          );
        })}
    </span>
  );
  const owner = OF_A_TASK.includes(name) && task ? `Task ${task.number}'s ${name} machine` : `The ${name} machine`;
  return (
    <div class="machines">
      <nav class="chips" aria-label="Machines">
        {chips(task ? `Task ${task.number}` : 'A task', true)}
        {chips('The run', false)}
        <span class="group last">
          <button type="button" aria-pressed={showsAll} onClick={() => setShowsAll(!showsAll)}>
            All machines
          </button>
          <button
            type="button"
            aria-pressed={size === 'fit'}
            onClick={() => setSize(size === 'fit' ? 'readable' : 'fit')}
          >
            Fit
          </button>
        </span>
      </nav>
      <p class="caption">
        {presence ? (
          <>
            {`${owner} ${presence.isOver ? 'ended in' : isAlive(presence) ? 'is in' : 'stopped in'} `}
            <b>{presence.state}</b>
            {`. ${main?.states[presence.state] ?? ''}`}
          </>
        ) : (
          `${owner} has not started. ${main?.description ?? ''}`
        )}
      </p>
      {main && <Chart svg={main.svg} presence={presence} size={size} />}
      <p class="key">
        {Object.entries(KEY).map(([kind, meaning]) => (
          <span key={kind} data-kind={kind}>
            {meaning}
          </span>
        ))}
      </p>
    </div>
  );
}
