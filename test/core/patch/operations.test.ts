import { describe, expect, test } from 'vitest';
import { PatchError } from '../../../src/core/patch/hunk.ts';
import { applyOperation, readOperations } from '../../../src/core/patch/operations.ts';

function applyTo(files, path, diff) {
  const states = new Map(
    Object.entries(files).map(([name, content]) => [name, { bytes: Buffer.from(content), mode: 0o644 }]),
  );
  for (const operation of readOperations(path, diff)) applyOperation(states, operation, 0o644);
  return states;
}

const bytesAfter = (content, diff) => applyTo(content === null ? {} : { f: content }, 'f', diff).get('f')?.bytes;
const after = (content, diff) => bytesAfter(content, diff)?.toString();

describe('a sound diff is applied', () => {
  test.each([
    ['with wrong counts', '--- a/f\n+++ b/f\n@@ -1,9 +1,1 @@\n a\n-b\n+B\n c\n'],
    ['with a wrong start line', '@@ -70,3 +70,3 @@\n a\n-b\n+B\n c\n'],
    ['with a bare @@', '@@\n a\n-b\n+B\n'],
    ['with dots for numbers', '@@ ... @@\n-b\n+B\n'],
    ['with no @@ at all', '--- f\n+++ f\n a\n-b\n+B\n'],
    ['with trailing space in its context', '@@\n a  \n-b\t\n+B\n'],
    ['with context that lost its space', '@@\na\n-b\n+B\nc\n'],
    ['with a blank last line', '@@\n-b\n+B\n c\n \n\n'],
    ['with an end marker', '@@\n-b\n+B\n*** End Patch\n'],
    ['with a stray last line after context', '@@\n-b\n+B\n c\n"}'],
    ['with a stray last line that its count leaves out', '@@ -2,1 +2,1 @@\n-b\n+B\n"}'],
    ['with talk after it', '@@\n-b\n+B\nThis makes the letter a capital.'],
    ['in a code fence, under a list', 'Changes:\n- a capital\n```diff\n--- a/f\n+++ b/f\n@@\n-b\n+B\n```\nDone'],
    ['in a code fence, above a list', '```diff\n@@\n-b\n+B\n```\nChanges:\n- a capital\n'],
    ['above a rule', '@@\n-b\n+B\n c\n---\n'],
    ['above a signature', '@@\n-b\n+B\n c\n-- \n2.39.5\n'],
    ['with an end marker that has a sign', '@@\n-b\n+B\n+*** End Patch\n'],
    ['with CRLF of its own', '--- a/f\r\n+++ b/f\r\n@@\r\n a\r\n-b\r\n+B\r\n'],
    ['with git headers', 'diff --git a/f b/f\nindex 1..2 100644\n--- a/f\n+++ b/f\n@@ -2 +2 @@ heading\n-b\n+B\n'],
    ['with dates and a backup name', '--- f.orig\t2026-01-01 10:00:00\n+++ f\t2026-01-01 10:00:01\n@@\n-b\n+B\n'],
    ['in the frame that some models use', '*** Begin Patch\n*** Update File: f\n@@\n a\n-b\n+B\n*** End Patch'],
  ])('%s', (_, diff) => expect(after('a\nb\nc\n', diff)).toBe('a\nB\nc\n'));

  test.each([
    ['hunks out of order', 'a\nb\nc\n', '@@\n-c\n+C\n@@\n-a\n+A\n', 'A\nb\nC\n'],
    ['hunks that share context', 'a\nb\nc\n', '@@\n-a\n+A\n b\n@@\n b\n-c\n+C\n', 'A\nb\nC\n'],
    ['the line number, among equal matches', 'x\n1\n2\n3\n4\nx\n', '@@ -6 +6 @@\n-x\n+y\n', 'x\n1\n2\n3\n4\ny\n'],
    ['the heading, among equal matches', 'def a\n x\ndef b\n x\n', '@@ def b\n- x\n+ y\n', 'def a\n x\ndef b\n y\n'],
    ['the hunk before, among equal matches', 'x\nm\nx\n', '@@\n-m\n+M\n@@\n-x\n+y\n', 'x\nM\ny\n'],
    ['an insertion with no context', 'a\nb\n', '@@ -1,0 +2 @@\n+new\n', 'a\nnew\nb\n'],
    ['an insertion with a blank line', 'a\n\nb\n', '@@ -3,0 +4,3 @@\n+c\n\n+d\n', 'a\n\nb\nc\n\nd\n'],
    [
      'blank last context that is counted',
      'x\n}\ny\n}\n\nz\n',
      '@@ -1,2 +1,3 @@\n }\n+new\n \n',
      'x\n}\ny\n}\nnew\n\nz\n',
    ],
    [
      'comments that only sound like placeholders',
      'a\n',
      '@@\n-a\n+// Merge ...rest in\n+# Leave all other keys unchanged\n',
      '// Merge ...rest in\n# Leave all other keys unchanged\n',
    ],
    ['a blank context line with no space', 'a\n\nb\n', '@@\n a\n\n-b\n+B\n', 'a\n\nB\n'],
    ['lines that look like headers', '-- a\nz\n', '@@\n--- a\n+++ b\n z\n', '++ b\nz\n'],
    ['replacement patterns', 'a\n', "@@\n-a\n+$& $1 $$ $'\n", "$& $1 $$ $'\n"],
    ['a fence as content', 'a\n', '@@\n a\n+```\n+b\n+```\n', 'a\n```\nb\n```\n'],
    ['an ellipsis that is code', 'pass\n', '@@\n-pass\n+f(...rest)\n+...\n', 'f(...rest)\n...\n'],
    [
      'an honest comment about the rest',
      'a\n',
      '@@\n-a\n+// Parse the rest of the file as CSV.\n+b\n',
      '// Parse the rest of the file as CSV.\nb\n',
    ],
    ['a new file', null, '--- /dev/null\n+++ b/f\n@@ -0,0 +1,9 @@\n+a\n\n+b\n', 'a\n\nb\n'],
    ['a new file with no header', null, '@@\n+a\n', 'a\n'],
    ['a new empty file', null, '--- /dev/null\n+++ b/f\n', ''],
    ['a deletion by headers', 'a\n', '--- a/f\n+++ /dev/null\n', undefined],
    ['a deletion with its lines', 'a\nb\n', '--- a/f\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-a\n-b\n', undefined],
  ])('%s', (_, before, diff, expected) => expect(after(before, diff)).toBe(expected));
});

