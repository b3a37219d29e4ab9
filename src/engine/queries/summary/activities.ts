import { codeSpan } from '../../../core/text/code-spans.ts';
import { clip } from '../../../core/text/printable.ts';
import { describeCopying, duration, onWorker } from '../../../core/text/wording.ts';
import type { LoggedEvent } from '../../../persistence/run/events.ts';
import type { Store } from '../../../persistence/run/store.ts';
import type { TaskSummary } from '../../../persistence/run/tables/tasks.ts';
import { pathsIn } from '../chart.ts';
import { type Wait, waitWords } from './words.ts';

const MAX_REPLAYED_EVENTS = 20_000;

/** What a task is doing, by the name of an actor under it and that actor's state. The innermost one counts. */
const PHRASES: Partial<Record<string, Partial<Record<string, string>>>> = {
  attempt: {
    inheriting: "taking over the last attempt's change",
    delegating: 'with the agent',
    'queued.speculating': 'running the tests speculatively',
    'queued.waiting': 'in the merge queue',
    rebasing: 'rebasing',
    reviewing: 'being reviewed',
    discarding: 'discarding the attempt',
    undoingSetup: 'setting up your checkout',
    testingAlone: 'testing the change by itself',
  },
  proposer: { briefing: 'finding the files to read', asking: 'asking the model', usingTool: 'using a tool' },
  gate: {
    settingUp: 'setting up',
    testing: 'running the tests',
    checkingEnvironment: 'running the tests without the change',
    retakingBaseline: 'running the tests on your own changes',
    testingWithOriginalTests: 'running the original tests',
    judging: 'asking the judge',
    proving: 'running the tests without the change',
  },
  land: {
    runningHooks: 'running the commit hooks',
    rewording: 'rewording the commit message',
    preparingCommit: 'committing',
    movingBranch: 'committing',
    updatingCheckout: 'updating your checkout',
    settingUpCheckout: 'setting up your checkout',
  },
};

type Running = { command: string; sinceMs: number };

type Seen = { lastCall?: string; wait?: Wait; place?: string };

/** Follows a run's events, and says in words what each of its running tasks is doing. */
export class Activities {
  /** By an actor's path, such as `run/task.3/attempt`. The number there is the task's key. */
  readonly #phrases = new Map<string, string>();
  /** By a task's number, and under null for the suite. */
  readonly #seen = new Map<number | null, Seen>();
  /** By a task's key, until its machines take their next step. */
  readonly #commands = new Map<number, Running>();
  /** How far a large copy is, while one is being made. */
  copying: string | undefined;

  /** As they were at the event `seq`, for the tasks that were in progress then. */
  static at({ journal, tasks }: Store, all: readonly TaskSummary[], seq: number): Activities {
    const starts = all.flatMap(({ key, status }) =>
      status === 'in progress' ? (tasks.lastInProgress(key, seq)?.since ?? seq) : [],
    );
    const first = Math.max(Math.min(seq, ...starts), seq - MAX_REPLAYED_EVENTS);
    const activities = new Activities();
    for (const event of journal.eventsAfter(first, seq - first)) activities.follow(event);
    return activities;
  }

  follow(event: LoggedEvent): void {
    if (event.type === 'state') {
      const [state = ''] = pathsIn(event.state ?? undefined);
      const phrase = PHRASES[event.actor.slice(event.actor.lastIndexOf('/') + 1)]?.[state];
      if (phrase) this.#phrases.set(event.actor, phrase);
      else this.#phrases.delete(event.actor);
      this.#commands.delete(Number(/^run\/task\.(\d+)/.exec(event.actor)?.[1]));
      return;
    }
    if (event.type === 'command.running') this.#commands.set(event.key, event);
    if (event.type === 'run.resumed' || event.type === 'run.controlOnly') this.#commands.clear();
    if (event.type === 'workspace.copying' || event.type === 'run.resumed')
      this.copying = 'percent' in event && event.percent < 100 ? describeCopying(event) : undefined;
    const task = 'task' in event ? event.task : null;
    const note = (seen: Seen): void => void this.#seen.set(task, { lastCall: this.#seen.get(task)?.lastCall, ...seen });
    if (event.type === 'task.status') this.#seen.delete(task);
    else if (event.type === 'model.waiting') note({ wait: event });
    else if (event.type === 'command.waiting') note({ wait: { ...event, on: 'workers' } });
    else if (event.type === 'command.started') note({ place: onWorker(event) });
    else if (event.type === 'tool.used')
      note({ lastCall: `${event.tool} ${event.subject}${event.isRefused ? ' (refused)' : ''}` });
    else if (event.type === 'agent.said') note({ lastCall: `"${event.text}"` });
    else if (event.type === 'model.replied' || 'worker' in event) note({});
  }

  /** Such as "asking the model, after apply_patch src/a.js", or "running the tests: `npm test`, for 12s". */
  of({ key, number }: Pick<TaskSummary, 'key' | 'number'>, nowMs = Date.now()): string {
    const own = [...this.#phrases].filter(([actor]) => actor.startsWith(`run/task.${key}/`));
    const [, phrase = 'at work'] = own.sort(([a], [b]) => b.length - a.length)[0] ?? [];
    return this.#words(phrase, number, nowMs, this.#commands.get(key));
  }

  ofSuite(): string {
    return this.#words('running the suite', null, Date.now());
  }

  #words(phrase: string, task: number | null, nowMs: number, running?: Running): string {
    const { wait, place = '', lastCall } = this.#seen.get(task) ?? {};
    if (wait && wait.untilMs > nowMs) return waitWords(wait, nowMs);
    return running
      ? `${phrase}${place}: ${codeSpan(clip(running.command, 100))}, for ${duration(nowMs - running.sinceMs)}`
      : `${phrase}${place}${lastCall ? `, after ${lastCall}` : ''}`;
  }
}
