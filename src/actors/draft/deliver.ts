// What becomes of the planner's reply: its questions are asked, or its plan is checked and written.

import { createHash } from 'node:crypto';
import { basename, dirname, resolve } from 'node:path';
import type { draftEffects } from '../../../machines/draft.ts';
import { questionIn } from '../../core/conversation/report.ts';
import { planIn, problemsIn, problemsInConversion } from '../../core/plan/drafted.ts';
import { clip, oneLine } from '../../core/text/printable.ts';
import type { Draft } from '../../persistence/stores/draft-store.ts';
import { readState, writeFile } from '../../workspace/files/files.ts';
import { statAt } from '../../workspace/files/places.ts';
import type { DraftActor } from './planner.ts';

const MAX_QUESTIONS = 5;
const ANSWER_CHARS = 10_000;

const questionsIn = (report: string): string[] =>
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

const digestOf = (content: Buffer | string): string => createHash('sha256').update(content).digest('hex');

export const textOf = ({ report }: Draft): string => planIn(report?.text ?? '');

/** A digest of what is at the plan's place: null if nothing, and `other` if it is no file that could be replaced. */
export function occupantOf(root: string, target: string): string | null {
  const path = resolve(root, target);
  if (!statAt(path)) return null;
  const file = readState(dirname(path), basename(path));
  return file === null || file === 'other' ? 'other' : digestOf(file.bytes);
}

export const isWritten = (root: string, draft: Draft): boolean =>
  occupantOf(root, draft.target) === digestOf(textOf(draft));

export const checkDraft: DraftActor<typeof draftEffects.checkDraft> = (
  { store, access },
  { attempt, hasAsked },
  step,
) => {
  const draft = store.get();
  if (!hasAsked && questionsIn(draft.report?.text ?? '').length > 0) {
    step.record(() => store.note({ problems: [] }));
    return { kind: 'asks' };
  }
  const problems = problemsIn(
    textOf(draft),
    (path) => {
      const place = access.toWrite(path);
      return !('denied' in place) || place.denied === 'refused';
    },
    draft.revises !== null,
  );
  if (draft.isConversion && problems.length === 0)
    problems.push(...problemsInConversion(draft.revises ?? '', textOf(draft)));
  step.record(() => {
    store.note({ problems });
    if (problems.length > 0) store.journal.log({ type: 'draft.refused', attempt, problems });
  });
  return { kind: problems.length > 0 ? 'flawed' : 'sound' };
};

export const writeDraft: DraftActor<typeof draftEffects.writeDraft> = ({ root, store }) => {
  const draft = store.get();
  const path = resolve(root, draft.target);
  if (isWritten(root, draft)) return { kind: 'written' };
  if (![null, draft.replaces].includes(occupantOf(root, draft.target))) return { kind: 'occupied' };
  writeFile(dirname(path), basename(path), {
    bytes: Buffer.from(textOf(draft)),
    mode: (statAt(path)?.mode ?? 0o644) & 0o777,
  });
  return { kind: 'written' };
};

export const deliveryActors = { askPerson, checkDraft, writeDraft };
