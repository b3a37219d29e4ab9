// A person's words for a run, other than decisions: a follow-up, a note, a pause and an answer.
import { randomUUID } from 'node:crypto';
import { oneLine } from '../../core/text/printable.ts';
import { list } from '../../core/text/wording.ts';
import type { LoggedEvent } from '../../persistence/run/events.ts';
import { isPauseAsked, progressOf, withdrawPause } from '../../persistence/run/progress.ts';
import type { Store } from '../../persistence/run/store.ts';
import { isRunLive, layoutFor, type ProjectOptions, readRun, writeToRun } from '../project/project.ts';
import type { Acknowledgement } from './decide.ts';
import { deliver, ownWords, refused } from './deliver.ts';

/** Adds one more task to the run, and waits until that is stored. It starts no task. */
export async function followUp(words: string, options: ProjectOptions = {}): Promise<Acknowledgement> {
  const layout = layoutFor(options);
  const sent = { id: randomUUID(), text: ownWords(words, 'follow-up'), isUnapproved: false };
  const since = readRun(layout, ({ journal }) => journal.latest().seq);
  const { answer, isLive } = await deliver(layout, {
    command: { type: 'FOLLOW_UP', followUp: sent },
    answerIn: ({ journal }) => journal.eventsOfType('task.added', since).find(({ id }) => id === sent.id),
  });
  return {
    message: answer ? `Task ${answer.task} is added: ${answer.title}` : 'The task will be added as soon as it can be.',
    isLive,
  };
}

const MAX_WAITING_NOTES = 10;

type Left = { isLive: boolean; message: string };

/** Leaves a person's words for the next attempt that starts, and does not wait for it. */
export const note = (words: string, options: ProjectOptions = {}): Left => leaveNote(words, options, true);

/** The judge is shown a note only if it `isPersons`. */
export function leaveNote(words: string, options: ProjectOptions, isPersons: boolean): Left {
  const [layout, text] = [layoutFor(options), ownWords(words, 'note')];
  const { isCompleted, waiting } = readRun(layout, ({ journal, notes }) => ({
    isCompleted: progressOf(journal).rest === 'completed',
    waiting: notes.of(null),
  }));
  if (isCompleted)
    throw refused('The run is completed, so no attempt would see a note. "agentic-flow followup TEXT" adds a task.');
  if (waiting.length >= MAX_WAITING_NOTES)
    throw refused(`${waiting.length} notes are waiting for the next attempt, which is the limit.`);
  writeToRun(layout, ({ notes }) => notes.add(text, isPersons));
  return { isLive: isRunLive(layout), message: 'The next attempt will be told that.' };
}

/** Takes back one note, or all that an attempt may still be shown. */
export function withdrawNotes(words: string | undefined, options: ProjectOptions = {}): Left {
  const layout = layoutFor(options);
  const texts = readRun(layout, ({ notes }) => notes.open()).filter((text) => (words?.trim() ?? text) === text);
  if (texts.length === 0)
    throw refused(`There is no ${words === undefined ? '' : 'such '}note that an attempt would still be shown.`);
  writeToRun(layout, ({ notes }) => {
    for (const text of texts) notes.withdraw(text);
  });
  return { isLive: isRunLive(layout), message: `Withdrawn: ${list(texts.map((text) => `"${oneLine(text, 80)}"`))}` };
}

/** Asks a live run to stop once its running tasks have ended, and does not wait for that. */
export function pause(options: ProjectOptions = {}): { isLive: boolean; message: string } {
  const layout = layoutFor(options);
  readRun(layout, () => {});
  if (!isRunLive(layout))
    return { isLive: false, message: 'No process is running the plan, so there is nothing to pause.' };
  writeToRun(layout, ({ journal }) => journal.post({ type: 'WIND_DOWN' }));
  return { isLive: true, message: 'The run will pause after its current task.' };
}

export function cancelPause(options: ProjectOptions = {}): Left {
  const layout = layoutFor(options);
  const isAsked = readRun(layout, ({ journal }) => isPauseAsked(journal) && progressOf(journal).rest === undefined);
  if (!isAsked) throw refused('No pause is coming. A run that has paused goes on with "agentic-flow resume".');
  writeToRun(layout, ({ journal }) => withdrawPause(journal));
  return { isLive: isRunLive(layout), message: 'The pause is cancelled.' };
}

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
