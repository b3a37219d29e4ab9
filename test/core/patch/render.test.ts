import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { applyPatch } from 'diff';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { changeSetOf } from '../../../src/core/patch/change-set.ts';
import { fileDiffsOf } from '../../../src/core/patch/file-diff.ts';
import { lineDiff } from '../../../src/core/patch/line-diff.ts';
import { renderDiff, sizeOf } from '../../../src/core/patch/render.ts';
import { printable } from '../../../src/core/text/printable.ts';
import { scratchFolder } from '../../support/project.ts';
import { range } from '../../support/replies.ts';

const file = (content, mode = 0o644) => ({ bytes: Buffer.from(content), mode });
const change = (path, before, after) => ({ path, before: before && file(before), after: after && file(after) });
const numbered = (count, word) => range(count).map((n) => `${word} ${n}\n`);

/** Gives a function that has git compare the two sides of some changes. */
function gitsNumstat() {
  const cwd = scratchFolder();
  const git = (...args) => execFileSync('git', args, { cwd, encoding: 'utf8' }).trim();
  git('init', '-q');
  return (changes) => {
    const trees = ['before', 'after'].map((side) => {
      for (const name of fs.readdirSync(cwd)) if (name !== '.git') fs.rmSync(join(cwd, name));
      fs.rmSync(join(cwd, '.git/index'), { force: true });
      for (const { path, [side]: state } of changes)
        if (state) fs.writeFileSync(join(cwd, path), state.bytes, { mode: state.mode });
      git('add', '-A');
      return git('write-tree');
    });
    const lines = git('diff', '--numstat', '-M', ...trees).split('\n');
    return lines.filter(Boolean).sort();
  };
}

const numstatOf = (changes) =>
  fileDiffsOf(changeSetOf(changes))
    .map(({ path, from, added, removed, notes }) => {
      const counts = notes.includes('binary file') ? '-\t-' : `${added}\t${removed}`;
      return `${counts}\t${from ? `${from} => ` : ''}${path}`;
    })
    .sort();

const LINES = [
  'a',
  'b',
  '',
  '++ counter',
  '-- counter',
  '@@ -1 +1 @@',
  'diff --git a/x b/x',
  '\x1b[31m',
  'x\ry',
  'é',
  '\u2028',
];
/** Git may pass over a line that occurs four times, and then misses the shortest diff. So none occurs that often. */
const text = fc
  .tuple(
    fc.uniqueArray(fc.tuple(fc.constantFrom(...LINES), fc.constantFrom('\n', '\n', '\n', '\r\n')), {
      selector: String,
    }),
    fc.constantFrom('', 'end'),
  )
  .map(([lines, end]) => lines.flat().join('') + end);
const SAVINGS = [
  (one) => Buffer.from(one),
  (one) => Buffer.from(`\uFEFF${one}`),
  (one) => Buffer.from(one.replace(/\r?\n/g, '\r\n')),
  (one) => Buffer.from(one, 'latin1'),
];
const mode = fc.constantFrom(0o644, 0o664, 0o755);

/** One file that is edited, saved in another way, created, deleted or moved. Its first lines are its own, so it is like no other. */
const changesTo = (name) =>
  fc
    .record({
      kind: fc.constantFrom('edit', 'save', 'create', 'delete', 'move', 'binary'),
      texts: fc.tuple(text, text),
      savings: fc.tuple(fc.constantFrom(...SAVINGS), fc.constantFrom(...SAVINGS)),
      modes: fc.tuple(mode, mode),
    })
    .map(({ kind, texts, savings, modes }) => {
      const own = ['create', 'delete', 'move'].includes(kind) ? numbered(60, name).join('') : '';
      const [before, after] = [0, 1].map((side) => ({
        bytes: savings[side](own + texts[kind === 'save' ? 0 : side] + (kind === 'binary' && side ? '\0' : '')),
        mode: modes[side],
      }));
      const [gone, come] = [
        { path: name, before, after: null },
        { path: `new-${name}`, before: null, after },
      ];
      return { create: [come], delete: [gone], move: [gone, come] }[kind] ?? [{ path: name, before, after }];
    });
