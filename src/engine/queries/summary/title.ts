import { parse } from 'node:path';
import { oneLine } from '../../../core/text/printable.ts';
import { count } from '../../../core/text/wording.ts';
import { TODO_PLAN } from '../../../persistence/layout.ts';
import type { RunRecord } from '../../../persistence/run/tables/run.ts';
import type { TaskSummary } from '../../../persistence/run/tables/tasks.ts';

/** The plan's title. Where that is missing or only names the file, the tasks say more: those that are done, if any are. */
export function titleOfRun({ title, source }: RunRecord, tasks: readonly TaskSummary[]): string {
  if (source !== TODO_PLAN && !['', parse(source).name.toLowerCase()].includes(title.toLowerCase())) return title;
  const done = tasks.filter(({ status }) => status === 'completed');
  const [first, ...others] = done.length > 0 ? done : tasks;
  const more = others.length > 0 ? `, and ${count(others.length, 'more task')}` : '';
  return [title, first && oneLine(first.title, 120) + more].filter(Boolean).join(': ') || source;
}
