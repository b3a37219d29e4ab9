import type { LoggedEvent } from '../../persistence/run/events.ts';
import { progressOf } from '../../persistence/run/progress.ts';
import type { Store } from '../../persistence/run/store.ts';
import { layoutFor, type ProjectOptions, readRun } from '../project/project.ts';
import { deliver } from './deliver.ts';
import { ownWords, refused } from './words.ts';

const MAX_EVENTS = 10_000;

/** What a run has answered, and whether it still waits for a person's word. */
type Exchange = { events: LoggedEvent[]; isLive: boolean; isAsking: boolean };

/** The events from the hearing of `text` to the run's listening again, or going on. */
function answerTo(text: string, { journal }: Store, since: number): Omit<Exchange, 'isLive'> | undefined {
  const events = journal.eventsAfter(since, MAX_EVENTS);
  const start = events.findIndex((event) => event.type === 'stage.heard' && event.text === text);
  const stateOf = (event: LoggedEvent | undefined): unknown =>
    event?.type === 'state' && event.actor === 'run/stages' ? event.state : undefined;
  const end = events.findIndex(
    (event, index) => index > start && ['listening', 'away', 'finished'].some((state) => state === stateOf(event)),
  );
  return start < 0 || end < 0
    ? undefined
    : { events: events.slice(start, end), isAsking: stateOf(events[end]) !== 'finished' };
}

/** Answers a run that waits under `--step`, as if at its terminal. It starts no task. `task` is the one that the speaker has seen. */
export async function say(
  words: string,
  { task, ...project }: ProjectOptions & { task?: number } = {},
): Promise<Exchange> {
  const layout = layoutFor(project);
  const text = ownWords(words, 'answer');
  const since = readRun(layout, ({ journal, tasks }) => {
    const { steered } = progressOf(journal);
    if (steered === null)
      throw refused('The run is not waiting for an answer. It asks only under --step, after each task.');
    const { number } = tasks.get(steered);
    if (task !== undefined && task !== number) throw refused(`The run has gone on, and now asks about task ${number}.`);
    return journal.latest().seq;
  });
  const { answer, isLive } = await deliver(layout, {
    command: { type: 'SAY', text },
    answerIn: (store) => answerTo(text, store, since),
  });
  if (answer) return { ...answer, isLive };
  throw refused('The run has not answered. "agentic-flow status" shows how it stands.');
}
