import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { count, duration } from '../../../core/text/wording.ts';
import type { TaskRow } from '../../../engine/queries/overview.ts';
import { costOf, slug, tokensOf } from './words.ts';

const ROW_PX = 56;
/** Only the rows in and near view are in the page, so a long plan costs no more than a short one. */
const DRAWN_ROWS = 50;
const ROWS_ABOVE = 10;
const MARKS: Record<TaskRow['status'], string> = {
  pending: '',
  'in progress': '',
  completed: '✓',
  failed: '✕',
  skipped: '–',
  provisional: '✓',
  waiting: '?',
};

type Props = { tasks: readonly TaskRow[]; chosen: number | undefined; onChoose: (number: number) => void };

function factsOf(task: TaskRow): string {
  const status = task.status === 'completed' && task.attempts > 0 ? [] : [task.status];
  const work = [
    count(task.attempts, 'attempt'),
    duration(task.durationMs),
    tokensOf(task),
    task.costUsd !== null && costOf(task),
  ];
  return [
    ...status,
    task.status !== 'pending' && task.status !== 'in progress' && task.evidence,
    ...(task.attempts > 0 ? work : []),
  ]
    .filter(Boolean)
    .join(' · ');
}

export function Plan({ tasks, chosen, onChoose }: Props): JSX.Element {
  const list = useRef<HTMLDivElement>(null);
  const [first, setFirst] = useState(0);
  const inView = chosen ?? tasks.find(({ status }) => status === 'in progress' || status === 'failed')?.number;
  const followed = useRef<number>(undefined);
  useEffect(() => {
    const box = list.current;
    if (!box || !inView) return;
    const topOf = (number: number): number => (number - 1) * ROW_PX - box.scrollTop;
    const isSeen = (number: number): boolean => topOf(number) >= 0 && topOf(number) + ROW_PX <= box.clientHeight;
    // A reader who has scrolled away from the task at work is left there.
    const isFollowing = chosen !== undefined || followed.current === undefined || isSeen(followed.current);
    if (isFollowing && !isSeen(inView)) box.scrollTop += topOf(inView) - box.clientHeight / 2;
    followed.current = inView;
  }, [inView]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const here = chosen ?? (inView ?? 1) + (event.key.endsWith('Up') ? 1 : -1);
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
    onChoose(Math.max(1, Math.min(target, tasks.length)));
  };

  return (
    <div
      class="plan"
      ref={list}
      role="listbox"
      tabIndex={0}
      aria-label="Tasks"
      aria-activedescendant={chosen ? `task-${chosen}` : undefined}
      onKeyDown={onKeyDown}
      onScroll={({ currentTarget }) => setFirst(Math.max(0, Math.floor(currentTarget.scrollTop / ROW_PX) - ROWS_ABOVE))}
    >
      <div style={{ height: `${tasks.length * ROW_PX}px`, paddingTop: `${first * ROW_PX}px` }}>
        {tasks.slice(first, first + DRAWN_ROWS).map((task) => (
          // biome-ignore lint/a11y/useKeyWithClickEvents: the list takes the keys for all of its rows
          <div
            key={task.key}
            id={`task-${task.number}`}
            class={`task ${slug(task.status)}`}
            role="option"
            tabIndex={-1}
            aria-selected={task.number === chosen}
            aria-posinset={task.number}
            aria-setsize={tasks.length}
            onClick={() => {
              onChoose(task.number);
              list.current?.focus();
            }}
          >
            <span class="mark" role="img" aria-label={task.status}>
              {MARKS[task.status]}
            </span>
            <span class="name" title={task.title}>
              <span class="number">{task.number}</span> {task.title}
            </span>
            <span class="facts">{factsOf(task)}</span>
          </div>
        ))}
      </div>
    </div>
  );
}
