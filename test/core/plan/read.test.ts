import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { AgenticFlowError } from '../../../src/core/errors.ts';
import { readPlan } from '../../../src/core/plan/read.ts';
import { runOrder } from '../../../src/core/plan/schedule.ts';
import { withMarks } from '../../../src/core/plan/tick.ts';
import { encode } from '../../../src/core/text/encoding.ts';

const FOLDER = 'test/fixtures/plans';
const fixture = (name) => readFileSync(`${FOLDER}/${name}`, 'utf8');
const read = (text) => readPlan(Buffer.from(text));
const brief = ({ tasks }) => tasks.map(({ id, title, done }) => `${id} ${title}${done ? ' ✓' : ''}`);

describe('each dialect is read', () => {
  test('spec-kit', () => {
    const plan = read(fixture('spec-kit.md'));
    expect(plan).toMatchObject({
      dialect: 'spec-kit',
      tests: [],
      leftOut: [{ line: 30, why: 'it is in a code block' }],
    });
    expect(plan.tasks).toMatchObject([
      {
        id: 'T001',
        done: true,
        groups: [{ title: 'Phase 1: Setup', notes: '**Purpose**: Make room for the basket.' }],
      },
      {
        title: 'Write prices in parts/prices.txt',
        isParallel: true,
        files: ['parts/prices.txt'],
        isScoped: false,
        body: '',
      },
      { isParallel: false, dependsOn: [1, 2], line: 22 },
      { kind: 'edit' },
      { kind: 'edit', tests: [], commands: ['sh test.sh'] },
      { kind: 'edit' },
    ]);
    expect(plan.preamble).not.toContain('Phase 1');
  });

  test('Kiro', () => {
    expect(read(fixture('kiro.md'))).toMatchObject({
      dialect: 'kiro',
      tasks: [
        {
          id: '1.1',
          title: 'Write the store',
          isParallel: true,
          dependsOn: null,
          groups: [{ title: '1. Storage', notes: '- Keep it in plain files' }],
        },
        { id: '1.2', isOptional: true, body: '- _Requirements: 1.2_' },
        { id: '2.1', dependsOn: [1, 2] },
        { id: '3', kind: 'edit' },
      ],
    });
  });

  test('superpowers', () => {
    expect(read(fixture('superpowers.md'))).toMatchObject({
      dialect: 'superpowers',
      tasks: [
        {
          files: ['src/total.py', 'src/app.py', 'tests/test_total.py'],
          isScoped: false,
          tests: ['pytest tests/test_total.py'],
          commands: ['cat src/total.py'],
          expectsFailure: false,
        },
        { tests: ['pytest -k discount'], expectsFailure: true, done: true, groups: [] },
      ],
    });
  });

  test('ralphex', () => {
    expect(read(fixture('ralphex.md'))).toMatchObject({
      dialect: 'ralphex',
      tests: ['go test ./...', 'golangci-lint run'],
      tasks: [{ done: true, tests: [] }, { done: false }],
      leftOut: [{ line: 7 }, { line: 18, why: 'it is in a section about checking the work' }],
    });
  });

  test.each([
    [
      'conductor.md',
      'conductor',
      ['1 Name the colours ✓', '2 Add the switch', "3 Conductor - User Manual Verification 'Colours'"],
    ],
    ['openspec.md', 'openspec', ['1.1 Read the header ✓', '1.2 Verify email addresses', '2.1 Write the user manual']],
    ['ralph.json', 'ralph', ['US-1 List notes', 'US-2 Store notes ✓']],
    ['task-master.json', 'task-master', ['1 Set up ✓', '2 Old idea', '5 Build']],
  ])('%s', (name, dialect, tasks) =>
    expect([read(fixture(name)).dialect, brief(read(fixture(name)))]).toEqual([dialect, tasks]),
  );

  test("JSON's priorities, steps, dependencies and dropped tasks", () => {
    expect(runOrder(read(fixture('ralph.json')).tasks).map(({ id }) => id)).toEqual(['US-2', 'US-1']);
    expect(read(fixture('task-master.json')).tasks).toMatchObject([
      { body: expect.stringContaining('A step') },
      { isDropped: true },
      { dependsOn: [1] },
    ]);
  });

  test('our own, with its fields however they are written', () => {
    const plan = read(
      '# T\n\nTest: npm test\n\n## Task 1: A `b` **c**\n\nFILES: a.js, src\\b.js\n**Test:** `./check one`\nDepends: Tasks 2–3\nExpect: fail\n\n## Task 2: B\nFiles:\n- `x y.js`\nDepends: none\n## Task 3: C\nFiles: none\nTest: none\nKind: manual',
    );
    expect(plan).toMatchObject({ dialect: 'agentic-flow', title: 'T', tests: ['npm test'] });
    expect(plan.tasks).toMatchObject([
      {
        title: 'A b c',
        files: ['a.js', 'src/b.js'],
        isScoped: true,
        tests: ['./check one'],
        dependsOn: [2, 3],
        expectsFailure: true,
      },
      { files: ['x y.js'], dependsOn: [] },
      { files: [], isScoped: false, tests: [], kind: 'manual' },
    ]);
  });
});

