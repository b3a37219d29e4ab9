import fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyOperation, readOperations } from '../../../src/core/patch/operations.ts';
import { diffOfReplacement } from '../../../src/core/patch/replacement.ts';

function replaced(content, oldText, newText) {
  const files = new Map([['a', content === null ? null : { bytes: Buffer.from(content), mode: 0o644 }]]);
  const text = (content ?? '').replaceAll('\r\n', '\n');
  for (const operation of readOperations('a', diffOfReplacement({ path: 'a', text, oldText, newText })))
    applyOperation(files, operation, 0o644);
  return files.get('a').bytes.toString();
}

test.each([
  ['a part of a line', 'one two\n', 'two', '$& 2', 'one $& 2\n'],
  ['lines of a file with CRLF', 'a\r\nb\r\nc\r\n', 'a\nb', 'x\r\ny\nz', 'x\r\ny\r\nz\r\nc\r\n'],
  ['the end of a file with no last newline', 'a\nb', 'b', 'c', 'a\nc'],
  ['text with nothing', 'a\nb\n', 'a\n', '', 'b\n'],
  ['nothing, in a new file', null, '', 'a\n', 'a\n'],
])('%s is replaced', (_, content, oldText, newText, expected) => {
  expect(replaced(content, oldText, newText)).toBe(expected);
});

test.each([
  ['is absent', 'b', 'c', /is not in a/],
  ['occurs twice', 'a', 'c', /more than once/],
  ['overlaps itself', 'aa', 'c', /more than once/],
  ['is empty', '', 'c', /already exists/],
  ['stays as it is', 'aaa', 'aaa', /are the same/],
])('old text that %s is refused', (_, oldText, newText, why) => {
  expect(() => replaced('aaa\n', oldText, newText)).toThrow(why);
});

test('whatever the lines around it look like, only the old text changes', () => {
  const text = fc
    .array(fc.constantFrom('a', '  a', '\n', '\n', '-- a', '++ b', '@@', '```', '*** End Patch', '\\'), {
      maxLength: 25,
    })
    .map((parts) => parts.join(''));
  fc.assert(
    fc.property(text, text, text, text, (before, old, next, after) => {
      expect(replaced(`${before}<${old}>${after}`, `<${old}>`, `[${next}]`)).toBe(`${before}[${next}]${after}`);
    }),
    { numRuns: 2000 },
  );
});
