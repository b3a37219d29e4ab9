import { progressOf } from '../../persistence/run/progress.ts';
import { isRunLive, layoutFor, type ProjectOptions, readRun, writeToRun } from '../project/project.ts';
import { ownWords, refused } from './words.ts';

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