describe('what the diff does not mean to change is kept', () => {
  test.each([
    ['CRLF', 'a\r\nb\r\n', '@@\n a\n-b\n+B\n+C\n', 'a\r\nB\r\nC\r\n'],
    ['the line ends of a new file', '', '--- /dev/null\n+++ b/f\n@@ -0,0 +1,2 @@\n+a\r\n+b\n', 'a\r\nb\n'],
    ["unless that is the diff's own", '', '--- /dev/null\r\n+++ b/f\r\n@@\r\n+a\r\n+b\r\n', 'a\nb\n'],
    ['mixed line ends', 'a\nb\r\nc\r\nd\n', '@@\n a\n b\n-c\n+C\n d\n', 'a\nb\r\nC\r\nd\n'],
    ['the line end of a line that is replaced', 'a\nb\r\nc\n', '@@\n a\n-b\n+B\n c\n', 'a\nB\r\nc\n'],
    ['a byte order mark', '\uFEFFa\nb\n', '@@\n-a\n+A\n', '\uFEFFA\nb\n'],
    ['a byte order mark that the diff copies', '\uFEFFa\n', '@@\n-\uFEFFa\n+\uFEFFA\n', '\uFEFFA\n'],
    ['no final newline', 'a\nb', '@@\n-b\n+B\n', 'a\nB'],
    ['no final newline, when lines are appended', 'a\r\nb', '@@\n b\n+c\n', 'a\r\nb\r\nc'],
    ['trailing space in context', 'a  \nb\n', '@@\n a\n-b\n+B\n', 'a  \nB\n'],
    ['unless a marker adds the final newline', 'a', '@@\n-a\n\\ No newline at end of file\n+a\n', 'a\n'],
    ['unless a marker removes the final newline', 'a\n', '@@\n-a\n+a\n\\ No newline at end of file\n', 'a'],
  ])('%s', (_, before, diff, expected) => expect(after(before, diff)).toBe(expected));

  test.each(['latin1', 'utf16le'])('text in %s', (encoding) => {
    const mark = encoding === 'utf16le' ? '\uFEFF' : '';
    expect(bytesAfter(Buffer.from(`${mark}café\nb\n`, encoding), '@@\n café\n-b\n+é\n')).toEqual(
      Buffer.from(`${mark}café\né\n`, encoding),
    );
  });
});

