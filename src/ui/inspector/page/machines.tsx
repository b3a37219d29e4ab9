import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Presence } from '../../../engine/queries/history.ts';
import type { TaskRow } from '../../../engine/queries/overview.ts';
import type { Drawing } from '../server.ts';
import { Chart } from './chart.tsx';

type Props = {
  drawings: readonly Drawing[];
  present: readonly Presence[];
  tasks: readonly TaskRow[];
  chosen: number | undefined;
};

export function Machines({ drawings, present, tasks, chosen }: Props): JSX.Element {
  const [[picked, setPicked], [size, setSize]] = [useState<string>(), useState<'fit' | 'readable'>('readable')];
  const taskOf = (presence: Presence | undefined): TaskRow | undefined => {
    const key = Number(/task\.(\d+)/.exec(presence?.actor ?? '')?.[1]);
    return tasks.find((task) => task.key === key);
  };
  const presenceOf = (machine: string): Presence | undefined => {
    const all = present.filter((one) => one.machine === machine);
    return all.find((one) => chosen && taskOf(one)?.number === chosen) ?? all.find(({ isOver }) => !isOver) ?? all[0];
  };
  const name = picked ?? ['attempt', 'task'].find(presenceOf) ?? present[0]?.machine ?? 'run';
  const [main, presence] = [drawings.find(({ machine }) => machine === name), presenceOf(name)];
  const task = taskOf(presence);

  return (
    <div class="machines">
      <section class="stage" aria-label={`The ${name} machine`}>
        <div class="caption">
          <h2>{name}</h2>
          <p>{task ? `Task ${task.number}: ${task.title}` : main?.description}</p>
          <button
            type="button"
            aria-pressed={size === 'fit'}
            onClick={() => setSize(size === 'fit' ? 'readable' : 'fit')}
          >
            Fit
          </button>
        </div>
        {main && <Chart svg={main.svg} presence={presence} size={size} />}
      </section>
      <nav class="cards" aria-label="Machines">
        {drawings.map(({ machine, svg }) => {
          const own = presenceOf(machine);
          return (
            <button
              key={machine}
              type="button"
              class={`card ${own && !own.isOver ? 'alive' : ''}`}
              data-machine={machine}
              aria-label={own ? `${machine}: ${own.state}` : machine}
              aria-pressed={machine === name}
              onClick={() => setPicked(machine)}
            >
              <span class="heading">
                <b>{machine}</b> <span class="now">{own?.state.split('.').at(-1)}</span>
              </span>
              {['run', 'attempt', 'sub-agent'].includes(machine) && <Chart svg={svg} presence={own} size="fit" />}
            </button>
          );
        })}
      </nav>
    </div>
  );
}
