import { expect, test } from 'vitest';
import { classifyOffline, isTentative } from '../../../src/core/intent/offline/classify.ts';
import { skipIn } from '../../../src/core/intent/offline/moves.ts';
import { isMove } from '../../../src/core/intent/status.ts';
import { AT_WORK, PLAIN_MOVES, QUESTIONS } from './staying.ts';

test.each(QUESTIONS)('"%s" needs a yes, with or without a question mark', (text) => {
  expect([isTentative(text), isTentative(`ok, ${text}`), isTentative(`${text}?`)]).toEqual([true, true, true]);
});

test.each(AT_WORK)('"%s" is no move, and needs a yes if a model takes it for one', (text) => {
  expect([isMove(classifyOffline(text)), isTentative(text)]).toEqual([false, true]);
});

test.each(PLAIN_MOVES)('"%s" is a move that needs no yes', (text) => {
  expect([isMove(classifyOffline(text)), isTentative(text)]).toEqual([true, false]);
});

test("a phrase of the user's own needs no yes, unless it is asked", () => {
  const texts = ['Got it!', 'got it?', 'got it, working on it'];
  expect(texts.map((text) => isTentative(text, {}, { NEXT: ['got it'] }))).toEqual([false, true, true]);
});

test.each([
  ['asked', ['skip', 'Skip it!', 'skip this task', "ok, let's just skip that one", 'skip it and move on']],
  ['suggested', ['can we skip it', 'skip?', 'skip task 2', 'skip it, it is not needed', 'leave this one out']],
  ['mentioned', ["don't skip", 'skip the next one', 'skip it if it fails', 'skip blank lines']],
  ['mentioned', ['drop it', 'go on without it', 'mark it as skipped']],
  [null, ['go on', 'undo that', 'the tests pass, next', '']],
])('a skip is %s in %j', (kind, texts) => expect(texts.map(skipIn)).toEqual(texts.map(() => kind)));
