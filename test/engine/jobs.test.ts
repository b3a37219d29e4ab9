import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { readPlan } from '../../src/core/plan/read.ts';
import { Schedule } from '../../src/core/plan/schedule.ts';
import { attempts, nth, Project, statuses } from '../support/project.ts';
import { call, create, patch, planOf, range, replace, replies, writeParts } from '../support/replies.ts';

const independent = (count, fields = (_number) => '') => planOf(count, (n) => `Depends: none\n${fields(n)}`);
const slowly = (script, delayMs) => script.map((reply, index) => (index === 0 ? { ...reply, delayMs } : reply));
const leftOver = (project) => [
  project.changes(),
  project.git('worktree', 'list').split('\n').length,
  project.git('branch'),
  project.git('log', '--merges'),
];
const NOTHING = [[], 1, '* main', ''];

/** The tasks that were running whenever one began. */
function overlapsIn(project) {
  const running = new Set();
  return project.eventsOf('task.status').flatMap(({ task, status }) => {
    if (status === 'in progress') return [[...running.add(task)]];
    running.delete(task);
    return [];
  });
}

describe('the schedule', () => {
  const roundsOf = (text, jobs) =>
    new Schedule(readPlan(Buffer.from(text)).tasks)
      .rounds(jobs, 100)
      .map((round) => round.join('+'))
      .join(' ');
  const depending = (...lists) => planOf(lists.length, (n) => lists[n - 1]);

  test.each([
    ['tasks follow one another unless they say otherwise', planOf(3), '1 2 3'],
    [
      'the longest chain goes first',
      depending('Depends: none', 'Depends: none', 'Depends: none', 'Depends: 3', 'Depends: 4'),
      '3+1 4+2 5',
    ],
    [
      'files, folders and globs that overlap keep tasks apart',
      independent(4, (n) => `Files: \`${['src/a.js', 'src/', 'src/*.js', 'docs/a.md'][n - 1]}\``),
      '1+4 2 3',
    ],
    ['order passes through a task that is done', '- [ ] One\n- [x] Two\n- [ ] Three\n', '1 3'],
    [
      '[P] tasks go together within a phase',
      '## Phase 1\n- [ ] T001 Add a\n- [ ] T002 [P] Add b\n- [ ] T003 [P] Add c\n## Phase 2\n- [ ] T004 [P] Add d\n- [ ] T005 Add e (depends on T001)\n',
      '1 2+3 4 5',
    ],
    [
      "Task Master's lists are followed",
      JSON.stringify({
        tasks: [[], [], [1, 2]].map((dependencies, index) => ({
          id: index + 1,
          title: 'Add',
          status: 'pending',
          dependencies,
        })),
      }),
      '1+2 3',
    ],
  ])('%s', (_, plan, rounds) => expect(roundsOf(plan, 2)).toBe(rounds));

  test('is shown by check', async () => {
    const project = new Project({ files: { 'plan.md': independent(3) } });
    expect((await project.typed([], 'check', '--jobs', '2')).stdout).toContain('Schedule on 2 jobs: 1 + 2 → 3');
  });
});

test('tasks run side by side, up to the number of jobs, and land as a commit each', async () => {
  const plan = independent(5, (n) => `Files: \`parts/${n}.txt\`${n === 2 ? ', `parts/1.txt`' : ''}`);
  const project = new Project({ files: { 'plan.md': plan }, script: writeParts(5) });
  expect((await project.run({ jobs: 3 })).state).toBe('completed');
  expect(overlapsIn(project)[2]).toEqual([1, 3, 4]);
  expect(overlapsIn(project).filter((tasks) => tasks.length > 3 || (tasks.includes(1) && tasks.includes(2)))).toEqual(
    [],
  );
  expect(
    range(5)
      .map((back) => project.filesOf(`HEAD~${back - 1}`))
      .sort(),
  ).toEqual(range(5).map((n) => [`parts/${n}.txt`]));
  expect(leftOver(project)).toEqual(NOTHING);
});

test.each([
  [{ commit: false }, true],
  [{}, false],
  [{ step: true }, true],
])('more than one job is refused with %j, in git: %s', async (options, git) => {
  await expect(new Project({ git }).run({ jobs: 2, ...options })).rejects.toMatchObject({ code: 'BAD_SETTINGS' });
});

