import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { count, duration } from '../../../core/text/wording.ts';
import type { TaskProgress } from '../../../engine/queries/summary/summary.ts';
import { Prose } from './prose.tsx';
import { matcherOf } from './search.ts';
import { costOf, slug, tokensOf } from './words.ts';

const ROW_PX = 68;
/** Only the rows in and near view are in the page, so a long plan costs no more than a short one. */
const DRAWN_ROWS = 50;
const ROWS_ABOVE = 10;
const MARKS: Record<TaskProgress['shownStatus'], string> = {
  pending: '',
  'in progress': '',
  stopped: '■',
  completed: '✓',
  failed: '✕',
  skipped: '–',
  provisional: '✓',
  waiting: '?',
};

const FILTERS: Record<string, (task: TaskProgress) => boolean> = {
  All: () => true,
  'Needs you': ({ status }) => ['failed', 'waiting', 'provisional'].includes(status),
  Running: ({ shownStatus }) => shownStatus === 'in progress',
  Stopped: ({ shownStatus }) => shownStatus === 'stopped',
  Done: ({ status }) => status === 'completed',
  Unproven: ({ evidence }) => evidence === 'unproven',
  Retried: ({ attempts }) => attempts > 1,
  Skipped: ({ status }) => status === 'skipped',
  'Not started': ({ status }) => status === 'pending',
};

/** On a phone, the list is hidden unless the `view` is the plan. */
type Props = {
  tasks: readonly TaskProgress[];
  chosen: number | undefined;
  view: string;
  onChoose: (number: number) => void;
};

const factsOf = (task: TaskProgress): string =>
  [count(task.attempts, 'attempt'), duration(task.durationMs), tokensOf(task), task.costUsd !== null && costOf(task)]
    .filter(Boolean)
    .join(' · ');

function Rows({ tasks, chosen, view, onChoose }: Props): JSX.Element {
  const list = useRef<HTMLDivElement>(null);
  const [first, setFirst] = useState(0);
  const rowOf = (isIt: (task: TaskProgress) => boolean): number | undefined => tasks.findIndex(isIt) + 1 || undefined;
  const chosenRow = rowOf(({ number }) => number === chosen);
  const inView = chosenRow ?? rowOf(({ status }) => status === 'in progress' || status === 'failed');
  const followed = useRef<number>(undefined);
  useEffect(() => {
    const box = list.current;
    if (!box?.clientHeight || !inView) return;
    const topOf = (row: number): number => (row - 1) * ROW_PX - box.scrollTop;
    const isSeen = (row: number): boolean => topOf(row) >= 0 && topOf(row) + ROW_PX <= box.clientHeight;
    // A reader who has scrolled away from the task at work is left there.
    const isFollowing = chosenRow !== undefined || followed.current === undefined || isSeen(followed.current);
    if (isFollowing && !isSeen(inView)) box.scrollTop += topOf(inView) - box.clientHeight / 2;
    if (chosenRow === undefined) followed.current = inView;
  }, [inView, view === 'plan']);

  const onKeyDown = (event: KeyboardEvent): void => {
    const here = chosenRow ?? (inView ?? 1) + (event.key.endsWith('Up') ? 1 : -1);
    const targets: Record<string, number> = {
      ArrowDown: here + 1,
      ArrowUp: here - 1,
      PageDown: here + 10,
      PageUp: here - 10,
      Home: 1,
      End: tasks.length,
      Enter: inView ?? 1,
    };
    const target = targets[event.key];
    if (target === undefined) return;
    event.preventDefault();
    const task = tasks[Math.max(1, Math.min(target, tasks.length)) - 1];
    if (task) onChoose(task.number);
  };

  return (
    <div
      class="plan"
      ref={list}
      role="listbox"
      tabIndex={0}
      aria-label="Tasks"
      aria-activedescendant={chosenRow ? `task-${chosen}` : undefined}
      onKeyDown={onKeyDown}
      onScroll={({ currentTarget }) => setFirst(Math.max(0, Math.floor(currentTarget.scrollTop / ROW_PX) - ROWS_ABOVE))}
    >
      <div style={{ height: `${tasks.length * ROW_PX}px`, paddingTop: `${first * ROW_PX}px` }}>
        {tasks.slice(first, first + DRAWN_ROWS).map((task, index) => (
          // biome-ignore lint/a11y/useKeyWithClickEvents: the list takes the keys for all of its rows
          <div
            key={task.key}
            id={`task-${task.number}`}
            class={`task ${slug(task.shownStatus)}`}
            role="option"
            tabIndex={-1}
            aria-selected={task.number === chosen}
            aria-posinset={first + index + 1}
            aria-setsize={tasks.length}
            onClick={() => {
              onChoose(task.number);
              list.current?.focus();
            }}
          >
            <span class="mark" role="img" aria-label={task.shownStatus}>
              {MARKS[task.shownStatus]}
            </span>
            <span class="name" title={task.title}>
              <span class="number">{task.number}</span> <Prose text={task.title} />
            </span>
            <span class="sentence" title={task.sentence}>
              <Prose text={task.sentence} />
            </span>
            <span class="facts">{task.attempts > 0 && factsOf(task)}</span>
          </div>
        ))}
      </div>
    </div>
  );
}

/** The tasks, found by words of their number, id, title or sentence. */
export function Plan({ tasks, ...rest }: Props): JSX.Element {
  const [[search, setSearch], [filter, setFilter]] = [useState(''), useState('All')];
  const matches = matcherOf(search);
  const found = tasks.filter((task) => FILTERS[filter]?.(task) && matches(task));
  return (
    <aside>
      <div class="finder">
        <input
          type="search"
          aria-label="Search tasks"
          placeholder="Search tasks"
          value={search}
          onInput={({ currentTarget }) => setSearch(currentTarget.value)}
        />
        <select
          aria-label="Filter tasks"
          value={filter}
          onChange={({ currentTarget }) => setFilter(currentTarget.value)}
        >
          {Object.entries(FILTERS).map(([name, holds]) => (
            <option key={name} value={name}>{`${name} (${tasks.filter(holds).length})`}</option>
          ))}
        </select>
      </div>
      {found.length < tasks.length && <p class="found facts">{`${found.length} of ${count(tasks.length, 'task')}`}</p>}
      <Rows key={`${filter} ${search}`} tasks={found} {...rest} />
    </aside>
  );
}
