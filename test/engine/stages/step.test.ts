import { expect, test } from 'vitest';
import { chatServer } from '../../support/chat-server.ts';
import { attempts, builtOnce, Project, statuses, until } from '../../support/project.ts';
import { create, replies, writeParts } from '../../support/replies.ts';

const twoTasks = (script = writeParts(2)) => new Project({ tasks: 2, script });
const step = (project, ...lines) => project.typed(lines, 'run', '--step', '--model', project.model);
const say = async (project, text) => (await project.typed([], 'say', text)).stdout;
const askingAboutTheFirst = builtOnce(async () => {
  const project = twoTasks();
  await project.run({ step: true });
  return project;
});
const badThenGood = [
  ...replies({ task: 1, attempt: 1 }, create('parts/1.txt', 'bad')),
  ...replies({ task: 1, attempt: 2 }, create('parts/1.txt', 'good')),
  ...writeParts(2).slice(2),
];

test('each task is shown with its diff and tests, and the run goes on when told to', async () => {
  const project = twoTasks();
  const { code, stdout } = await project.piped(
    ['Looks good, go on', 'lgtm'],
    'run',
    '--step',
    '--model',
    project.model,
  );
  expect([code, stdout]).toEqual([
    0,
    expect.stringMatching(
      /Task 1 of 2[\s\S]*\+\+\+ b\/parts\/1\.txt[\s\S]*`sh test\.sh` passed[\s\S]*Task 2 of 2[\s\S]*Completed/,
    ),
  ]);
});

test('"undo that" asks first, rewinds, and gives the next attempt what should be different', async () => {
  const project = twoTasks();
  const { code, stdout } = await step(
    project,
    'undo that',
    'no',
    'undo that',
    'yes',
    'what did it cost?',
    'Use a longer word',
    'go on',
    'go on',
  );
  expect([code, stdout]).toEqual([
    0,
    expect.stringMatching(
      /Take task 1 back\?[\s\S]*Nothing has changed[\s\S]*is taken back[\s\S]*The run so far.*\nWhat should be different/,
    ),
  ]);
  expect(project.commits()).toEqual([
    'Write part 1',
    'Rewind to before task 1: Write part 1',
    'Write part 1',
    'Write part 2',
  ]);
  expect(project.conversation(1, 3).opening.text).toContain('Use a longer word');
});

test('a rewind that is refused says why, and goes on listening', async () => {
  const project = twoTasks();
  await step(project);
  project.write('parts/1.txt', 'mine\n');
  const { code, stdout } = await project.typed(['undo', 'y'], 'resume');
  expect([code, stdout, project.read('parts/1.txt')]).toEqual([
    3,
    expect.stringMatching(/Cannot rewind task 1.*\nSay "go on"/),
    'mine\n',
  ]);
});

test('a question is answered from the record, and moves the run only after a yes', async () => {
  const project = twoTasks(badThenGood);
  const { code, stdout } = await step(
    project,
    'why did it fail?',
    'can we go on?',
    'banana',
    'yes',
    "what's next?",
    'no',
    'could you stop?',
    'no',
  );
  expect([code, statuses(await project.status())]).toEqual([3, ['completed', 'pending']]);
  expect(stdout).toMatch(/Attempt 1: Failed.*a part is bad[\s\S]*Next is task 2.*Go on\?[\s\S]*Stop for now\?/);
  await project.typed(['shall we continue?', 'yes'], 'resume');
  expect(statuses(await project.status())).toEqual(['completed', 'completed']);
});

test('"stop for today" pauses, and the answer may come later from other processes', async () => {
  const project = twoTasks();
  expect((await step(project, 'stop for today', 'go on')).code).toBe(3);
  expect(await project.status()).toMatchObject({ state: 'paused', reason: { code: 'AWAITING_ANSWER' }, asksAbout: 1 });
  expect(await say(project, 'undo that')).toBe('Take task 1 back? (yes/no)\n');
  expect(await say(project, 'yes')).toMatch(/is taken back[\s\S]*What should be different/);
  expect([project.has('parts/1.txt'), await say(project, 'Be brief')]).toEqual([
    false,
    expect.stringContaining('agentic-flow resume'),
  ]);
  expect(await project.typed([], 'say', 'go on')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('not waiting'),
  });
  expect((await project.typed([], 'resume', '--no-step')).code).toBe(0);
  expect(project.conversation(1, 3).opening.text).toContain('Be brief');
});