test('a workspace is outside the project, has what is installed, and tests its own sources', async () => {
  const show =
    'pwd; cat node_modules/dep/index.js node_modules/own/value.txt node_modules/absolute/value.txt "$(cat .venv/lib/own.pth)/value.txt" .env.local';
  const project = new Project({
    files: {
      'plan.md': independent(1, () => 'Test: `sh show.sh`'),
      'show.sh': `${show}; true`,
      'own/value.txt': 'old\n',
      '.gitignore': 'node_modules\n.venv\n.env.local',
    },
    script: replies(1, replace('own/value.txt', 'old', 'new'), call('run_tests', { command: 'sh show.sh' })),
  });
  for (const [path, text] of Object.entries({
    'node_modules/dep/index.js': 'installed\n',
    '.venv/pyvenv.cfg': '',
    '.venv/lib/own.pth': project.at('own'),
    '.env.local': 'local\n',
  }))
    project.write(path, text);
  fs.symlinkSync('../own', project.at('node_modules/own'));
  fs.symlinkSync(project.at('own'), project.at('node_modules/absolute'));
  await project.run({ jobs: 2 });
  const output = project.results()[1];
  expect(output).toMatch(/installed\nnew\nnew\nnew\nlocal/);
  expect([
    output.includes(project.outside),
    project.read('.venv/lib/own.pth'),
    project.read('node_modules/dep/index.js'),
  ]).toEqual([false, project.at('own'), 'installed\n']);
});

describe('a task that meets the work of another', () => {
  const files = { 'plan.md': independent(2), 'list.txt': `first\n${'middle\n'.repeat(9)}last\n` };
  /** Task 2 has begun when task 1 lands, and comes after it. */
  const meeting = (one, two, again = []) => [
    ...replies(1, one),
    ...slowly(replies({ task: 2, attempt: 1 }, two), 1500),
    ...replies({ task: 2, attempt: 2 }, again),
  ];

  test('lands on top of it, if their lines differ', async () => {
    const project = new Project({
      files,
      script: meeting(replace('list.txt', 'first', 'one'), replace('list.txt', 'last', 'two')),
    });
    expect(attempts(await project.run({ jobs: 2 }))).toEqual([1, 1]);
    expect(project.read('list.txt')).toMatch(/^one\n.*two\n$/s);
    await project.command('rewind', '1');
    expect([project.read('list.txt'), project.changes()]).toEqual([files['list.txt'], []]);
  });

  test('is never moved into a function that only looks alike', async () => {
    const body = (name) => [
      `function ${name}() {`,
      '  prepare();',
      '  let a = 1;',
      '  let b = 2;',
      '  return a;',
      '  // end',
      '  finish();',
      '}',
    ];
    const change = (line) =>
      patch(
        'two.txt',
        '@@ -3,3 +3,3 @@',
        ' function one() {',
        '   prepare();',
        '   let a = 1;',
        '   let b = 2;',
        '-  return a;',
        `+${line}`,
      );
    const project = new Project({
      files: { ...files, 'two.txt': `${[...body('one'), ...body('other')].join('\n')}\n` },
      script: meeting(change('  return b;'), change('  return a + b;'), create('again.txt', 'x')),
    });
    expect(attempts(await project.run({ jobs: 2 }))).toEqual([1, 2]);
    expect(project.read('two.txt').match(/return .*/g)).toEqual(['return b;', 'return a;']);
  });

  test.each([
    [
      'in the same line',
      {},
      [replace('list.txt', 'first', 'one'), replace('list.txt', 'first', 'two'), replace('list.txt', 'one', 'both')],
      /task 1 has changed the same part of list.txt.*\+two/s,
    ],
    [
      'in a new file',
      {},
      [create('new.txt', 'one'), create('new.txt', 'two'), replace('new.txt', 'one', 'both')],
      /same part of new.txt/,
    ],
    [
      'only in the tests',
      { 'test.sh': 'if [ -f a ] && [ -f b ]; then echo "FAIL: a and b"; exit 1; fi' },
      [create('a', 'a'), create('b', 'b'), create('c', 'c')],
      /not together with task 1.*FAIL: a and b/s,
    ],
  ])('%s is tried again on the new base, with the evidence, at no cost', async (_, more, patches, evidence) => {
    const project = new Project({ files: { ...files, ...more }, script: meeting(...patches) });
    const status = await project.run({ jobs: 2, maxAttempts: 1 });
    expect([status.state, attempts(status), project.commits(), leftOver(project)]).toEqual([
      'completed',
      [1, 2],
      ['Write part 1', 'Write part 2'],
      NOTHING,
    ]);
    expect(project.conversation(2, 2).opening.text).toMatch(evidence);
  });
});

