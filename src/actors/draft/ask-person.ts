import type { draftEffects } from '../../../machines/draft.ts';
import { questionIn } from '../../core/conversation/report.ts';
import { clip, oneLine } from '../../core/text/printable.ts';
import type { DraftActor } from './scope.ts';

const MAX_QUESTIONS = 5;
const ANSWER_CHARS = 10_000;

export const questionsIn = (report: string): string[] =>
  (questionIn(report, 'atTheStart')?.split(/^[\s*_-]*(?:QUESTION[*_]*:[*_]*|\d+\. )/im) ?? [])
    .map((question) => oneLine(question, 1000))
    .filter(Boolean)
    .slice(0, MAX_QUESTIONS);

/** Each answer is stored as it is given, so none has to be typed twice. */
export const askPerson: DraftActor<typeof draftEffects.askPerson> = async ({ store, secrets, ask }, _, { signal }) => {
  const { report, answers } = store.get();
  for (const question of questionsIn(report?.text ?? '').slice(answers.length)) {
    const said = (await ask?.(question, signal)) ?? '';
    answers.push({ question, answer: clip(secrets.mask(said.trim()), ANSWER_CHARS) });
    store.journal.commit(() => store.note({ answers }));
  }
};