test('a live run takes its answer from another process, and a kill loses no open question', async () => {
  const project = twoTasks();
  const live = project.start(['run', '--step', '--model', project.model], process.env);
  await until(() => live.output.stdout.includes('Task 1 of 2'));
  expect(await say(project, 'go on')).toContain('The run is live');
  await until(() => live.output.stdout.includes('Task 2 of 2'));
  live.type('undo that');
  await until(() => live.output.stdout.includes('Take task 2 back?'));
  await live.kill();
  const { code, stdout } = await project.typed(['yes', '', 'go on'], 'resume');
  expect([code, stdout, attempts(await project.status())]).toEqual([
    0,
    expect.stringMatching(/Task 2 of 2[\s\S]*Take task 2 back\?/),
    [1, 2],
  ]);
});

test('a failed task is asked about too, and halts the run if nobody is there', async () => {
  const [alone, steered] = [twoTasks(badThenGood), twoTasks(badThenGood)];
  const flags = (project) => ['run', '--step', '--max-attempts', '1', '--model', project.model];
  expect((await alone.typed([], ...flags(alone))).code).toBe(1);
  expect((await steered.typed(['try again', 'yes', 'Write good', 'next', 'next'], ...flags(steered))).code).toBe(0);
});

test.each([
  ['rewind', '1', null],
  ['accept', '1', null],
  ['skip', '2', 1],
])('after "%s %s", the task that the run asks about is %s', async (kind, task, asksAbout) => {
  const project = await askingAboutTheFirst();
  expect((await project.command(kind, task)).code).toBe(0);
  expect(await project.status()).toMatchObject({ state: 'paused', asksAbout });
});

test('a model cannot move the run on a question, and sees nothing of the other tasks', async () => {
  const server = await chatServer(() => 'NEXT: surely');
  const project = twoTasks();
  project.write('.agentic/config.json', JSON.stringify({ classifier: server.options }));
  expect((await step(project, 'is this any good?')).stdout).toContain('Go on? (yes/no)');
  expect([statuses(await project.status()), server.requests[0].prompt.includes('part 2')]).toEqual([
    ['completed', 'pending'],
    false,
  ]);
});

const SKIPS = ['skip', 'skip it', 'skip this task'];
const UNCLEAR_SKIPS = ['can we skip this?', 'leave this one out', 'go on without it', 'skip task 2'];
const stepOnce = (project, ...lines) =>
  project.typed(lines, 'run', '--step', '--max-attempts', '1', '--model', project.model);

async function classifiedAs(status, project) {
  const server = await chatServer(() => `${status}: surely`);
  if (status) project.write('.agentic/config.json', JSON.stringify({ classifier: server.options }));
  return project;
}

test.each([null, 'NEXT', 'EXIT'])(
  'talk of skipping a completed task says that its commit is kept, and asks, if the model says %s',
  async (status) => {
    const project = await classifiedAs(status, twoTasks());
    const texts = [...SKIPS, ...UNCLEAR_SKIPS];
    const { stdout } = await step(project, 'can we go on?', ...texts);
    expect(stdout.match(/Nothing has been skipped\. Task 1 is kept, in commit \w+\. What/g)).toHaveLength(texts.length);
    expect(statuses(await project.status())).toEqual(['completed', 'pending']);
  },
);

test.each([...SKIPS.map((text) => [text, null]), ['skip', 'NEXT'], ['skip', 'UNKNOWN']])(
  '"%s" skips a failed task, and what is less plain does not, if the model says %s',
  async (text, status) => {
    const project = await classifiedAs(status, twoTasks(badThenGood));
    const { stdout } = await stepOnce(project, ...UNCLEAR_SKIPS, text);
    expect(stdout).toMatch(/(Nothing has been skipped\. Task 1 is failed.*\n){4}[\s\S]*goes on without task 1/);
    expect([statuses(await project.status()), project.commits()]).toEqual([['skipped', 'completed'], ['Write part 2']]);
  },
);

test('a task that has been taken back can be skipped, also from another process', async () => {
  const project = twoTasks();
  await step(project, 'undo that', 'yes');
  expect(await say(project, 'skip it')).toContain('goes on without task 1');
  expect((await project.typed(['go on'], 'resume')).stdout).toMatch(/Task 2 is kept, in commit/);
  expect([statuses(await project.status()), project.has('parts/1.txt')]).toEqual([['skipped', 'completed'], false]);
});

test('a hint may speak of skipping, but a wish to skip the task is no hint', async () => {
  const project = twoTasks();
  await step(project, 'undo that', 'yes', 'can we skip it?', 'leave it out', 'Skip blank lines');
  expect(project.conversation(1, 3).opening.text).toContain('Skip blank lines');
});