describe('the gates of several jobs', () => {
  const gating = (test) =>
    new Project({
      files: { 'plan.md': independent(3), 'test.sh': `[ "$(ls parts)" != 0.txt ] || exit 0; ${test}` },
      script: writeParts(3),
    });

  test('run side by side, each with its own number, and only once', async () => {
    const project = gating(
      'touch $OUTSIDE/job-$AGENTIC_FLOW_JOB; until ls $OUTSIDE/job-1 $OUTSIDE/job-2 $OUTSIDE/job-3; do sleep 0.05; done; echo >> $OUTSIDE/runs',
    );
    expect([attempts(await project.run({ jobs: 3, testTimeout: 30 })), project.read('../runs')]).toEqual([
      [1, 1, 1],
      '\n\n\n',
    ]);
  });

  test('take turns if the settings say so', async () => {
    const project = gating('mkdir $OUTSIDE/port || touch $OUTSIDE/clash; sleep 0.3; rmdir $OUTSIDE/port');
    expect([(await project.run({ jobs: 3, serialTests: true })).state, project.has('../clash')]).toEqual([
      'completed',
      false,
    ]);
  });
});

describe('when a task fails', () => {
  const failing = () =>
    new Project({
      files: { 'plan.md': planOf(4, (n) => `Depends: ${n === 3 ? 1 : 'none'}`) },
      script: [...replies(1, create('parts/1.txt', 'bad')), ...slowly(writeParts(4).slice(2), 1500)],
    });

  test.each([
    [{ jobs: 2 }, ['failed', 'completed', 'pending', 'pending']],
    [{ jobs: 2, keepGoing: true }, ['failed', 'completed', 'pending', 'completed']],
    [{ keepGoing: true }, ['failed', 'completed', 'pending', 'completed']],
  ])('with %j the run halts on %j', async (options, expected) => {
    const project = failing();
    const status = await project.run({ maxAttempts: 1, ...options });
    expect([status.reason.code, statuses(status), leftOver(project)]).toEqual([
      'ATTEMPTS_EXHAUSTED',
      expected,
      NOTHING,
    ]);
  });
});

test("the user's uncommitted file holds up only its own task, whose work is kept", async () => {
  const project = new Project({
    files: { 'plan.md': independent(2) },
    script: [...replies(1, replace('parts/0.txt', 'zero', 'one')), ...slowly(writeParts(2).slice(2), 800)],
  });
  project.write('parts/0.txt', 'mine\n');
  const paused = await project.run({ jobs: 2 });
  expect([paused.reason.code, statuses(paused), project.read('parts/0.txt'), leftOver(project)[1]]).toEqual([
    'USER_CHANGES',
    ['in progress', 'completed'],
    'mine\n',
    1,
  ]);
  project.git('checkout', '.');
  expect([attempts(await project.resume()), project.read('parts/0.txt')]).toEqual([[1, 1], 'one\n']);
});

test.each([
  [1, 3],
  [3, 1],
])(
  'a run that is cut off with %i jobs goes on with %i, and a decision between them takes only its own task',
  async (before, after) => {
    const project = new Project({ files: { 'plan.md': independent(4) }, script: writeParts(4) });
    await project.run({ jobs: before, stopAt: nth(before, 'tool.used') });
    expect((await project.command('skip', '2')).code).toBe(0);
    const status = await project.resume({ jobs: after });
    expect([statuses(status), project.has('parts/2.txt'), leftOver(project)]).toEqual([
      ['completed', 'skipped', 'completed', 'completed'],
      false,
      NOTHING,
    ]);
  },
);

test('jobs work in a project with no commit yet', async () => {
  const project = new Project({
    files: { 'plan.md': independent(3, () => '').replace('sh test.sh', 'true') },
    script: writeParts(3),
  });
  project.git('update-ref', '-d', 'HEAD');
  expect([
    (await project.run({ jobs: 2 })).state,
    project.git('ls-files', 'parts/[123].txt').split('\n').length,
  ]).toEqual(['completed', 3]);
});

test("what tests wrote while they ran on another task's failed work is gone before a task's own gate", async () => {
  // Task 1's gate waits until task 2's workspace has been spoilt by a run on top of it.
  const sh = `[ ! -e out ] || exit 1
    [ -e parts/bad ] || exit 0
    touch out "$OUTSIDE/begun"; [ ! -e parts/2.txt ] || touch "$OUTSIDE/spoilt"
    until [ -e "$OUTSIDE/spoilt" ]; do sleep 0.05; done; exit 1`;
  const agentCommand = `[ $AGENTIC_FLOW_TASK = 2 ] || exec touch parts/bad
    until [ -e "$OUTSIDE/begun" ]; do sleep 0.05; done; touch parts/2.txt`;
  const project = new Project({ files: { 'plan.md': independent(2), '.gitignore': 'out', 'test.sh': sh } });
  const status = await project.run({ jobs: 2, maxAttempts: 1, keepGoing: true, model: undefined, agentCommand });
  expect([project.has('../spoilt'), statuses(status)]).toEqual([true, ['failed', 'completed']]);
});
