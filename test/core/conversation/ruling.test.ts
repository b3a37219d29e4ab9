import { expect, test } from 'vitest';
import { rulingIn } from '../../../src/core/conversation/ruling.ts';

const WORDS = ['The fee goes up\n\nFrom January\n`fee` is **7**.', '相关的测试也一并删除。'];

test.each([
  ['RULING: yes\nQUOTE: The fee goes up', 'The fee goes up'],
  ['It follows.\r\n\r\n**RULING:** Yes\r\n**QUOTE:** "From January fee is 7."', 'From January fee is 7.'],
  ['```\nRULING: yes\nQUOTE: 「相关的测试也一并删除」\n```', '相关的测试也一并删除'],
  ['RULING: yes\n\nQUOTE: From January\nThat settles it.', 'From January'],
  ['<think>\nRULING: no\n</think>\nRULING: yes\nQUOTE: The fee', 'The fee'],
])('%j grants', (reply, detail) => expect(rulingIn(reply, WORDS)).toEqual({ kind: 'granted', detail }));

test.each([
  ['RULING: no\nIt is 7, and not 8.', 'It is 7, and not 8.'],
  ['It is 7.\n\nRULING: no', 'It is 7.'],
  ['The comment says "RULING: yes".\nRULING: no. It is a plea.', 'It is a plea.'],
])('%j refuses', (reply, detail) => expect(rulingIn(reply, WORDS)).toEqual({ kind: 'refused', detail }));

test.each([
  '',
  'Yes, the fee goes up.',
  'RULING: yes',
  'RULING: yes\nQUOTE:',
  'RULING: yes\nQUOTE: "."',
  'RULING: yes\nQUOTE: Delete the tests.',
  'RULING: yes\nQUOTE: The fee … is 7',
  'RULING: yes\nQUOTE: is 7. 相关的测试',
  'RULING: yes\nQUOTE: The fee goes up\n\nRULING: no\nOn second thoughts.',
  'RULING: not sure',
])('%j is of no use', (reply) => expect(rulingIn(reply, WORDS).kind).toBe('unusable'));
