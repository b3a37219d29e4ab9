import { createTwoFilesPatch } from 'diff';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { PatchError } from '../../../src/core/patch/hunk.ts';
import { applyOperation, readOperations } from '../../../src/core/patch/operations.ts';
import { decode, encode } from '../../../src/core/text/encoding.ts';

const RUNS = { seed: 20_261_225, numRuns: 2000 };

function apply(before, diff) {
  const files = new Map([['f', { bytes: Buffer.from(before), mode: 0o644 }]]);
  for (const operation of readOperations('f', diff)) applyOperation(files, operation, 0o644);
  return files.get('f')?.bytes;
}

function applyOrRefuse(before, diff) {
  try {
    return apply(before, diff);
  } catch (error) {
    if (error instanceof PatchError) return 'refused';
    throw error;
  }
}

const textOf = (lines, ending = '\n') => lines.map((line) => line + ending).join('');
const diffOf = (before, after, context = 3) =>
  createTwoFilesPatch('a/f', 'b/f', before, after, undefined, undefined, { context });

/** Few and awkward lines, so that files repeat themselves and look like diffs. */
const awkward = fc.constantFrom(
  '',
  'a',
  'b',
  '}',
  '  x',
  '-- y',
  '++ z',
  '--',
  '@@',
  '```',
  '$&',
  '\\',
  '+',
  'é',
  'It ends here.',
);
const edits = (line) =>
  fc.array(fc.tuple(line, fc.constantFrom('keep', 'keep', 'keep', 'keep', 'remove', 'add')), {
    minLength: 1,
    maxLength: 60,
    size: 'max',
  });
const sidesOf = (script) =>
  ['add', 'remove'].map((absent) => script.filter(([, fate]) => fate !== absent).map(([line]) => line));
const changed = (scripts) => scripts.map(sidesOf).filter(([before, after]) => textOf(before) !== textOf(after));
const repetitive = changed(edits(awkward));
const distinct = changed(
  edits(awkward).map((script) => script.map(([line, fate], index) => [`${line} ${index}`, fate])),
);

const SLIPS = {
  counts: (diff, by) =>
    diff.replace(
      /^@@ -(\d+),(\d+) \+(\d+),(\d+)/gm,
      (_, a, b, c, d) => `@@ -${a},${Number(b) + by} +${c},${Number(d) + by}`,
    ),
  start: (diff, by) => diff.replace(/^@@ -(\d+)/gm, (_, start) => `@@ -${Number(start) + by}`),
  bare: (diff) => diff.replace(/^@@.*/gm, '@@'),
  marker: (diff) => `${diff}*** End Patch\n`,
  padding: (diff) => `${diff}\n \n`,
  fence: (diff) => `\`\`\`diff\n${diff}\`\`\`\n`,
};
const slipped = (diff, slips, by) => slips.reduce((text, slip) => SLIPS[slip](text, by), diff);

test('an exact diff gives exactly the new file, with any amount of context, with or without a final newline', () => {
  const property = fc.property(repetitive, fc.nat(4), fc.boolean(), fc.boolean(), (sides, context, ...areCut) => {
    const [before, after] = sides.map((lines, index) =>
      areCut[index] ? textOf(lines).replace(/(?<=.)\n$/, '') : textOf(lines),
    );
    expect(apply(before, diffOf(before, after, context)).toString()).toBe(after);
  });
  fc.assert(property, RUNS);
});

test("a diff with models' slips is applied, and keeps the file's encoding and line ends", () => {
  const saved = fc.record({
    encoding: fc.constantFrom('utf8', 'utf16le', 'utf16be'),
    ending: fc.constantFrom('\n', '\r\n'),
  });
  const property = fc.property(
    distinct,
    fc.subarray(Object.keys(SLIPS)),
    fc.integer({ min: 1, max: 40 }),
    saved,
    ([before, after], slips, by, { encoding, ending }) => {
      fc.pre(before.length > 0);
      const bytesOf = (lines) => encode({ text: textOf(lines, ending), encoding, hasBom: true });
      expect(apply(bytesOf(before), slipped(diffOf(textOf(before), textOf(after)), slips, by))).toEqual(bytesOf(after));
    },
  );
  fc.assert(property, RUNS);
});

test('in a file that repeats itself, a diff with no line numbers is applied rightly or refused', () => {
  const property = fc.property(
    repetitive,
    fc.subarray(['marker', 'padding', 'fence']),
    fc.integer({ min: 1, max: 3 }),
    ([before, after], slips, context) => {
      const diff = slipped(diffOf(textOf(before), textOf(after), context), ['bare', ...slips]);
      expect([textOf(after), 'refused']).toContain(applyOrRefuse(textOf(before), diff).toString());
    },
  );
  fc.assert(property, RUNS);
});

test('any text at all is applied or refused, and never a fault', () => {
  const piece = fc.oneof(
    fc.string(),
    awkward,
    fc.constantFrom(
      '-a',
      '+b',
      ' a',
      '@@ -1,0 +1 @@',
      '--- a/f',
      '+++ b/f',
      '--- /dev/null',
      '+++ /dev/null',
      'rename to g',
      '*** Delete File: f',
      '\\ No newline',
    ),
  );
  fc.assert(
    fc.property(fc.array(awkward), fc.array(piece), (file, diff) => void applyOrRefuse(textOf(file), diff.join('\n'))),
    RUNS,
  );
});

test('whatever bytes are read as text are written back unchanged', () => {
  const property = fc.property(
    fc.constantFrom([], [0xef, 0xbb, 0xbf], [0xff, 0xfe], [0xfe, 0xff]),
    fc.uint8Array(),
    (mark, rest) => {
      const bytes = Buffer.from([...mark, ...rest]);
      const text = decode(bytes);
      expect(text ? encode(text) : bytes).toEqual(bytes);
    },
  );
  fc.assert(property, RUNS);
});

test.each([
  ['too long', `@@\n+${'x'.repeat(2_000_000)}`, /limit is 2000000/],
  ['of too many hunks', '@@\n-a\n+b\n'.repeat(501), /500 hunks/],
  ['that nearly matches everywhere', `@@\n${' a\n'.repeat(100_000)}-b\n`, /does not match/],
])('a diff %s is refused', (_, diff, message) => expect(() => apply('a\n'.repeat(1_000_000), diff)).toThrow(message));
