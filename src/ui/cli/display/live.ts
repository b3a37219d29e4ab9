import logUpdate from 'log-update';
import sliceAnsi from 'slice-ansi';
import { oneLine } from '../../../core/text/printable.ts';
import { count, duration, onWorker, tokens } from '../../../core/text/wording.ts';
import type { Status } from '../../../engine/queries/status.ts';
import type { LoggedEvent } from '../../../persistence/run/events.ts';
import { isSettled } from '../../../persistence/run/task-status.ts';
import { notableLines } from './event-lines.ts';
import { paint, plain, print } from './output.ts';
import { markOf, waitWords } from './summary.ts';

const FRAME_MS = 100;
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const MAX_ROWS = 15;

/** What a task is doing, by the state that one of its machines has just entered. */
const ACTIVITIES: Partial<Record<string, string>> = {
  asking: 'asking the model',
  delegating: 'with the agent',
  usingTool: 'using a tool',
  speculating: 'running the tests speculatively',
  queued: 'in the merge queue',
  rebasing: 'rebasing',
  settingUp: 'setting up',
  testing: 'running the tests',
  testingWithOriginalTests: 'running the original tests',
  proving: 'running the tests without the change',
  runningHooks: 'running the commit hooks',
  preparingCommit: 'committing',
  settingUpCheckout: 'setting up your checkout',
  discarding: 'discarding the attempt',
};

type Row = Status['tasks'][number] & { startedMs?: number; endedMs?: number; tokens: number; lastCall?: string };

/** The task list, drawn again in place as the run moves. */
export class LiveList {
  #rows: Row[];
  readonly #startedMs = Date.now();
  readonly #timer = setInterval(() => this.#isTalking || this.#draw(), FRAME_MS);
  #tokens: number;
  #current: number;
  /** By a task's actor, such as `task.3`. */
  readonly #activities = new Map<string, string>();
  /** Where a task's command, or the suite's, stands among the workers. */
  readonly #elsewhere = new Map<number | null, () => string>();
  #keys: readonly number[];
  #isRunningSuite = false;
  /** While a person is being asked, the screen is theirs. */
  #isTalking: boolean;
  #wait: Status['waiting'];

  constructor({ tasks, usage, waiting, asksAbout }: Status, keys: readonly number[]) {
    this.#keys = keys;
    this.#isTalking = asksAbout !== null;
    this.#rows = tasks.map((task) => ({
      ...task,
      tokens: 0,
      startedMs: task.status === 'in progress' ? Date.now() : undefined,
    }));
    this.#tokens = usage.inputTokens + usage.outputTokens;
    this.#current = Math.max(
      0,
      tasks.findIndex(({ status }) => status === 'in progress'),
    );
    this.#wait = waiting?.on === 'provider' ? waiting : null;
  }

  /** Each task keeps what has been seen of it, wherever it now stands. */
  replaceTasks({ tasks }: Status, keys: readonly number[]): void {
    const earlier = new Map(this.#keys.map((key, index) => [key, this.#rows[index]]));
    this.#rows = tasks.map((task, index) => ({ tokens: 0, ...earlier.get(keys[index] ?? 0), ...task }));
    this.#keys = keys;
  }

  follow(event: LoggedEvent): void {
    if (event.type === 'task.status' && event.task > this.#rows.length)
      this.#rows.push({ ...event, number: event.task, id: '', evidence: null, tokens: 0 });
    const row = 'task' in event && event.task !== null ? this.#rows[event.task - 1] : undefined;
    if (event.type === 'state') {
      const value = event.state ?? 'finished';
      const [outer = '', state = outer] =
        typeof value === 'string' ? [value] : Object.entries(value).flat().map(String);
      const [activity, actor] = [
        event.actor.endsWith('/reviewer') ? 'being reviewed' : (ACTIVITIES[state] ?? ACTIVITIES[outer]),
        event.actor.split('/')[1],
      ];
      if (activity && actor) this.#activities.set(actor, activity);
      if (event.actor === 'run/stages') this.#isTalking = state !== 'finished';
      if (event.actor === 'run') this.#isRunningSuite = typeof value === 'object' && value.baseline === 'running';
      if (state === 'asking' || state === 'working') this.#wait = null;
    } else if (event.type === 'model.waiting') {
      this.#wait = { ...event, on: 'provider' };
    } else if (event.type === 'command.waiting') {
      this.#elsewhere.set(
        event.task,
        () => (event.task === null ? '\n' : ' · ') + paint('yellow', waitWords({ ...event, on: 'workers' })),
      );
    } else if (event.type === 'command.started') {
      this.#elsewhere.set(event.task, () => paint('cyan', onWorker(event)));
    } else if ('worker' in event) {
      this.#elsewhere.delete('task' in event ? event.task : null);
    } else if (event.type === 'tool.used' && row) {
      row.lastCall = `${event.tool} ${event.subject}${event.isRefused ? ' (refused)' : ''}`;
    } else if (event.type === 'agent.said' && row) {
      row.lastCall = `"${event.text}"`;
    } else if (event.type === 'model.replied' && row) {
      row.tokens += event.inputTokens + event.outputTokens;
      this.#tokens += event.inputTokens + event.outputTokens;
    } else if (event.type === 'task.status' && row) {
      const isRunning = event.status === 'in progress';
      Object.assign(row, {
        status: event.status,
        attempts: event.attempts,
        endedMs: isRunning ? undefined : event.atMs,
      });
      if (isRunning) row.startedMs ??= event.atMs;
      this.#isTalking &&= !isRunning;
      this.#current = event.task - 1;
      row.lastCall = '';
    }
    const lines = notableLines(event);
    if (lines.length === 0) return;
    logUpdate.clear();
    print(...lines);
  }

  end(): void {
    clearInterval(this.#timer);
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
    const finished = this.#rows.filter(({ status }) => isSettled(status)).length;
    const totals = `${finished} of ${count(this.#rows.length, 'task')} · ${duration(Date.now() - this.#startedMs)} · ${tokens(this.#tokens)}`;
    const lines = [
      '',
      ...shown.flatMap((row) => this.#linesOf(row, titleChars, isLast)),
      ...(isLast
        ? []
        : [
            '',
            paint('dim', totals) +
              (this.#isRunningSuite
                ? paint('cyan', ' · running the suite') + (this.#elsewhere.get(null)?.() ?? '')
                : ''),
          ]),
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
      row.attempts > 0 && (row.status === 'in progress' ? `attempt ${row.attempts}` : count(row.attempts, 'attempt')),
      row.startedMs !== undefined && duration((row.endedMs ?? Date.now()) - row.startedMs),
      row.tokens > 0 && tokens(row.tokens),
    ];
    const number = String(row.number).padStart(String(this.#rows.length).length);
    const line = `${mark} ${number} ${plain(oneLine(row.title, titleChars).padEnd(titleChars))}  ${paint('dim', facts.filter(Boolean).join(' · '))}`;
    if (!isRunning) return [line];
    const doing = this.#wait
      ? paint('yellow', waitWords(this.#wait))
      : paint('cyan', this.#activities.get(`task.${this.#keys[row.number - 1]}`) ?? 'at work') +
        (this.#elsewhere.get(row.number)?.() ?? '') +
        paint('dim', row.lastCall ? `, after ${row.lastCall}` : '');
    return [line, `${' '.repeat(number.length + 3)}${doing}`];
  }
}
