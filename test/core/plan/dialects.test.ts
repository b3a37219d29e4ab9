import { describe, expect, test } from 'vitest';
import { readPlan } from '../../../src/core/plan/read.ts';
import { withMarks } from '../../../src/core/plan/tick.ts';

const bytesOf = (lines) => Buffer.from(`${lines.join('\n')}\n`);
const read = (lines, choice) => readPlan(bytesOf(lines), choice);
const gist = ({ tasks }) => tasks.map(({ title, done }) => `${done ? '+' : '-'}${title}`);
const table = (header, ...rows) => [header, header.replace(/[^|]+/g, '-'), ...rows].map((row) => `| ${row} |`);
const issue = (fields) => JSON.stringify({ status: 'open', issue_type: 'task', ...fields });

/** In each, the pump is done and the valve is not. */
const PLANS = {
  cursor: [
    '---',
    'name: Pond',
    'todos:',
    '  - id: pump',
    '    content: Add the pump',
    '    status: completed',
    '  - id: valve',
    '    content: "Add the valve"',
    '    status: in_progress # soon',
    '    dependencies: [pump]',
    '---',
    '## Flow',
    '1. Fill',
    '2. Drain',
  ],
  bmad: [
    '# Story 2.1: Pond',
    '## Acceptance Criteria',
    '1. It fills',
    '## Tasks / Subtasks',
    '- [x] Add the pump',
    '  - [x] Task 1.1: Wire it',
    '- [ ] Add the valve',
    '## Dev Notes',
    'Use brass.',
  ],
  execplan: [
    '# Pond',
    '## Progress',
    '- [x] (2026-01-02 10:00Z) Add the pump',
    '- [ ] Add the valve',
    '## Plan of Work',
    '### Step 1: Pump',
    'Use brass.',
    '### Step 2: Valve',
  ],
  beads: [
    issue({ id: 'p-1', title: 'Pond', issue_type: 'epic' }),
    issue({ id: 'p-1.1', title: 'Add the pump', status: 'closed' }),
    issue({ id: 'p-3', title: 'Gone', status: 'tombstone' }),
    issue({
      id: 'p-4',
      title: 'Add the valve',
      dependencies: [
        { depends_on_id: 'p-1', type: 'blocks' },
        { depends_on_id: 'p-9', type: 'blocks' },
      ],
    }),
  ],
  table: [
    '# Teich',
    ...table('Nr | Aufgabe | Stand', '1 | Add the pump | erledigt', '2 | Add the valve | offen'),
    '',
    ...table('Stand | Bedeutung', 'offen | Noch zu tun'),
  ],
};