test.each([
  [
    'any bullet',
    '* [ ] A\n+ [x] B\n• [ ] C\n-[ ] D\n\n[X] E\n☐ F\n- [] G',
    ['1 A', '2 B ✓', '3 C', '4 D', '5 E ✓', '6 F', '7 G'],
  ],
  ['numbers that start again', '## X\n1. A\n2. B\n## Y\n1. C', ['1 A', '2 B', '3 C']],
  ['boxes in an ordered list', '1. [x] A\n   - [ ] step\n2. [ ] B', ['1 A ✓', '2 B']],
  [
    'done marks in titles',
    '## Step 1: A - DONE\n## STEP 2: B (Complete)\n## step 3: C ✅\n## Step 4: Mark as done',
    ['1 A ✓', '2 B ✓', '3 C ✓', '4 Mark as done'],
  ],
  ['other languages', '## Задача 1: А\n## タスク２：ビ\n##Tâche 3 – Ç', ['1 А', '2 ビ', '3 Ç']],
  ['an unlisted language', '# Plan\n## Tehtävä 1: A\n## Tehtävä 2: B', ['1 A', '2 B']],
  ['task headings under a task heading', '## Task 1: G\n### Task 1.1: A\n## Task 2: B', ['1.1 A', '2 B']],
  [
    'front matter and comments',
    '---\ntitle: x\ntodo:\n- [ ] no\n---\n<!--\n- [ ] no\n\n-->\n<details>\n- [ ] A',
    ['1 A'],
  ],
  ['a plan that is indented as a whole', '    - [ ] A\n    - [ ] B', ['1 A', '2 B']],
  ['a check section', '## Email verification\n- [ ] A\n## Acceptance criteria\n### More\n- [ ] no', ['1 A']],
  ['a number that is no id', '- [ ] A\n- [ ] 3.5 mm jack\n- [ ] C', ['1 A', '2 3.5 mm jack', '3 C']],
  [
    'names that look like markup',
    '- [ ] Add __init__.py, src/**/*.js and List<T> <b>now</b>\n- [ ] [Link](x)',
    ['1 Add __init__.py, src/**/*.js and List<T> now', '2 Link'],
  ],
  [
    'words that are no done mark',
    '## Task 1: Set it to DONE\n## Task 2: Show a ✅\n## Task 3: C\n**Status:** Complete',
    ['1 Set it to DONE', '2 Show a ✅', '3 C ✓'],
  ],
  [
    'a tick within a sentence',
    '## Task 1: Mostrar ✅ cuando pague\n## Task 2: 支払い後に✅を表示\n## Task 3: 设置 ✅ 已完成',
    ['1 Mostrar ✅ cuando pague', '2 支払い後に✅を表示', '3 设置 ✅ 已完成 ✓'],
  ],
  ['a heading that is no check section', '## Success page\n- [ ] A', ['1 A']],
  ['a dependency in passing', '## Task 1: A\n**Depends on:** Node 18 being installed', ['1 A']],
  ['colour codes', '\x1b[1m## Task 1: A\x1b[0m\n## Task 2: B', ['1 A', '2 B']],
  ['JSON under a comment', '// made by a tool\n["A"]', ['1 A']],
  ['JSON in its fence', '```json\n["A"]\n```\n', ['1 A']],
  ['a list of strings', '["A", "B",]', ['1 A', '2 B']],
])('%s', (_, text, tasks) => expect(brief(read(text))).toEqual(tasks));

