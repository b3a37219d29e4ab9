import { expect, test } from 'vitest';
import { printable, printableJson } from '../../../src/core/text/printable.ts';

const HOSTILE = [
  '\x1b[2J',
  '\x1b]0;title\x07',
  '\x1b]52;c;aGk=\x1b\\',
  '\x9b31m',
  '\r',
  '\b',
  '\0',
  '\x7f',
  '\u202E',
  '\x1b',
];

test.each(HOSTILE)('%j reaches neither a terminal nor a JSON line raw', (sequence) => {
  const text = `a ${sequence} b`;
  expect(printable(text) + printableJson(text)).toMatch(/^[ -~]*$/);
  expect(JSON.parse(printableJson(text))).toBe(text);
});

test('ordinary text is untouched', () => expect(printable('naïve\t日本語 👩‍💻\n')).toBe('naïve\t日本語 👩‍💻\n'));
