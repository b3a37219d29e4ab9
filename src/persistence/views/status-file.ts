import { createHash } from 'node:crypto';
import type { Decision } from '../../../machines/shared/vocabulary.ts';
import { oneLine } from '../../core/text/printable.ts';
import { count } from '../../core/text/wording.ts';
import { TASK_STATUSES, type TaskStatus } from '../run/progress.ts';
import type { Store } from '../run/store.ts';
import type { RunRecord } from '../run/tables/run.ts';
import type { TaskSummary } from '../run/tables/tasks.ts';

const STAMP = /<!-- run (\S+), as of event (\d+), sum (\w+) -->/;
const TASK_LINE = /^\s*(?:[-*+]\s+)?task\s+(\d+)\s*:\s*(.*)$/i;
const SYNONYMS: Record<string, TaskStatus> = {
  done: 'completed',
  complete: 'completed',
  skip: 'skipped',
  todo: 'pending',
  retry: 'pending',
};
const DECISIONS: Partial<Record<TaskStatus, Decision['kind']>> = {
  completed: 'accept',
  skipped: 'skip',
  pending: 'retry',
  'in progress': 'retry',
};

export function statusLine({ number, status, attempts, title, note }: TaskSummary): string {
  const showsAttempts = attempts > 0 && status !== 'in progress' && status !== 'pending';
  return `- Task ${number}: ${status}${showsAttempts ? ` (${count(attempts, 'attempt')})` : ''} — ${oneLine(title)}${note ? ` — ${oneLine(note, 300)}` : ''}`;
}

const sumOf = (text: string): string => createHash('sha1').update(text).digest('hex').slice(0, 12);

/**
 * The stamp says which moment the file shows, so that a person's edit can be told from a line that is merely stale. Its
 * sum spares a long file that nobody has touched from being read line by line.
 */
export function statusPage(run: RunRecord, lines: readonly string[], seq: number): string {
  const advice = '<!-- To steer the run, change a status to pending, skipped or completed. -->';
  const text = `# Status: ${oneLine(run.title || run.source)}\n\n${lines.join('\n')}\n\n${advice}\n`;
  return `${text}<!-- run ${run.id}, as of event ${seq}, sum ${sumOf(text)} -->\n`;
}

type StatusLine = { line: number; number: number; words: string; status: TaskStatus | undefined; title?: string };

export function readStatusLines(text: string): StatusLine[] {
  return text.split('\n').flatMap((whole, index) => {
    const [, number, words = ''] = TASK_LINE.exec(whole) ?? [];
    if (number === undefined) return [];
    const start = words
      .toLowerCase()
      .replace(/^[*_`]+/, '')
      .replace(/^in[-_ ]+progress/, 'in progress');
    const status =
      TASK_STATUSES.find((known) => start.startsWith(known)) ??
      new Map(Object.entries(SYNONYMS)).get(/^\w*/.exec(start)?.[0] ?? '');
    return [{ line: index + 1, number: Number(number), words, status, title: words.split(' — ')[1] }];
  });
}

/** Whether status.md shows events that the store does not have, as when the store's write-ahead log was deleted. */
export function isAheadOf(store: Store, text: string): boolean {
  const [, runId, stamp] = STAMP.exec(text) ?? [];
  return runId === store.run.get().id && Number(stamp) > store.journal.latest().seq;
}

/** What a person has changed in status.md, and what could not be understood. */
export function readStatusEdits(store: Store, text: string): { decisions: Decision[]; problems: string[] } {
  const run = store.run.get();
  const [, runId = run.id, stamp = store.journal.latest().seq, sum] = STAMP.exec(text) ?? [];
  const edits: ReturnType<typeof readStatusEdits> = { decisions: [], problems: [] };
  // The numbers in a file from before the plan was last read may mean other tasks.
  if (runId !== run.id || Number(stamp) < run.revisedAt || sum === sumOf(text.replace(STAMP, '').slice(0, -1)))
    return edits;

  const shown = store.tasks.statusesAt(Number(stamp));
  for (const { line, number, words, status } of readStatusLines(text)) {
    const task = shown.get(number);
    if (task && (status === task.was || status === task.is)) continue;
    const kind = status && DECISIONS[status];
    if (task && kind) edits.decisions.push({ task: task.key, kind, by: 'file' });
    else {
      const problem = task
        ? `"${oneLine(words.split(/[(—]/)[0] ?? '', 40)}" is not a status that can be set. Use pending, skipped or completed.`
        : `the plan has no task ${number}.`;
      edits.problems.push(`.agentic/status.md, line ${line}: ${problem}`);
    }
  }
  return edits;
}