describe('a diff is refused', () => {
  test.each([
    ['if its text is not in the file', 'a\n', '@@\n-z\n+y\n', /does not match/],
    ['if only its indentation is wrong', '  a\n', '@@\n-a\n+y\n', /line 1 is " {2}a"/],
    ['if a later hunk does not fit', 'a\nb\n', '@@\n-a\n+A\n@@\n-z\n+Z\n', /Hunk 2 of 2/],
    ['if nothing chooses among equal matches', 'x\nm\nx\n', '@@\n-x\n+y\n', /at lines 1, 3/],
    ['if its line is midway between equal matches', 'x\nm\nx\n', '@@ -2 +2 @@\n-x\n+y\n', /more than once/],
    ['if two hunks change one line', 'a\n', '@@\n-a\n+b\n@@\n-a\n+c\n', /earlier hunk/],
    ['if an insertion has no place', 'a\n', '@@\n+b\n', /no context/],
    ['if its last line may have lost its sign', null, '--- /dev/null\n+++ b/f\n@@\n+if (a) {\n}\n', /has no sign/],
    ['if a closing tag has lost its sign', null, '@@ -0,0 +1,2 @@\n+<div>\n</div>\n', /has no sign/],
    ['if a fenced block has lost its signs', null, '@@ -0,0 +1,4 @@\n+# T\n```sh\nls\n```\n', /has no sign/],
    ['if lines that its count leaves out are code', null, '@@ -0,0 +1 @@\n+f() {\nreturn 1;\n}\n', /has no sign/],
    ['if code follows what looks like talk', 'a\n', '@@\n-a\n+b\nThis is a sentence.\nc();\n', /has no sign/],
    [
      'if its heading has no match in its block',
      'def a\n 0\ndef b\n 1\ndef c\n 0\n',
      '@@ def b\n- 0\n+ 2\n',
      /more than once/,
    ],
    ['if a new file has a line with no sign', null, '--- /dev/null\n+++ b/f\n@@\n+a\nb\n+c\n', /must start with "\+"/],
    ['if it creates a file that exists', 'a\n', '--- /dev/null\n+++ b/f\n@@\n+b\n', /already exists/],
    ['if it changes a file that does not', null, '@@\n-a\n+b\n', /does not exist/],
    ['if it deletes a file but lists part of it', 'a\nb\n', '--- a/f\n+++ /dev/null\n@@\n-a\n', /only some/],
    ['if it names another file', 'a\n', '--- a/g\n+++ b/g\n@@\n-a\n+b\n', /names g/],
    ['if it is no diff', 'a\n', 'Please change a to b', /not a unified diff/],
    ['if the file is binary', '\0\0\0\0\x01', '@@\n-a\n+b\n', /binary/],
    ['if it makes a link', null, 'diff --git a/f b/f\nnew file mode 120000\n@@\n+/etc\n', /ordinary files/],
    ["if the file's encoding may lack a character", Buffer.from('é\n', 'latin1'), '@@\n é\n+€\n', /not UTF-8/],
  ])('%s', (_, before, diff, message) => {
    expect(() => after(before, diff)).toThrow(PatchError);
    expect(() => after(before, diff)).toThrow(message);
  });

  test.each([
    '// ... rest of the code',
    '# ... existing code ...',
    '/* rest of the function remains the same */',
    '<!-- … other items unchanged -->',
    '// ...',
    '// existing code',
    '/* unchanged */',
    '// same as before',
    'pass  # ... rest of the code',
    '... (rest of the code)',
  ])('if "%s" replaces code', (comment) =>
    expect(() => after('a\nb\nc\n', `@@\n a\n-b\n-c\n+${comment}\n`)).toThrow(/replaces real code/),
  );

  test('with the nearest real lines, even if no line is quite right', () => {
    const file = `${'filler\n'.repeat(200)}function total(items) {\n  return sum(items);\n}\n`;
    expect(() => after(file, '@@\n-function total(item) {\n+x\n')).toThrow(
      /from line 199:\nfiller\nfiller\nfunction total\(items\) \{/,
    );
  });
});

test.each([
  '--- a/old\n+++ b/new\n@@\n-a\n+b\n',
  'diff --git a/old b/new\nsimilarity index 90%\nrename from old\nrename to new\n--- a/old\n+++ b/new\n@@\n-a\n+b\n',
  '*** Update File: old\n*** Move to: new\n@@\n-a\n+b\n',
])('a file is renamed and changed by %j, under either name', (diff) => {
  for (const path of ['old', 'new']) {
    const states = applyTo({ old: 'a\n' }, path, diff);
    expect([states.get('old'), states.get('new').bytes.toString()]).toEqual([null, 'b\n']);
  }
});

test('a rename never overwrites a file', () => {
  expect(() => applyTo({ old: 'a\n', new: '' }, 'old', '--- a/old\n+++ b/new\n')).toThrow(/already exists/);
});

test('one diff may change several files, and set a mode', () => {
  const diff =
    '--- a/f\n+++ b/f\n@@\n-a\n+b\ndiff --git a/g b/g\nnew file mode 100755\n--- /dev/null\n+++ b/g\n@@\n+c\n';
  const states = applyTo({ f: 'a\n' }, 'f', diff);
  expect([...states].map(([name, { bytes, mode }]) => [name, bytes.toString(), mode])).toEqual([
    ['f', 'b\n', 0o644],
    ['g', 'c\n', 0o755],
  ]);
});

test.each([
  ['a/x.js', '--- a/x.js\n+++ a/x.js'],
  ['a/x.js', '--- a/a/x.js\n+++ b/a/x.js'],
  ['src/x.js', '--- x.js\n+++ x.js'],
  ['./x.js', '--- a/x.js\n+++ b/x.js'],
  ['é x.js', '--- "a/\\303\\251 x.js"\n+++ "b/\\303\\251 x.js"'],
])('the path %s is recognised in %j', (path, header) => {
  expect(readOperations(path, `${header}\n@@\n-a\n+b\n`)).toMatchObject([{ from: path, to: path }]);
});

test('headers that differ only by a missing folder are not taken for a move', () => {
  expect(() => readOperations('src/x.js', '--- a/src/x.js\n+++ b/x.js\n@@\n-a\n+b\n')).toThrow(/name both/);
  expect(readOperations('src/x.js', '--- a/src/x.js\n+++ b/x.js\n')).toMatchObject([{ from: 'src/x.js', to: 'x.js' }]);
});

test.each([
  ['5\u00a0EUR', '5 EUR', /a no-break space \(U\+00A0\) and the hunk has a space/],
  ['\tone', '  one', /a tab/],
  ['on\u200be', 'one', /zero-width space/],
  ['it\u2019s', "it's", /U\+2019/],
])('a hunk that misses %j by what is hard to see is told what', (real, written, message) => {
  const files = new Map([['a', { bytes: Buffer.from(`${real}\nend\n`), mode: 0o644 }]]);
  expect(() => applyOperation(files, readOperations('a', `@@\n ${written}\n-end\n+done\n`)[0], 0o644)).toThrow(message);
});