describe.each(Object.entries(PLANS))('%s', (dialect, lines) => {
  test('is read with no doubt', () => {
    expect(read(lines)).toMatchObject({ dialect, doubts: [] });
    expect(gist(read(lines))).toEqual(['+Add the pump', '-Add the valve']);
  });

  test.each([
    ['LF', (text) => Buffer.from(text)],
    ['CRLF and a byte order mark', (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`)],
    ['UTF-16', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
  ])('is ticked and unticked when saved with %s', (_, save) => {
    const bytes = save(bytesOf(lines).toString());
    const ticked = withMarks(bytes, readPlan(bytes).marks, (number) => number === 2);
    expect(gist(readPlan(ticked))).toEqual(['-Add the pump', '+Add the valve']);
  });
});

test.each(['cursor', 'beads'])('%s has dependencies', (dialect) =>
  expect(read(PLANS[dialect]).tasks[1].dependsOn).toEqual([1]),
);

test.each([
  ['cursor', 'Drain'],
  ['bmad', 'Use brass'],
  ['execplan', 'Use brass'],
])('each task of %s is shown the rest of the document', (dialect, words) =>
  expect(read(PLANS[dialect]).preamble).toContain(words),
);

test("GSD's tasks have their files and commands, and a checkpoint is for a person", () => {
  const task = (type, ...parts) => [`<task type="${type}">`, ...parts.map((part) => `  ${part}`), '</task>'];
  const { tasks, leftOut } = read([
    '<tasks>',
    ...task(
      'auto',
      '<name>Task 1: Add the pump</name>',
      '<files>src/a.ts, src/b.ts</files>',
      '<action>If a < b && c, pump.</action>',
      '<verify><automated>npm run build &amp;&amp; npm test</automated></verify>',
    ),
    ...task('auto', '<name>Add the valve</name>', '<verify>npm test passes with no warning</verify>'),
    ...task('checkpoint:human-verify', '<what-built>A pond</what-built>'),
    '</tasks>',
    '- [ ] It fills',
  ]);
  expect(tasks).toMatchObject([
    {
      title: 'Add the pump',
      files: ['src/a.ts', 'src/b.ts'],
      tests: ['npm run build && npm test'],
      body: expect.stringContaining('a < b && c'),
    },
    { title: 'Add the valve', tests: [] },
    { title: 'A pond', kind: 'manual' },
  ]);
  expect(leftOut.map(({ text }) => text)).toEqual(['- [ ] It fills']);
});

test('a Backlog.md file is one task, with its status', () => {
  const bytes = bytesOf([
    '---',
    'id: task-3',
    'title: Pond: add the pump',
    'status: To Do',
    '---',
    '## Implementation Plan',
    '1. Dig',
    '2. Fill',
  ]);
  const plan = readPlan(bytes);
  expect([gist(plan), plan.tasks[0].body]).toEqual([['-Pond: add the pump'], expect.stringContaining('2. Fill')]);
});

test("GitHub's issues keep their numbers, and closed ones are left out", () => {
  const issues = [
    { number: 41, title: 'Add the valve', body: 'Blocked by #7 and #12.', state: 'OPEN' },
    { number: 12, title: 'Old', body: '', state: 'CLOSED' },
    { number: 7, title: 'Add the pump', body: null, state: 'OPEN' },
  ];
  expect(read([JSON.stringify(issues, null, 1)])).toMatchObject({
    tasks: [{ id: '41', issue: 41, dependsOn: [2] }, { id: '7' }],
    leftOut: [{ text: '#12 Old' }],
  });
});

const PHASES = ['## Phase 1: Add the pump', 'Write it.', '## Phase 2: Add the valve', 'Write it.'];

describe('of several readings, the likeliest is', () => {
  test.each([
    [
      'phases, and not a checklist at the end',
      ['# Pond', ...PHASES, '## In the browser', '**Smoke test:**', '- [ ] It loads', '- [ ] It fills'],
    ],
    [
      'phases, and not boxes that cover one corner',
      ['# Pond', ...PHASES, '## Browser', '- [ ] It loads', '- [ ] It fills'],
    ],
    [
      'steps, and not those of an example',
      ['## Steps', '### Step 1: Add the pump', '### Step 2: Add the valve', '## An example', '### Step 1: Rain'],
    ],
    [
      'headings under "Changes", and not the numbered sections',
      [
        '# Pond',
        '## 1. Context',
        'Dry.',
        '## 2. Changes',
        '### Add the pump',
        'So.',
        '### Add the valve',
        'So.',
        '## 3. Risks',
        'Few.',
      ],
    ],
    [
      'the items about work, and not those of the overview',
      ['# Pond', '## Overview', '1. Water', '2. Fish', '## Implementation', '1. Add the pump', '2. Add the valve'],
    ],
    ['bold lines', ['# Pond', '**Step 1: Add the pump**', '', 'So.', '', '**Step 2: Add the valve**']],
  ])('%s', (_, lines) => expect(gist(read(lines))).toEqual(['-Add the pump', '-Add the valve']));
});

test.each([
  ['a box after the title', ['### Task 1: A [x]', '### Task 2: B [ ]']],
  ['a tick beside an empty sign', ['- ✅ A', '- ⬜ B']],
  ['its box, in a plan that is saved in a fence', ['```md', '# Pond', '- [x] A', '- [ ] B', '```']],
  ['a word before it', ['### Task 1: [DONE] A', '### Task 2: B']],
  [
    'a status with a date',
    ['### Task 1: A', '**Status:** ✅ Complete (2026-01-02)', '### Task 2: B', '**Status:** Not started'],
  ],
  ['its group', ['## Phase 1 ✅', '### Task 1: A', '## Phase 2', '### Task 2: B']],
  ['a list of progress', ['- [x] Task 1: A', '- [ ] Task 2: B', '', '### Task 1: A', 'So.', '### Task 2: B', 'So.']],
  [
    'a table of progress',
    [...table('Task | Status', '1 | Done', '2 | Open'), '', '### Task 1: A', 'So.', '### Task 2: B', 'So.'],
  ],
])('a task is done by %s', (_, lines) => expect(read(lines).tasks.map(({ done }) => done)).toEqual([true, false]));

describe('there is a doubt about', () => {
  const TWO_LISTS = [
    '# Pond',
    '## Inlet',
    '1. Add the pump',
    '2. Add the valve',
    '## Outlet',
    '- [ ] Dig',
    '- [ ] Fill',
  ];

  test.each([
    ['two lists', TWO_LISTS, /--reading numbered-items.*plan --from/s],
    ['an unknown mark', ['- [ ] A', '- [!] B'], /unknown mark .*line 2/],
    ['open boxes under a ticked one', ['- [x] A', '  - [ ] B'], /under a ticked one.*line 2/],
    ['an open box that no task has', ['- [ ] Dig', '', '## Task 1: A', '## Task 2: B'], /part of no task \(line 1/],
    ['a plan that calls itself done', ['# Pond', 'Status: Done', '', '- [ ] A'], /own status is done/],
  ])('%s', (_, lines, doubt) => expect(read(lines).doubts.join('\n')).toMatch(doubt));

  test('nothing once a person has chosen, and a wrong choice lists the right ones', () => {
    expect(read(TWO_LISTS, { asked: 'numbered-items' }).doubts.join()).not.toContain('--reading');
    expect(() => read(TWO_LISTS, { asked: 'table' })).toThrow('Its readings are boxes, numbered-items');
    expect(read(TWO_LISTS, { kept: 'table' }).reading).toBe('boxes');
  });
});

test.each(['Add __hash__ to Money', 'Add web/__tests__/a.js', 'Fill app/_lib_/x', 'Return 2*n*m'])(
  'the title %j stays as it is',
  (title) => expect(read([`- [ ] ${title}`]).tasks[0].title).toBe(title),
);

test.each([
  ['Run `npm test` inside `server/`', ['cd server && npm test']],
  ['Verify: in the `web` folder, run `npm test`', ['cd web && npm test']],
  ['Run `pytest` in `tests/test_a.py`', ['pytest']],
  ['Ejecuta `./generate.sh`', ['./generate.sh']],
])('%j lets its sub-agent run %j', (text, commands) =>
  expect(read([`- [ ] ${text}`]).tasks[0]).toMatchObject({ tests: [], commands }),
);

describe('of several tables,', () => {
  test('those of requirements and tests give way to those of the work', () => {
    const lines = [
      '# Pond',
      '## By requirement',
      ...table('ID | Requirement | Status', 'R-1 | Water stays clear | done'),
      '## Implementation',
      ...table('ID | Task | Status', 'I-1 | Add the pump | done', 'I-2 | Add the valve | todo'),
      '## Tests',
      ...table('ID | Test | Status', 'T-1 | It fills | todo'),
    ];
    expect(gist(read(lines))).toEqual(['+Add the pump', '-Add the valve']);
    expect(read(lines, { asked: 'all-tables' }).tasks).toHaveLength(4);
  });

  test('one with no status counts beside one of its kind that has', () => {
    const lines = [
      '# Pond',
      '## Water',
      ...table('# | Task | Status', '1.1 | Add the pump | done'),
      '## Drains',
      ...table('# | Task | Files', '2.1 | Add the valve | a.js'),
    ];
    expect(gist(read(lines))).toEqual(['+Add the pump', '-Add the valve']);
  });
});

test('the plain bullets of a todo list are its tasks, whatever its headings', () =>
  expect(gist(read(['# My todo', '## Soon', '- Pump', '## Later', '- Valve']))).toEqual(['-Pump', '-Valve']));

describe('plain headings', () => {
  const TWO = ['## Pump', 'It hums.', '## Valve', 'It drips.'];

  test.each([
    ['under a title', ['# Pond', 'Mind the fish.', ...TWO]],
    ['with no title, and with parts', ['## Pump', '### Motor', 'It hums.', '## Valve']],
    ['of the first level', ['# Pump', 'It hums.', '# Valve', 'It drips.']],
    ['between context and notes', ['# Pond', '## Context', 'Dry.', ...TWO, '## Notes', 'Be quick.']],
    ['of which one has steps', ['# Pond', ...TWO, '1. Off with the cap', '2. On with the seal']],
  ])('%s are the tasks, with a doubt', (_, lines) => {
    expect(gist(read(lines))).toEqual(['-Pump', '-Valve']);
    expect(read(lines).doubts.join()).toMatch(/plain headings.*little shows/);
  });

  test('lose none in their midst to its words, and one at the end is listed', () => {
    const plan = read(['# Pond', '## Pump', '## Dependencies', '## Valve', '## Notes', 'Be quick.']);
    expect(gist(plan)).toEqual(['-Pump', '-Dependencies', '-Valve']);
    expect(plan).toMatchObject({ leftOut: [{ text: '## Notes' }], preamble: expect.stringContaining('Be quick.') });
  });

  test.each([
    ['a list that has a section of its own', ['## Drain', '1. Dig', '2. Fill'], 'numbered-items'],
    ['boxes in one section', ['## Drain', '- [ ] Dig', '- [ ] Fill'], 'boxes'],
  ])('give way to %s, with a doubt', (_, more, reading) => {
    const plan = read(['# Pond', ...TWO, ...more]);
    expect([plan.reading, plan.doubts.join()]).toEqual([reading, expect.stringContaining('--reading headings')]);
  });

  test('give way to a list above them', () =>
    expect(gist(read(['# Pond', 'In this order.', '1. Dig', '2. Fill', ...TWO]))).toEqual(['-Dig', '-Fill']));

  test('stay the reading of a run whose plan gains boxes', () =>
    expect(gist(read([...TWO, '- [ ] Dig'], { kept: 'headings' }))).toEqual(['-Pump', '-Valve']));

  test.each([[['# Pond', 'It is dry.']], [['# Pond', '## Overview', 'Dry.', '## Risks', 'Few.']]])(
    'make no plan of %j',
    (lines) => expect(() => read(lines)).toThrow('no task was found'),
  );
});

test.each([
  [['### STATUS: COMPLETED', 'So.'], true],
  [['So.', '#### Status - ✅ **Done** (May)'], true],
  [['## Status: done'], true],
  [['### Status', '', 'Complete'], true],
  [['### Estado: Completado'], true],
  [['### ✅ Completed', 'So.'], true],
  [['### Status: done', '### Task 1: A'], true],
  [['### Status: in progress'], false],
  [['### Status', 'Finished pumps are green.'], false],
  [['### Done when', 'It hums.'], false],
  [['### Completed', 'The hole.', '### Remaining', 'The rest.'], false],
  [['### Status: done', 'The hole.', '### Status: open', 'The rest.'], false],
  [['### Motor', '#### Status: done', '### Hose'], false],
])('with %j below it, a phase is done: %s', (below, isDone) => {
  const next = below.includes('### Task 1: A') ? ['### Task 2: B'] : [];
  const { tasks } = read(['# Pond', '## Phase 1: A', ...below, '## Phase 2: B', ...next]);
  expect(tasks.map(({ done }) => done)).toEqual([isDone, false]);
});

test.each([
  ['items', ['## Inlet', '1. A', '## Dependencies', '2. B', '## Outlet', '3. C'], 'ABC'],
  ['items that begin under background', ['## Current state', '1. A', '2. B', '## Tasks', '3. C'], 'ABC'],
  ['items that end under checks', ['## Steps', '1. A', '2. B', '## Verification', '3. C'], 'ABC'],
  ['boxes', ['## Inlet', '1. [ ] A', '## Verification', '2. [ ] B'], 'AB'],
  ['steps', ['## Inlet', '### Step 1: A', '## Dependencies', '### Step 2: B'], 'AB'],
  ['bold lines', ['## Tasks', '**1. A**', '## Outlet', '**2. B**'], 'AB'],
  ['but not a list that starts again', ['## Inlet', '1. A', '2. B', '## Risks', '1. C'], 'AB'],
])('numbers that run on hold a list together: %s', (_, lines, titles) =>
  expect(read(['# Pond', ...lines]).tasks.map(({ title }) => title)).toEqual([...titles]),
);

test.each([
  [['1.', '2.', '3.'], table('Nro | Työ', '1 | Pumppu', '2 | Venttiili')],
  [['1.', '2.', '3.'], table('Tiedosto | Muutos', 'a.js | Uusi pumppu', 'b.js | Uusi venttiili')],
  [['Luku 1:', 'Luku 2:', 'Luku 3:'], table('Nro | Työ', 'A1 | Pumppu', 'A2 | Venttiili')],
  [['一、', '二、', '三、'], table('序 | 事', '1 | 水泵', '2 | 阀门')],
])('chapters %j beside a table in unknown words give a doubt that names it', (numbers, rows) => {
  const lines = ['# Lampi', ...numbers.flatMap((number) => [`## ${number} Tausta`, 'Kuiva.', '']), ...rows];
  expect(read(lines).doubts.join()).toContain('--reading other-tables');
  expect(read(lines, { asked: 'other-tables' }).tasks).toHaveLength(2);
});