test('neither a rule nor a stray heading cuts a task short', () => {
  expect(read('## Task 1: A\nKeep this\n---\n## Notes\nAnd this\n## Task 2: B').tasks[0].body).toMatch(
    /Keep this[\s\S]*And this$/,
  );
});

test.each([
  '- Tests: make sure that `./reset.sh` is never called',
  'Test: make sure that it works',
  '- Test: `tests/a.py`',
  '```\nTest: `rm x`\n```',
])('%j is not run', (line) => {
  expect(read(`## Task 1: A\n\n${line}`).tasks[0].tests).toEqual([]);
});

test.each([
  'Run the full test suite',
  'Run `npm run lint`',
  'Run npm run build and verify that it succeeds',
  'Run tests against Postgres instead of SQLite',
  'Final checkpoint',
  'Check it by hand',
  'Add a (manual) override',
  '手動動作確認',
  'Commit the changes',
  'Write a failing test for mul',
  'Reject bad keys\n\n  Expected: the login fails',
  'Reject bad keys\n\n  Expected: failしないこと',
  'Reject bad keys\n\n  Run: `./login bad`\n  Expected: the FAIL line is gone',
  'Reject bad keys\n\n  Run: `./login bad`\n  Expected: FAIL at first, and then PASS',
  'Reject bad keys\n\n  Run: `./login bad`\n  Expected: it fails with 401',
])('the words %j give a task no kind, no command for the gate and no leave to end red', (text) =>
  expect(read(`- [ ] ${text}`).tasks[0]).toMatchObject({ kind: 'edit', tests: [], expectsFailure: false }),
);

test("a field or a format's own mark gives a task its kind, and only a field its commands", () => {
  const { tasks } = read('## Task 1: A\n\nKind: verify\nRun: `make e2e`\n\nOr run `make deploy`.');
  expect([tasks[0].kind, tasks[0].tests]).toEqual(['verify', ['make e2e']]);
  expect(read(fixture('conductor.md')).tasks.map(({ kind }) => kind)).toEqual(['edit', 'edit', 'manual']);
});

test.each([
  ['Files: src/a.js, Makefile and docs/', ['src/a.js', 'Makefile', 'docs/'], true],
  ['Files:\n- src/a.js - the parser, in short\n- `b c.js`', ['src/a.js', 'b c.js'], true],
  ['Files: src/a.js, and whatever else is needed', ['src/a.js'], false],
  ['Files: 新規ファイルなし', [], false],
  ['**Files:**\n- No changes, only a check\n- Modify: the parser in src/a.js', ['src/a.js'], false],
])('prose in %j is no file name', (field, files, isScoped) =>
  expect(read(`## Task 1: A\n\n${field}`).tasks[0]).toMatchObject({ files, isScoped }),
);

test.each([
  ['an unknown dependency', '## Task 1: A\n## Task 2: B\nDepends: 7', /line 2.*"7".*no task/],
  ['a dependency in prose', '## Task 1: A\nDepends: the parser', /"the parser"/],
  ['an ambiguous dependency', '## Task 1: A\n## Task 1: B\n## Task 2: C\nDepends: 1', /line 3.*ambiguous.*lines 1, 2/],
  ['a cycle', '## Task 1: A\nDepends: 2\n## Task 2: B\nDepends: 1', /line 1.*cycle: 1 → 2 → 1/],
  ['tasks only in a code block', '```\n- [ ] A\n```', /no task.*Line 2.*code block/],
  ['broken JSON', '{\n"tasks": [{ "title" "A" }] }', /line 2.*JSON/],
  ['several tags', '{ "a": { "tasks": ["A"] }, "b": { "tasks": ["B"] } }', /tags a, b/],
  ['JSON nested without end', `{"a":${'['.repeat(50_000)}`, /JSON/],
  ['UTF-16 with no mark', Buffer.from('- [ ] A', 'utf16le').toString(), /UTF-16 with a byte order mark/],
  ['a binary file', '\0\0\0\0\x01', /not a text file/],
])('%s is an error', (_, text, message) => expect(() => read(text)).toThrow(message));