const changes = fc.tuple(...range(8).map((n) => changesTo(`file${n}`))).map((all) => all.flat());

test('files, renames and counts of lines are those of git diff --numstat', () => {
  const inGit = gitsNumstat();
  fc.assert(
    fc.property(changes, (all) => void expect(numstatOf(all)).toEqual(inGit(all))),
    { numRuns: 40 },
  );
});

test.each([
  ['thousands of new lines', (lines) => lines.flatMap((line) => [line, `new ${line}`])],
  ['thousands of copied lines', (lines) => [...lines, ...lines]],
  ['every other line changed', (lines) => lines.map((line, index) => (index % 2 ? line : `new ${line}`))],
])('a large file with %s is counted as git does', (_, edit) => {
  const lines = numbered(5000, 'line');
  const all = [change('large', lines.join(''), edit(lines).join(''))];
  expect(numstatOf(all)).toEqual(gitsNumstat()(all));
});

test.each([0, 4, 5, 6, 10])('a moved file that keeps %i of its 10 lines is a rename if git says so', (kept) => {
  const [old, fresh] = [numbered(19, 'old').slice(9), numbered(19, 'new').slice(9)];
  const all = [
    change('a', old.join(''), null),
    change('b', null, [...old.slice(0, kept), ...fresh.slice(kept)].join('')),
  ];
  expect(numstatOf(all)).toEqual(gitsNumstat()(all));
});

test('the hunks turn the old text into the new', () => {
  const long = fc.array(fc.constantFrom('a\n', 'b\n', 'c\n', '}\n'), { size: 'medium' }).map((lines) => lines.join(''));
  fc.assert(
    fc.property(text, text, long, text, text, (a, b, between, c, d) => {
      const [before, after] = [a + between + c, b + between + d];
      expect(applyPatch(before, lineDiff(before, after).hunks, { autoConvertLineEndings: false })).toBe(after);
    }),
  );
});

test('a file with too many moved lines still gets a diff that holds', () => {
  const lines = numbered(3000, 'line');
  const [before, after] = [lines, lines.toReversed()].map((middle) => `start\n${middle.join('')}end\n`);
  const { hunks, ...counts } = lineDiff(before, after);
  expect([counts, applyPatch(before, hunks)]).toEqual([{ added: 3000, removed: 3000 }, after]);
});

test('a diff loses nothing on its way to a terminal, and says something of every file', () => {
  fc.assert(
    fc.property(changes.map(changeSetOf), (all) => {
      expect(printable(renderDiff(all))).toBe(renderDiff(all));
      for (const { notes, hunks } of fileDiffsOf(all)) expect(notes.join('') + hunks).not.toBe('');
    }),
  );
});

test('line ends that stay CRLF are named once, and UTF-16 is read as text', () => {
  const utf16 = (content) => Buffer.from(`\uFEFF${content}`, 'utf16le');
  expect(fileDiffsOf([change('a', 'a\r\n', 'b\r\n'), change('b', '\uFEFFa\nb\n', utf16('a\nc\n'))])).toMatchObject([
    { notes: ['line ends CRLF'], hunks: '@@ -1,1 +1,1 @@\n-a\n+b' },
    { notes: ['encoding utf8 to utf16le'], hunks: '@@ -1,2 +1,2 @@\n <U+FEFF>a\n-b\n+c' },
  ]);
});

test("a file's name cannot add a line to a diff", () =>
  expect(renderDiff([change('a\n+b', 'a\n', 'b\n')])).toMatch(/^diff --git a\/a<U\+000A>\+b b\/a<U\+000A>\+b\n/));

test('a diff of more files than fit stays short, and says how many are left out', () => {
  const diff = renderDiff(
    range(500).map((n) => change(`${n}`, null, 'x'.repeat(n))),
    2000,
  );
  expect([diff.length < 2500, diff]).toEqual([true, expect.stringMatching(/\n\[… 492 more files cut …\]$/)]);
});

test('a thousand unchanged files that are moved count as renames', () => {
  const all = range(1000).flatMap((n) => [change(`a/${n}`, `${n}\n`, null), change(`b/${n}`, null, `${n}\n`)]);
  expect(sizeOf(all)).toMatch(/^1,?000 files, \+0 −0$/);
});
