import logUpdate from 'log-update';
import sliceAnsi from 'slice-ansi';
import { oneLine } from '../../../core/text/printable.ts';
import { count, duration, tokens } from '../../../core/text/wording.ts';
import { pathsIn } from '../../../engine/queries/chart.ts';
import type { Activities } from '../../../engine/queries/summary/activities.ts';
import type { RunSummary, TaskProgress } from '../../../engine/queries/summary/summary.ts';
import { tallyOf } from '../../../engine/queries/summary/words.ts';
import type { LoggedEvent } from '../../../persistence/run/events.ts';
import { notableLines } from './event-lines.ts';
import { paint, plain, print } from './output.ts';
import { markOf } from './summary.ts';

const FRAME_MS = 100;
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const MAX_ROWS = 15;

type Row = Pick<TaskProgress, 'key' | 'number' | 'title' | 'status' | 'attempts' | 'attempt' | 'durationMs'> & {
  tokens: number;
  /** While it is in progress, the time from which `durationMs` goes on. */
  sinceMs: number | undefined;
};

const timeOf = ({ durationMs, sinceMs }: Row, atMs: number): number => durationMs + atMs - (sinceMs ?? atMs);

/** The task list, drawn again in place as the run moves. */
export class LiveList {
  readonly #activities: Activities;
  #rows: Row[] = [];
  #timer: NodeJS.Timeout | undefined;
  #startedMs = 0;
  #tokens = 0;
  #current = 0;
  #isRunningSuite = false;
  /** While a person is being asked, the screen is theirs. */
  #isTalking = false;

  constructor(activities: Activities) {
    this.#activities = activities;
  }

  showTasks({ tasks, usage, workedMs, asksAbout }: RunSummary): void {
    this.#rows = tasks.map((task) => ({
      ...task,
      tokens: task.inputTokens + task.outputTokens,
      sinceMs: task.status === 'in progress' ? Date.now() : undefined,
    }));
    this.#tokens = usage.inputTokens + usage.outputTokens;
    if (this.#timer) return;
    this.#timer = setInterval(() => this.#isTalking || this.#draw(), FRAME_MS);
    this.#startedMs = Date.now() - workedMs;
    this.#isTalking = asksAbout !== null;
    this.#current = Math.max(
      0,
      tasks.findIndex(({ status }) => status === 'in progress'),
    );
  }

  follow(event: LoggedEvent): void {
    this.#activities.follow(event);
    const row = 'task' in event && event.task !== null ? this.#rows[event.task - 1] : undefined;
    if (event.type === 'state') {
      const states = pathsIn(event.state ?? 'finished');
      if (event.actor === 'run/stages') this.#isTalking = !states.includes('finished');
      if (event.actor === 'run') this.#isRunningSuite = states.includes('baseline.running');
    } else if (event.type === 'model.replied') {
      if (row) row.tokens += event.inputTokens + event.outputTokens;
      this.#tokens += event.inputTokens + event.outputTokens;
    } else if (event.type === 'task.status' && row) {
      const { status, attempts, attempt, atMs } = event;
      const isRunning = status === 'in progress';
      Object.assign(row, {
        status,
        attempts,
        attempt,
        durationMs: timeOf(row, atMs),
        sinceMs: isRunning ? atMs : undefined,
      });
      this.#isTalking &&= !isRunning;
      this.#current = event.task - 1;
    }
    const lines = notableLines(event);
    if (lines.length === 0) return;
    logUpdate.clear();
    print(...lines);
  }

  end(): void {
    if (!this.#timer) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.#draw(true);
    logUpdate.done();
  }

  #draw(isLast = false): void {
    const { rows: height = 24, columns = 80 } = process.stdout;
    const room = Math.max(
      1,
      Math.min(
        MAX_ROWS,
        (height || 24) - 5 - Math.max(1, this.#rows.filter(({ status }) => status === 'in progress').length),
      ),
    );
    const first = Math.max(0, Math.min(this.#current - Math.floor(room / 2), this.#rows.length - room));
    const shown = this.#rows.slice(first, first + room);
    const titleChars = Math.min(Math.max(...shown.map(({ title }) => title.length)), Math.max(12, columns - 46));
    const totals = `${tallyOf(this.#rows)} · ${duration(Date.now() - this.#startedMs)} · ${tokens(this.#tokens)}`;
    const doing = this.#activities.copying ?? (this.#isRunningSuite && this.#activities.ofSuite());
    const lines = [
      '',
      ...shown.flatMap((row) => this.#linesOf(row, titleChars, isLast)),
      ...(isLast ? [] : ['', paint('dim', totals) + (doing ? paint('cyan', ` · ${doing}`) : '')]),
    ];
    logUpdate(
      lines
        .flatMap((line) => line.split('\n'))
        .map((line) => sliceAnsi(line, 0, (columns || 80) - 1))
        .join('\n'),
    );
  }

  #linesOf(row: Row, titleChars: number, isLast: boolean): string[] {
    const isRunning = row.status === 'in progress' && !isLast;
    const mark = isRunning
      ? paint('cyan', SPINNER.charAt(Math.floor(Date.now() / FRAME_MS) % SPINNER.length))
      : markOf(row.status);
    const facts = [
      row.attempt ? `attempt ${row.attempt}` : row.attempts > 0 && count(row.attempts, 'attempt'),
      timeOf(row, Date.now()) > 0 && duration(timeOf(row, Date.now())),
      row.tokens > 0 && tokens(row.tokens),
    ];
    const number = String(row.number).padStart(String(this.#rows.length).length);
    const line = `${mark} ${number} ${plain(oneLine(row.title, titleChars).padEnd(titleChars))}  ${paint('dim', facts.filter(Boolean).join(' · '))}`;
    if (!isRunning) return [line];
    const doing = paint('cyan', oneLine(this.#activities.of(row), 300));
    return [line, `${' '.repeat(number.length + 3)}${doing}`];
  }
}