describe('properties', () => {
  const RUNS = { seed: 20_261_225, numRuns: 300 };
  const saved = fc
    .record({
      name: fc.constantFrom(...readdirSync(FOLDER)),
      ending: fc.constantFrom('\n', '\r\n', '\r'),
      encoding: fc.constantFrom('utf8', 'utf16le', 'utf16be'),
      hasBom: fc.boolean(),
    })
    .filter(({ encoding, hasBom }) => hasBom || encoding === 'utf8');
  const bytesOf = ({ name, ending, ...form }, text = fixture(name)) =>
    encode({ text: text.replaceAll('\n', ending), ...form });

  test('a plan reads the same however it was saved', () => {
    fc.assert(
      fc.property(saved, (form) => void expect(readPlan(bytesOf(form))).toEqual(read(fixture(form.name)))),
      RUNS,
    );
  });

  test('ticking marks exactly the tasks asked for, and changes nothing else', () => {
    const property = fc.property(saved, fc.array(fc.boolean(), { minLength: 6 }), (form, wanted) => {
      const [plan, isWanted] = [read(fixture(form.name)), (number) => wanted[number - 1] || undefined];
      const ticked = withMarks(Buffer.from(fixture(form.name)), plan.marks, isWanted).toString();
      const unmarked = (text) => text.replace(/\[.\]|true|false|"(done|pending|cancelled)"/g, '');
      expect(read(ticked).tasks.map(({ done }) => done)).toEqual(
        plan.tasks.map(({ number, done }) => done || wanted[number - 1]),
      );
      expect(unmarked(ticked)).toBe(unmarked(fixture(form.name)));
      expect(withMarks(bytesOf(form), plan.marks, isWanted)).toEqual(bytesOf(form, ticked));
    });
    fc.assert(property, RUNS);
  });

  test('generated tasks are found in every layout, among decoys', () => {
    const layouts = [
      (n) => `## Task ${n}: `,
      (n) => `- [ ] T00${n} `,
      (n) => `* [ ] 1.${n} `,
      () => '- [ ] ',
      (n) => `### Step ${n} - `,
      (n) => `${n}. `,
    ];
    const decoy = fc.constantFrom('', 'Prose.', '```\n## Task 9: No\n- [ ] no\n```', '<!-- - [ ] no -->', '---');
    const titles = fc.array(fc.tuple(fc.stringMatching(/^[a-zäя]{1,8}( [a-z]{1,8}){0,3}$/), decoy), {
      minLength: 1,
      maxLength: 9,
    });
    const property = fc.property(fc.constantFrom(...layouts), titles, (layout, tasks) => {
      const text = `# Plan\n\n${tasks.map(([title, after], index) => `${layout(index + 1)}${title}\n\n${after}\n\n`).join('')}`;
      expect(read(text).tasks.map(({ title }) => title)).toEqual(tasks.map(([title]) => title));
    });
    fc.assert(property, RUNS);
  });

  test('any mixture of lines is read or refused, and never a fault', () => {
    const line = fc.oneof(
      fc.string(),
      fc.constantFrom(...readdirSync(FOLDER).flatMap((name) => fixture(name).split('\n'))),
    );
    const property = fc.property(fc.array(line, { maxLength: 40, size: 'max' }), (lines) => {
      try {
        const { tasks } = read(lines.join('\n'));
        expect(runOrder(tasks)).toHaveLength(tasks.length);
      } catch (error) {
        if (!(error instanceof AgenticFlowError)) throw error;
      }
    });
    fc.assert(property, { ...RUNS, numRuns: 3000 });
  });
});

test('a task that is struck through is dropped', () => {
  expect(read('- [ ] ~~A~~\n- [ ] B ~~c~~').tasks.map(({ isDropped }) => isDropped)).toEqual([true, false]);
});
