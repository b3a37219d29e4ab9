import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { events } from '../../src/engine/index.ts';
import { attempts, builtOnce, nth, Project, statuses } from '../support/project.ts';
import { create, planOf, replace, replies, writeParts } from '../support/replies.ts';

const failSecond = [
  ...writeParts(1),
  ...replies(2, create('parts/2.txt', 'bad')),
  ...replies(3, create('parts/3.txt', 'good')),
];

const halted = builtOnce(async () => {
  const project = new Project({ tasks: 3, script: failSecond });
  const status = await project.run();
  expect([status.reason.code, statuses(status), attempts(status)]).toEqual([
    'ATTEMPTS_EXHAUSTED',
    ['completed', 'failed', 'pending'],
    [1, 3, 0],
  ]);
  project.script(writeParts(3));
  return project;
});

test('each task is one commit, in the order of its dependencies', async () => {
  const project = new Project({
    files: { 'plan.md': planOf(3, (n) => ['Depends: 3', '', 'Depends: none'][n - 1]) },
    script: writeParts(3),
  });
  expect(statuses(await project.run())).toEqual(['completed', 'completed', 'completed']);
  expect([project.commits(), project.changes()]).toEqual([['Write part 3', 'Write part 1', 'Write part 2'], []]);
});

test('a retry is shown the diff, the output, the report and the analysis, and the attempt is written up', async () => {
  const first = { task: 1, attempt: 1 };
  const script = [
    { ...first, calls: [create('parts/1.txt', 'bad idea')] },
    { ...first, text: '## Summary\nAll green!\n## Analysis\nNo doubts.\n## Tests\nPassed' },
    ...replies({ task: 1, attempt: 2 }, create('parts/1.txt', 'good')),
  ];
  const project = new Project({ script });
  await project.run();
  expect(project.conversation(1, 2).opening.text).toMatch(
    /failed with exit code 1[\s\S]*FAIL: a part is bad[\s\S]*\+bad idea[\s\S]*All green!/,
  );
  const report = project.read('.agentic/attempts/task_01_attempt_1.md');
  expect(report.match(/^## .*/gm)).toEqual(['## Summary', '## Changes', '## Tests', '## Analysis']);
  expect(report).toMatch(/> All green![\s\S]*\+bad idea[\s\S]*FAIL: a part is bad[\s\S]*> No doubts/);
  expect(project.read('.agentic/tasks/task_01.md')).toMatch(/Attempt 1: Failed – .*\n- Attempt 2: Success/);
  expect(project.read('.agentic/logs/task_01_tests.log')).toMatch(/Attempt 1[\s\S]*FAIL[\s\S]*Attempt 2/);
});

test.each([
  [
    "the task's own test fails",
    { files: { 'plan.md': planOf(1, () => 'Test: `exit 3`') }, script: writeParts(1) },
    /exit code 3/,
  ],
  [
    "the plan's test fails after the task's own",
    { files: { 'plan.md': planOf(1, () => 'Test: `true`') }, script: replies(1, create('parts/1.txt', 'bad')) },
    /part is bad/,
  ],
  ['the tests hang', { files: { 'test.sh': '[ ! -e parts/1.txt ] || sleep 600' }, script: writeParts(1) }, /timed out/],
  ['its only patch is refused', { script: replies(1, replace('parts/0.txt', 'absent', 'x')) }, /nothing was changed/],
  [
    'a change is undone',
    { script: replies(1, replace('parts/0.txt', 'zero', 'x'), replace('parts/0.txt', 'x', 'zero')) },
    /nothing was changed/,
  ],
])('a task is not completed if %s', async (_, setUp, message) => {
  const project = new Project(setUp);
  expect((await project.run({ maxAttempts: 1, testTimeout: 2 })).reason.message).toMatch(message);
  expect([project.commits(), project.changes()]).toEqual([[], []]);
});

describe('a halted run', () => {
  test('gets no new attempts from resume or run alone, but does from a higher limit', async () => {
    const project = await halted();
    expect([attempts(await project.resume()), attempts(await project.run())]).toEqual([
      [1, 3, 0],
      [1, 3, 0],
    ]);
    expect(attempts(await project.resume({ maxAttempts: 4 }))).toEqual([1, 4, 1]);
  });

  test('goes on when the failed task is reworded', async () => {
    const project = await halted();
    project.edit('plan.md', 'The body of part 2.', 'Make it good.');
    expect((await project.resume()).state).toBe('completed');
    expect(project.conversation(2, 4).opening.text).toContain('Make it good.');
    expect(project.read('.agentic/plan.md')).toContain('Make it good.');
  });

  test.each([
    ['skipped', 'skipped', 2],
    ['Done', 'completed', 2],
    ['pending', 'completed', 3],
  ])('obeys "%s" in status.md', async (word, status, commits) => {
    const project = await halted();
    project.edit('.agentic/status.md', 'Task 2: failed', `Task 2: ${word}`);
    expect(statuses(await project.resume())).toEqual(['completed', status, 'completed']);
    expect(project.commits()).toHaveLength(commits);
  });

  test('names the line of a status that it cannot read', async () => {
    const project = await halted();
    project.edit('.agentic/status.md', 'Task 2: failed', 'Task 2: whatever');
    await expect(project.resume()).rejects.toThrow(/status\.md, line 4: "whatever"/);
  });

  test('takes an edit to config.json, but keeps the flags that it was started with', async () => {
    const project = await halted();
    project.write('.agentic/config.json', '{ "maxAttempts": 5 }');
    expect((await project.resume()).state).toBe('completed');
    expect(JSON.parse(project.read('.agentic/meta.json')).settings).toEqual({
      maxAttempts: 5,
      reading: 'task-headings',
      sandbox: 'off',
      model: project.model,
    });
  });
});

test('a run whose last task is skipped is completed only if the suite passes', async () => {
  const project = new Project({ script: [...replies(1, create('parts/1.txt', 'bad')), ...replies(2)] });
  await project.run({ maxAttempts: 1 });
  project.edit('.agentic/status.md', ': failed', ': skipped');
  project.write('parts/mine.txt', 'bad');
  project.commit('Mine');
  expect((await project.resume()).reason.code).toBe('SUITE_RED');
  project.git('revert', '--no-edit', 'HEAD');
  expect((await project.resume()).state).toBe('completed');
});

describe('another plan', () => {
  const OTHER = 'Test: `true`\n\n## Task 1: Something else\n';

  test('needs a restart while a run is unfinished, which takes its open attempt back and archives it', async () => {
    const project = new Project({ files: { 'other.md': OTHER }, script: writeParts(1) });
    const { runId } = await project.run({ stopAt: nth(2, 'model.replied') });
    await expect(project.run({ plan: 'other.md' })).rejects.toMatchObject({ code: 'RUN_UNFINISHED' });
    expect((await project.run({ plan: 'other.md', restart: true })).state).toBe('completed');
    expect(project.commits()).toEqual(['Something else']);
    expect(readdirSync(project.at(`.agentic/archive/${runId}`))).toEqual(
      expect.arrayContaining(['state.db', 'status.md', 'attempts']),
    );
  });

  test('in the same file starts a new run, while an unchanged or longer plan repeats no task', async () => {
    const project = new Project({ script: writeParts(2) });
    const { runId } = await project.run();
    await project.run();
    project.write('plan.md', planOf(2));
    expect((await project.run()).runId).toBe(runId);
    project.write('plan.md', OTHER);
    project.script(replies(1, create('else', 'x')));
    expect((await project.run()).runId).not.toBe(runId);
    expect(project.commits()).toEqual(['Write part 1', 'Write part 2', 'Something else']);
  });
});

test("a plan that the user wrote in .agentic is run, and stays the user's", async () => {
  const project = new Project({ files: { 'plan.md': null }, script: writeParts(1) });
  project.write('.agentic/plan.md', planOf(1));
  expect((await project.run()).plan).toBe('.agentic/plan.md');
  expect(project.read('.agentic/plan.md')).toBe(planOf(1));
});

test('stored events can be read again, or followed while the run is live', async () => {
  const project = new Project({ tasks: 2, script: writeParts(2) });
  const collect = async (options) => {
    const seen = [];
    for await (const event of events({ cwd: project.root, ...options })) seen.push(event);
    return seen;
  };
  let followed: Promise<unknown> | undefined;
  await project.run({ on: () => (followed ??= collect({ follow: true })) });
  expect(await followed).toEqual(project.events);
  expect(await collect({ after: project.events[2].seq })).toEqual(project.events.slice(3));
  expect(project.events.at(-1)).toMatchObject({ type: 'run.stopped', state: 'completed' });
});

test("with no suite, a run is not completed while an earlier task's own test is red", async () => {
  const plan = '## Task 1: A\n\nTest: `grep -q one parts/0.txt`\n\n## Task 2: B\n\nTest: `true`\n';
  const script = [
    ...replies(1, replace('parts/0.txt', 'zero', 'one')),
    ...replies(2, replace('parts/0.txt', 'one', 'two')),
    ...replies(3),
  ];
  expect((await new Project({ files: { 'plan.md': plan }, script }).run()).reason.code).toBe('SUITE_RED');
});

test('a stand-in for a key is neither masked in code nor dropped from paths', async () => {
  const project = new Project({
    files: { 'test.sh': '[ -n "$TOOLS" ]' },
    script: replies(1, create('a', 'lm-studio')),
  });
  await project.run({ env: { ...process.env, OPENAI_API_KEY: 'lm-studio', TOOLS: '/opt/lm-studio/bin' } });
  expect(project.git('show', 'HEAD:a')).toBe('lm-studio');
});
