import { expect, test } from 'vitest';
import { excerptOf, failuresOf, firstFailure } from '../../../src/core/text/excerpt.ts';

const noise = (line) => `${line}\n`.repeat(20_000);

test('short output is kept whole', () => expect(excerptOf('a\nb', 100)).toBe('a\nb'));

test.each(['ok 1 - handles an error', 'warning: this error is deprecated', 'x'.repeat(50)])(
  'a failure survives in the middle of "%s"',
  (line) => {
    const excerpt = excerptOf(`first\n${noise(line)}not ok 7 - sums\n  wanted: 3\n${noise(line)}last`, 4000);
    expect(excerpt).toMatch(
      /^first\n[\s\S]*lines cut[\s\S]*not ok 7 - sums\n {2}wanted: 3[\s\S]*lines cut[\s\S]*last$/,
    );
    expect(excerpt.length).toBeLessThan(4000);
  },
);

test('one endless line is cut too', () => expect(excerptOf('x'.repeat(1e6), 1000).length).toBeLessThanOrEqual(1000));

test('the first failure is not a passing test that mentions one', () => {
  expect(firstFailure('ok 1 - fails politely\nError: warming up\nnot ok 2 - sums\n# fail 1')).toBe('not ok 2 - sums');
});

test('a model is spared the tests that passed', () => {
  expect(failuresOf('\n  ✔ adds\n  1) divides\n\n\n\ntest a::b ... ok\nt.py::c PASSED [ 50%]\n1 failing\n', 1000)).toBe(
    '1) divides\n\n1 failing',
  );
});
