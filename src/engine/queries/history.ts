import type { LogEvent } from '../../persistence/run/events.ts';
import { machineNamed } from '../../persistence/run/progress.ts';
import type { Journal, Logged, StateEvent } from '../../persistence/runtime/journal.ts';
import { chartOf, pathsIn, statesUnder } from './chart.ts';
import { MACHINES } from './machines.ts';

const PAGE_EVENTS = 5000;
const STEPS_BETWEEN_CHECKPOINTS = 256;

/** A machine at work, or the last of its kind to have ended. States are given by their paths. */
export type Presence = {
  /** Its place in the tree, such as `run/task.3/attempt`. */
  actor: string;
  machine: string;
  /** One state for each region, of which `state` is the one that has last changed, from `previous`. */
  states: string[];
  state: string;
  previous: string | null;
  visited: string[];
  isOver: boolean;
};

export type Mark = { seq: number; kind: 'crash' | 'resume' | 'stop' | 'failure' | 'commit' | 'decision' };

const STATES = new Map([...MACHINES].map(([id, machine]) => [id, statesUnder(chartOf(machine))]));

const machineOf = (actor: string): string => machineNamed(actor.replace(/.*\/|\.\d+$/g, ''));

/** Who is present after one more step. A machine that has ended stays until another of its kind, or its parent's, starts. */
function after(present: readonly Presence[], { actor, state: value }: StateEvent): readonly Presence[] {
  const isInside = (other: Presence, outer: string): boolean => `${other.actor}/`.startsWith(`${outer}/`);
  if (value === null) return present.map((one) => (isInside(one, actor) ? { ...one, isOver: true } : one));
  const [machine, states] = [machineOf(actor), pathsIn(value)];
  const old = present.find((one) => one.actor === actor && !one.isOver);
  const state = states.find((path) => !old?.states.includes(path));
  if (state === undefined) return present;
  const next: Presence = {
    actor,
    machine,
    states,
    state,
    previous: old?.states[states.indexOf(state)] ?? null,
    visited: [...new Set([...(old?.visited ?? []), ...states])],
    isOver: STATES.get(machine)?.find(({ path }) => path === state)?.isFinal ?? false,
  };
  if (old) return present.map((one) => (one === old ? next : one));
  const replaced = present.filter((one) => one.machine === machine && one.isOver);
  return [...present.filter((one) => !(one.isOver && replaced.some((outer) => isInside(one, outer.actor)))), next];
}

export const presentAfter = (
  events: readonly { type: string }[],
  before: readonly Presence[] = [],
): readonly Presence[] => events.filter((event): event is StateEvent => event.type === 'state').reduce(after, before);

const MARKS: Partial<Record<LogEvent['type'], Mark['kind']>> = {
  'run.resumed': 'resume',
  'run.stopped': 'stop',
  decision: 'decision',
};

/** An index of one run's log, which finds the machines' states at any step without reading all that came before. */
export class History {
  readonly marks: Mark[] = [];
  readonly #checkpoints: (readonly Presence[])[] = [[]];
  #present: readonly Presence[] = [];
  #seq = 0;
  /** The last step of a process that has not said that it stopped. */
  #lastSign: number | undefined;

  /** Takes in the events that are new. */
  follow(journal: Journal<LogEvent>): void {
    for (
      let page = journal.eventsAfter(this.#seq, PAGE_EVENTS);
      page.length > 0;
      page = journal.eventsAfter(this.#seq, PAGE_EVENTS)
    )
      for (const event of page) this.#take(event);
  }

  presentAt(journal: Journal<LogEvent>, seq: number): readonly Presence[] {
    const index = Math.floor(seq / STEPS_BETWEEN_CHECKPOINTS);
    const start = index * STEPS_BETWEEN_CHECKPOINTS;
    return presentAfter(journal.eventsAfter(start, seq - start), this.#checkpoints[index]);
  }

  /** The marks, and a crash at the end if no process is there although none has stopped. */
  marksNow(isLive: boolean): Mark[] {
    return isLive || this.#lastSign === undefined
      ? this.marks
      : [...this.marks, { seq: this.#lastSign, kind: 'crash' }];
  }

  #take(event: Logged<LogEvent>): void {
    const { seq, type } = event;
    const isNewProcess = type === 'run.started' || type === 'run.resumed' || type === 'run.controlOnly';
    if (isNewProcess && this.#lastSign !== undefined) this.marks.push({ seq: this.#lastSign, kind: 'crash' });
    if (type === 'run.stopped') this.#lastSign = undefined;
    else if (isNewProcess || (this.#lastSign !== undefined && type !== 'plan.revised')) this.#lastSign = seq;

    const kind =
      type === 'attempt.ended'
        ? event.outcome === 'failed'
          ? 'failure'
          : event.commit && 'commit'
        : type !== 'state' && MARKS[type];
    if (kind) this.marks.push({ seq, kind });
    if (type === 'state') this.#present = after(this.#present, event);
    if (seq % STEPS_BETWEEN_CHECKPOINTS === 0) this.#checkpoints.push(this.#present);
    this.#seq = seq;
  }
}
