// No decision loses work: every attempt's change can be had, and what a decision is not about goes on.
import { rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { lossOf } from '../../src/actors/shared/decisions.ts';
import { isRunLive } from '../../src/engine/project/project.ts';
import { layoutOf } from '../../src/persistence/layout.ts';
import { plainLines } from '../../src/ui/cli/display/event-lines.ts';
import { attempts, builtOnce, nth, Project, statuses, until } from '../support/project.ts';
import { DONE, provider, writes } from '../support/provider.ts';
import { create, planOf, remove, replace, replies, writeParts } from '../support/replies.ts';

const attempt = (task, number, ...calls) => replies({ task, attempt: number }, ...calls);
const independent = (count) => planOf(count, () => 'Depends: none');
const cautionsOf = async (project) => (await project.status()).cautions.map(({ text }) => text).join('\n');
/** Waits while the change of task 2 is there, and so is the file `hold`. */
const HOLDING = `[ ! -e parts/2.txt ] || { touch "$OUTSIDE/testing"; while [ -e "$OUTSIDE/hold" ]; do sleep 0.05; done; }`;

describe('after findings on attempt 1, and a fix that takes it all back', () => {
  const reviewed = builtOnce(async () => {
    const finding = { task: 1, role: 'reviewer', text: 'FINDINGS: parts/1.txt is a stub.' };
    const script = [
      ...attempt(1, 1, create('parts/1.txt', 'first')),
      finding,
      ...attempt(1, 2, replace('parts/1.txt', 'first', 'bad')),
      ...attempt(1, 3, [create('parts/1.txt', 'x'), remove('parts/1.txt')]),
    ];
    const project = new Project({ script });
    expect(statuses(await project.run({ review: 'fix', maxAttempts: 2 }))).toEqual(['failed']);
    return project;
  });

  test.each([
    [[], ['--with-changes'], 'bad'],
    [[], ['--attempt', '1'], 'first'],
    [['retry', '1'], ['--attempt', '1'], 'first'],
    [['skip', '1'], ['--attempt', '1'], 'first'],
    [['accept', '1'], ['--attempt', '1'], 'first'],
  ])('and %j, accept with %j commits "%s"', async (first, flags, text) => {
    const project = await reviewed();
    if (first.length > 0) expect((await project.command(...first)).code).toBe(0);
    expect((await project.command('accept', '1', ...flags)).code).toBe(0);
    expect(project.git('show', 'HEAD:parts/1.txt')).toBe(text);
    expect((await cautionsOf(project)).includes('is a stub')).toBe(text === 'first');
  });

  test.each(['3', '9'])('attempt %s, which has no change, is refused', async (number) => {
    const { code, stderr } = await (await reviewed()).command('accept', '1', '--attempt', number);
    expect([code, stderr]).toEqual([2, expect.stringContaining(`no attempt ${number} that has left a change`)]);
  });

  test('marking it done says what is left out, and is to be read closely', async () => {
    const project = await reviewed();
    expect((await project.status()).needs[0].commands.map(({ does }) => does)).toContain(
      'Commit attempt 2 of task 1 anyway',
    );
    expect((await project.command('accept', '1')).stdout).toMatch(
      /without the change of its attempt 2.*--with-changes/,
    );
    expect(await cautionsOf(project)).toContain('marked it done, with none of its work');
  });
});

describe('while task 2 is in its gate', () => {
  async function atWork(settings, first = 'bad') {
    const files = {
      'plan.md': independent(2),
      'test.sh': `${HOLDING}; ! grep -q bad parts/1.txt || [ -e "$OUTSIDE/lenient" ]`,
    };
    const project = new Project({
      files,
      script: [...replies(1, create('parts/1.txt', first)), ...writeParts(2).slice(2)],
    });
    project.write('../hold', '');
    const running = project.run({ keepGoing: true, maxAttempts: 1, ...settings });
    await until(async () => project.has('../testing') && !/pending|progress/.test(statuses(await project.status())[0]));
    const release = () => {
      rmSync(project.at('../hold'));
      return running;
    };
    return { project, release };
  }

  test.each([[{}], [{ commit: false }]])("committing task 1's change lets it go on, with %j", async (settings) => {
    const { project, release } = await atWork(settings);
    project.write('../lenient', '');
    expect((await project.command('accept', '1', '--with-changes')).code).toBe(0);
    expect(project.read('parts/1.txt')).toBe('bad\n');
    const status = await release();
    expect([status.state, attempts(status), project.eventsOf('attempt.started').length]).toEqual([
      'completed',
      [1, 1],
      2,
    ]);
    const lastRun = project.events.findLastIndex(({ type }) => /^(suite|tests)\.ran/.test(type));
    expect(project.events.slice(0, lastRun).filter(({ type }) => type === 'tests.ran').length).toBeGreaterThan(2);
  });

  test('it is not blamed for what that change breaks', async () => {
    const { project, release } = await atWork({});
    await project.command('accept', '1', '--with-changes');
    const status = await release();
    expect([statuses(status).slice(0, 2), project.commits()]).toEqual([
      ['completed', 'provisional'],
      ['Write part 1', 'Write part 2'],
    ]);
  });

  test('in place, that change lands once the checkout is free', async () => {
    const { project, release } = await atWork({ workspace: 'in-place' });
    project.write('../lenient', '');
    const accepting = project.cli('accept', '1', '--with-changes');
    await until(() => project.stored(({ journal }) => JSON.stringify(journal.snapshot()).includes('"deciding"')));
    expect([(await release()).state, (await accepting).code]).toEqual(['completed', 0]);
    expect([project.commits().sort(), project.changes(), project.warnings()]).toEqual([
      ['Write part 1', 'Write part 2'],
      [],
      [],
    ]);
  });

  test('a rewind names the work and the attempt that would go, and one alone leaves the attempt', async () => {
    const { project, release } = await atWork({}, 'good');
    expect(project.stored((store) => lossOf(store, { task: 1, kind: 'rewind' }))).toBe(
      'The work of task 1 is reverted. To be done again: tasks 1, 2. Attempt 1 at task 2 is under way, and is discarded.',
    );
    expect((await project.command('rewind', '1', '--alone')).code).toBe(0);
    expect(attempts(await release())).toEqual([2, 1]);
  });

  test('a rewind that clashes with your files is refused before the attempt is discarded', async () => {
    const { project, release } = await atWork({}, 'good');
    project.write('parts/1.txt', 'mine\n');
    expect((await project.command('rewind', '1')).stderr).toContain('parts/1.txt has been changed since');
    project.git('checkout', 'parts/1.txt');
    await release();
    expect(project.eventsOf('attempt.ended').map(({ outcome }) => outcome)).toEqual(['passed', 'passed']);
  });

  test('its own change can be committed', async () => {
    const { project, release } = await atWork({}, 'good');
    expect((await project.command('accept', '2', '--with-changes')).stdout).toContain('the change of its attempt 1');
    expect([(await release()).state, project.filesOf()]).toEqual(['completed', ['parts/2.txt']]);
  });

  test('the attempt after a discarded one has the same number in the terminal as in the record', async () => {
    const { project, release } = await atWork({}, 'good');
    await project.command('retry', '2');
    await until(() => project.eventsOf('attempt.started').length === 3);
    expect((await project.command('status')).stdout).toContain('in progress (attempt 2)');
    expect(project.eventsOf('task.status').flatMap((event) => plainLines(event))).toContain(
      'Task 2: Write part 2 (attempt 2)',
    );
    await release();
  });
});

test('a decision whose branch moves while its hooks run lands on top of that', async () => {
  const project = new Project({ script: replies(1, create('parts/1.txt', 'bad')) });
  await project.run({ maxAttempts: 1 });
  const commit = `env -i PATH="$PATH" git -C '${project.root}' commit -q --no-verify --allow-empty -m Mine`;
  project.hook('pre-commit', `! mkdir '${project.outside}/once' 2>/dev/null || ${commit}`);
  expect((await project.command('accept', '1', '--with-changes')).code).toBe(0);
  expect([project.commits(), project.stored(({ attempts }) => attempts.open())]).toEqual([
    ['Mine', 'Write part 1'],
    [],
  ]);
});

describe('a task that is taken back alone', () => {
  const finished = builtOnce(async () => {
    const script = [...writeParts(2), ...replies(3, replace('parts/2.txt', 'good', 'better'))];
    const project = new Project({ tasks: 3, script });
    await project.run();
    return project;
  });

  test('leaves the later ones, and the run completes only after the suite', async () => {
    const project = await finished();
    await project.command('rewind', '1', '--alone');
    expect([project.commits().at(-1), project.filesOf(), statuses(await project.status())]).toEqual([
      'Revert task 1: Write part 1',
      ['parts/1.txt'],
      ['pending', 'completed', 'completed'],
    ]);
    await project.command('skip', '1');
    project.events.length = 0;
    expect([(await project.resume()).state, project.eventsOf('suite.ran').length]).toEqual(['completed', 1]);
  });

  test('is the only one to be done again after the store is lost', async () => {
    const project = await finished();
    await project.command('rewind', '1', '--alone');
    rmSync(project.at('.agentic'), { recursive: true });
    expect(attempts(await project.run())).toEqual([1, 0, 0]);
  });

  test('cannot be taken back again', async () => {
    const project = await finished();
    await project.command('rewind', '1', '--alone');
    expect((await project.command('rewind', '1', '--alone')).stderr).toContain('it has no work to take back');
  });

  test('is refused where a later task has changed the same lines', async () => {
    const project = await finished();
    expect((await project.command('rewind', '2', '--alone')).stderr).toContain('parts/2.txt has been changed since');
    expect((await project.status()).state).toBe('completed');
  });
});

test.each([
  ['halted', { maxAttempts: 1 }, ['accept', '2', '--with-changes']],
  ['paused', { only: '1' }, ['rewind', '1']],
  ['completed', { worktree: true }, ['rewind', '1']],
])('a run that is %s stays so when a hook refuses a decision', async (state, settings, args) => {
  const script = [
    ...writeParts(1),
    ...attempt(2, 1, create('parts/2.txt', 'bad')),
    ...attempt(2, 2, create('parts/2.txt', 'good')),
  ];
  const project = new Project({ tasks: 2, script });
  const { reason, worktree } = await project.run(settings);
  project.hook('pre-commit', 'exit 1');
  expect((await project.command(...args)).code).toBe(2);
  expect(await project.status()).toMatchObject({ state, reason, worktree });
});

describe('words that no attempt has acted on', () => {
  const halted = builtOnce(async () => {
    const project = new Project({
      script: [...attempt(1, 1, create('parts/1.txt', 'bad')), ...attempt(1, 2, create('parts/1.txt', 'good'))],
    });
    await project.run({ maxAttempts: 1 });
    return project;
  });

  test.each([
    [['retry', '1', '--hint', 'Wrong.'], ['retry', '1', '--hint', 'Right.'], ['Right.']],
    [['retry', '1', '--hint', 'Wrong.'], ['retry', '1', '--no-hint'], []],
    [['note', 'Wrong.'], ['note', '--withdraw', 'Wrong.'], []],
    [['note', 'Wrong.'], ['note', '--withdraw'], []],
  ])('are gone after %j and %j, also for the judge', async (first, second, hints) => {
    const project = await halted();
    for (const args of [first, second, ['retry', '1']]) expect((await project.command(...args)).code).toBe(0);
    await project.resume();
    expect(project.conversation(1, 2).opening.text).not.toContain('Wrong.');
    expect(project.stored((store) => store.hints.of(1).map(({ text }) => text))).toEqual(hints);
  });

  test('cannot be withdrawn if there are none', async () => {
    expect((await (await halted()).command('note', '--withdraw')).code).toBe(2);
  });
});

describe('a pause', () => {
  test('ends the wait of an outage, and the attempt goes on afterwards', async () => {
    const limited = {
      status: 429,
      headers: { 'retry-after': '600' },
      body: { error: { message: 'Rate limit reached.' } },
    };
    const { baseUrl } = await provider((_, count) => [writes('parts/1.txt'), limited][count] ?? DONE);
    const project = new Project();
    const on = ({ type }) => type === 'model.waiting' && setImmediate(() => project.command('pause'));
    const status = await project.run({ model: 'anthropic/claude-sonnet-4-6', baseUrl, on });
    expect([status.reason.code, statuses(status)]).toEqual(['PAUSE_REQUESTED', ['in progress']]);
    await project.resume({ stopAt: nth(1, 'model.waiting') });
    expect(new Set(project.eventsOf('model.waiting').map(({ untilMs }) => untilMs)).size).toBe(1);
    expect(await project.status()).toMatchObject({ state: 'interrupted', waiting: { on: 'provider' } });
  });

  test.each([true, false])('can be cancelled, whether or not the run has heard of it: %s', async (isHeard) => {
    const project = new Project({ tasks: 3, files: { 'test.sh': HOLDING }, script: writeParts(3) });
    project.write('../hold', '');
    const running = project.run();
    await until(() => project.has('../testing'));
    await project.command('pause');
    if (isHeard) await until(() => project.stored(({ journal }) => journal.inbox().length === 0));
    expect((await project.command('pause', '--cancel')).code).toBe(0);
    rmSync(project.at('../hold'));
    expect([(await running).state, (await project.command('pause', '--cancel')).code]).toEqual(['completed', 2]);
  });
});

test.each([[['--detach']], [[]]])(
  'stop interrupts a run with the flags %j in mid-step, and for good',
  async (flags) => {
    const project = new Project({ tasks: 2, files: { 'test.sh': HOLDING }, script: writeParts(2) });
    project.write('../hold', '');
    project.start(['run', '--model', project.model, ...flags]);
    await until(() => project.has('../testing'));
    expect((await project.cli('stop')).stdout).toContain('The run is stopped');
    expect([isRunLive(layoutOf(project.root)), (await project.status()).state]).toEqual([false, 'interrupted']);
    expect((await project.cli('stop')).stdout).toContain('nothing to stop');
    rmSync(project.at('../hold'));
    expect(attempts(await project.resume())).toEqual([1, 1]);
  },
);

test.each([[[]], [[['skip', '4']]]])(
  'stop takes the place of a pause, also before the decisions %j',
  async (decisions) => {
    const project = new Project({ tasks: 4, files: { 'test.sh': HOLDING }, script: writeParts(4) });
    project.write('../hold', '');
    const running = project.run();
    await until(() => project.has('../testing'));
    await project.command('pause');
    await until(() => project.stored(({ journal }) => journal.inbox().length === 0));
    for (const args of [['stop'], ...decisions]) expect((await project.command(...args)).code).toBe(0);
    expect([(await running).state, project.commits()]).toEqual(['interrupted', ['Write part 1']]);
    rmSync(project.at('../hold'));
    expect((await project.resume()).state).toBe('completed');
  },
);
