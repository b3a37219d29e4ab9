import { randomUUID } from 'node:crypto';
import { layoutFor, type ProjectOptions, readRun } from '../project/project.ts';
import type { Verdict } from './decide.ts';
import { deliver } from './deliver.ts';
import { ownWords } from './words.ts';

/** Adds one more task to the run, and waits until that is stored. It starts no task. */
export async function followUp(words: string, options: ProjectOptions = {}): Promise<Verdict> {
  const layout = layoutFor(options);
  const sent = { id: randomUUID(), text: ownWords(words, 'follow-up'), isFinding: false };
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
