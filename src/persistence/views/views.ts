import fs from 'node:fs';
import { join } from 'node:path';
import { NO_ATTEMPT } from '../../../machines/shared/keys.ts';
import type { Secrets } from '../../core/rules/secrets.ts';
import { plainText } from '../../core/text/encoding.ts';
import { printable } from '../../core/text/printable.ts';
import { type Layout, VIEW, VIEW_FOLDERS } from '../layout.ts';
import { labelOf, publicNumberOf } from '../run/attempt-labels.ts';
import type { LoggedEvent } from '../run/events.ts';
import type { Store } from '../run/store.ts';
import type { Task } from '../run/tables/tasks.ts';
import { metaPage } from './meta.ts';
import { fileNotes } from './notes-file.ts';
import { attemptPage, taskPage, testLog } from './pages.ts';
import { readStatusEdits, statusLine, statusPage } from './status-file.ts';

/** Up to this many tasks, status.md follows every change. Above, it is written at most once in the interval. */
const SMALL_PLAN_TASKS = 200;
const STATUS_INTERVAL_MS = 1000;
/** Views are not synced, so after a power cut those of about the last this many events may be empty or old. */
const RECENT_EVENTS = 2000;

export function readStatusText({ folder }: Layout): string {
  const path = join(folder, VIEW.status);
  return fs.existsSync(path) ? (plainText(fs.readFileSync(path)) ?? '') : '';
}

/** Keeps the readable files of `.agentic/` in step with the store. They can always be written again from it. */
export class Views {
  readonly #layout: Layout;
  readonly #store: Store;
  readonly #secrets: Secrets;
  #lines: string[] = [];
  #linesAsOf = 0;
  /** status.md as it was last written, or as it was when its edits were last taken. */
  #knownStatus: string | undefined;
  #timer: NodeJS.Timeout | undefined;
  #watcher: NodeJS.Timeout | undefined;

  constructor(layout: Layout, store: Store, secrets: Secrets) {
    this.#layout = layout;
    this.#store = store;
    this.#secrets = secrets;
  }

