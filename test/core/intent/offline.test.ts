import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { situationOf } from '../../../src/core/intent/context.ts';
import { assentIn, byRules, classifyOffline } from '../../../src/core/intent/offline/classify.ts';
import { isQuestion } from '../../../src/core/intent/offline/clauses.ts';
import { isMove, readReply } from '../../../src/core/intent/status.ts';
import { EXAMPLES } from './examples.ts';

const TEA = {
  task: 'Brew tea',
  description: 'One pot',
  status: 'new',
  stages: ['Boil', 'Steep', 'Pour out'].map((stage) => ({ stage, description: 'Use the kettle' })),
};

describe.each(Object.entries(EXAMPLES))('%s', (status, texts) => {
  test('is what each example is taken for, however it is typed', () => {
    const spellings = texts.flatMap((text) => [text, text.toUpperCase(), `  ${text.replaceAll("'", '’')}\t`]);
    expect(spellings.filter((text) => classifyOffline(text) !== status)).toEqual([]);
  });
});

test('no move survives being denied, asked about, made conditional or quoted', () => {
  const moves = [
    'go on',
    'continue',
    'move on',
    'go back',
    'undo that',
    'revert it',
    'quit',
    'stop',
    'exit',
    'cancel that',
    'skip this',
    'ship it',
  ];
  const frames = [
    "don't _",
    'do not _ yet',
    'never _',
    "I don't want to _",
    "let's not _",
    'how do I _?',
    'what happens if I _?',
    'should I _?',
    'why did it _?',
    'if it fails, _',
    '_ when the tests pass',
    'maybe _',
    'the docs say to _',
    "I can't _",
    'did you _?',
    'no need to _',
    'thanks, no need to _',
    'there is no reason to _',
    'no time to _',
    'no wish to _',
    '_? no need',
    'instead of having you _',
    'rather than _',
  ];
  const texts = frames.flatMap((frame) => moves.map((move) => frame.replace('_', move)));
  expect(texts.filter((text) => isMove(classifyOffline(text)))).toEqual([]);
});

test.each([
  ['no going back', 'UNKNOWN'],
  ['no go back', 'PREVIOUS'],
  ['no, I need to go back', 'PREVIOUS'],
  ['no need to go back, continue', 'NEXT'],
  ['no need to stop, next', 'NEXT'],
])('"%s" is %s', (text, status) => expect(classifyOffline(text)).toBe(status));

test.each([
  ['go to steep', 1, 'NEXT'],
  ['go to steep', 3, 'PREVIOUS'],
  ['go to the last stage', 1, 'UNKNOWN'],
  ["I'm at stage 3, back to stage two", 1, 'PREVIOUS'],
  ['done with pour out', 'pour OUT', 'NEXT'],
  ['done with steep', 1, 'UNKNOWN'],
  ['which kettle?', 1, 'HELP'],
])('"%s" at stage %s is %s', (text, stage, status) => {
  expect(classifyOffline(text, situationOf(text, { ...TEA, current_stage: stage }))).toBe(status);
});

test.each([
  ['at stage 2, next', 2],
  ["I'm on the third step", 3],
  ["we're at pour out now", 3],
  ['move on to stage 2', 1],
  ['I was at stage 3', 1],
  ['at stage 9', 1],
  ["I'm in two minds", 1],
])('"%s" puts a person whose context says 1 at stage %i', (text, stage) => {
  expect(situationOf(text, { ...TEA, current_stage: 1 }).stage).toBe(stage);
});

test('a custom rule holds unless it is denied or asked about', () => {
  const rules = { NEXT: ['weiter', 'make it so', '🚀'], EXIT: ['weiter morgen'] };
  const texts = [
    'Weiter!',
    'ok, make it so',
    '🚀',
    'weiter morgen',
    "don't make it so",
    'what does weiter do?',
    'weiterhin',
  ];
  expect(texts.map((text) => byRules(text, rules))).toEqual([
    'NEXT',
    'NEXT',
    'NEXT',
    'EXIT',
    undefined,
    undefined,
    undefined,
  ]);
});

test('yes, no and questions are told apart', () => {
  expect(['y', 'Yes, please.', 'yes do it', 'go ahead'].map(assentIn)).toEqual(Array(4).fill('yes'));
  expect(['n', 'No thanks', 'no, keep it', "don't"].map(assentIn)).toEqual(Array(4).fill('no'));
  expect(['yes?', 'yes, but why', 'yes, no', 'thanks', ''].map(assentIn)).toEqual(Array(5).fill(undefined));
  expect(['next?', 'ok what now', 'can we go on', 'go on', 'do it again'].map(isQuestion)).toEqual([
    true,
    true,
    true,
    false,
    false,
  ]);
});

test.each([
  ['NEXT: it has boiled, so no need to EXIT', 'NEXT'],
  ['**Previous**: they want to go back', 'PREVIOUS'],
  ['<think>NEXT or EXIT?</think>\nEXIT', 'EXIT'],
  ['```json\n{"status": "CARE", "message": "worried"}\n```', 'CARE'],
  ['Status code: HELP', 'HELP'],
  ['I would say HELLO here.', 'HELLO'],
  ...[
    'Next time, ask better.',
    'Hello, how can I help?',
    'Either NEXT or EXIT',
    'It is not NEXT',
    'NEXTLY',
    'ERROR: no',
    '',
  ].map((reply) => [reply, undefined]),
])('the reply %j is read as %s', (reply, intent) => expect(readReply(reply)?.intent).toBe(intent));

test('any mix of its own words gets an answer', () => {
  const words = fc.constantFrom(...Object.values(EXAMPLES).flat().join(' ').split(' '));
  fc.assert(
    fc.property(fc.array(words, { maxLength: 200, size: 'max' }), (text) => {
      expect(Object.keys(EXAMPLES)).toContain(classifyOffline(text.join(' ')));
    }),
    { seed: 6, numRuns: 300 },
  );
});
