import { expect, test } from 'vitest';
import { wordingIn } from '../../../src/core/rules/commit-style.ts';

test.each([
  'feat: add x\n\nIt was missing.',
  '**Subject:** feat: add x\n\n**Body:** It was missing.',
  '\n```text\nfeat: add x\n\nIt was missing.\n```\n\nLet me know if you need more!',
  'Here is a message that the hook accepts:\n\n```\nfeat: add x\n\nIt was missing.\n```',
  'Here is another:\n\n`feat: add x`\n\nIt was missing.\nCo-authored-by: Somebody',
])('a message is found in %j', (text) =>
  expect(wordingIn(text)).toEqual({ subject: 'feat: add x', body: 'It was missing.' }),
);

test.each([undefined, '', 'None.', '---'])('%j is no message', (text) => expect(wordingIn(text)).toBeUndefined());