  /** Turns what a person has changed in status.md into events in the inbox. Gives what it could not understand. */
  takeStatusEdits(): string[] {
    const text = readStatusText(this.#layout);
    if (text === this.#knownStatus) return [];
    const { journal } = this.#store;
    const { decisions, problems } = readStatusEdits(this.#store, text);
    if (decisions.length > 0) {
      journal.commit(() => {
        for (const decision of decisions) journal.post({ type: 'DECIDE', decision });
      });
    }
    this.#knownStatus = text;
    return problems;
  }

  /** Writes what is missing or may be behind. After a change to the plan, that is everything. */
  repair({ isPlanNew }: { isPlanNew: boolean }): void {
    const { folder } = this.#layout;
    const { run, tasks, attempts, journal } = this.#store;
    const { source } = run.get();
    this.#write(VIEW.meta, metaPage(run.get()));
    const copy = join(folder, VIEW.plan);
    const isCopyLost = !fs.statSync(copy, { throwIfNoEntry: false })?.size;
    if (isCopyLost || (isPlanNew && join(this.#layout.root, source) !== copy))
      this.#replace(VIEW.plan, run.planBytes());

    for (const name of VIEW_FOLDERS) {
      if (isPlanNew) fs.rmSync(join(folder, name), { recursive: true, force: true });
      fs.mkdirSync(join(folder, name), { recursive: true });
    }
    const present = new Set(
      VIEW_FOLDERS.flatMap((name) => fs.readdirSync(join(folder, name)).map((file) => `${name}/${file}`)),
    );
    const summaries = tasks.summaries();
    const numbers = new Map(summaries.map(({ key, number }) => [key, number]));
    const stale = new Set(tasks.changedSince(Math.max(0, journal.latest().seq - RECENT_EVENTS)).map(({ key }) => key));
    for (const { key, number } of summaries) if (!present.has(VIEW.task(number))) stale.add(key);
    for (const attempt of attempts.keys()) {
      const number = numbers.get(attempt.task);
      if (number && !(present.has(VIEW.attempt(number, attempt)) && present.has(VIEW.log(number))))
        stale.add(attempt.task);
    }
    for (const key of stale) this.#writeTask(tasks.get(key), 'all');
    this.#writeSuiteLog();
    fileNotes(this.#layout, this.#store);
    this.#lines = summaries.map(statusLine);
    this.#linesAsOf = journal.latest().seq;
    this.#writeStatus();
  }

  follow(event: LoggedEvent): void {
    if (event.type === 'plan.revised' || event.type === 'task.added') this.repair({ isPlanNew: true });
    const rewound =
      event.type === 'decision' && (event.kind === 'rewind' || event.kind === 'retry')
        ? this.#store.tasks.all().filter(({ key }) => this.#store.attempts.isRewound(key))
        : [];
    for (const task of rewound) this.#writeTask(task, 'all');
    if (rewound.length > 0 || event.type === 'notes.left') fileNotes(this.#layout, this.#store);
    if (event.type === 'suite.ran') this.#writeSuiteLog();
    if (event.type !== 'task.status' && event.type !== 'attempt.ended') return;
    const task = this.#store.tasks.numbered(event.task);
    if (task && event.type === 'attempt.ended') this.#writeTask(task, event.attempt);
    if (event.type !== 'task.status') return;
    // The end of a passing attempt has just written the page, with this status.
    if (task && (event.status !== 'completed' || event.note)) this.#writeTask(task, 'none');
    if (this.#lines.length <= SMALL_PLAN_TASKS) this.#writeStatus();
    else this.#timer ??= setTimeout(() => this.#tryToWriteStatus(), STATUS_INTERVAL_MS).unref();
  }

  /** Looks for a person's edit to status.md every so often, until `stop`. */
  watch(): void {
    const stampOf = (): number | undefined =>
      fs.statSync(join(this.#layout.folder, VIEW.status), { throwIfNoEntry: false })?.mtimeMs;
    let seen = stampOf();
    this.#watcher = setInterval(() => {
      const [before, now] = [seen, stampOf()];
      seen = now;
      if (now !== before && readStatusText(this.#layout) !== this.#knownStatus) this.#tryToWriteStatus();
    }, STATUS_INTERVAL_MS);
  }

  /** Writes what is still to be written, for a run that stops. */
  flush(): void {
    for (const { task } of this.#store.attempts.open()) {
      const { number, key } = this.#store.tasks.get(task);
      const current = this.#store.tasks.numbered(number);
      if (current?.key === key) this.#writeTask(current, 'all');
    }
    this.#writeStatus();
  }

  stop(): void {
    clearTimeout(this.#timer);
    clearInterval(this.#watcher);
  }

  /** A timer has nobody to report to. If the fault lasts, the run's next step or its end meets it too. */
  #tryToWriteStatus(): void {
    try {
      this.#writeStatus();
    } catch {}
  }

  #writeStatus(): void {
    const { run, tasks, journal } = this.#store;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const problems = this.takeStatusEdits();
    for (const message of problems) journal.commit(() => journal.log({ type: 'warning', message }));
    for (const task of tasks.changedSince(this.#linesAsOf)) this.#lines[task.number - 1] = statusLine(task);
    this.#linesAsOf = journal.latest().seq;
    this.#knownStatus = this.#write(VIEW.status, statusPage(run.get(), this.#lines, this.#linesAsOf));
  }

  #writeTask(task: Task, which: number | 'all' | 'none'): void {
    const store = this.#store;
    const attempts = store.attempts.of(task.key);
    this.#write(VIEW.task(task.number), taskPage(task, attempts));
    if (which === 'none' || attempts.length === 0) return;
    for (const attempt of attempts.filter((one) => which === 'all' || publicNumberOf(one) === which)) {
      this.#write(VIEW.attempt(task.number, attempt), attemptPage(store, task, attempt));
    }
    this.#write(VIEW.log(task.number), attempts.map((one) => testLog(labelOf(one), store.testRuns.of(one))).join(''));
  }

  #writeSuiteLog(): void {
    const log = testLog('Suite', this.#store.testRuns.of(NO_ATTEMPT));
    if (log) this.#write(VIEW.suiteLog, log);
  }

  #write(name: string, text: string): string {
    const safe = printable(this.#secrets.mask(text));
    this.#replace(name, safe);
    return safe;
  }

  #replace(name: string, content: string | Buffer): void {
    const [draft, path] = [join(this.#layout.scratch, 'view'), join(this.#layout.folder, name)];
    // Most of what a repair goes over is in order, and reading is cheaper than writing.
    const isSameSize = fs.statSync(path, { throwIfNoEntry: false })?.size === Buffer.byteLength(content);
    if (isSameSize && fs.readFileSync(path).equals(Buffer.from(content))) return;
    fs.writeFileSync(draft, content);
    if (!fs.existsSync(join(path, '..'))) fs.mkdirSync(join(path, '..'));
    fs.renameSync(draft, path);
  }
}
