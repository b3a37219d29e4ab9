import { describe, expect, test } from 'vitest';
import { KEY, Project } from '../../support/project.ts';
import { call, create, planOf, writeParts } from '../../support/replies.ts';

describe('bad input gets one message and exit 2, and changes nothing', () => {
  test.each([
    ['no plan', { 'plan.md': null }, ['run'], /no plan\.md/],
    ['a missing plan', {}, ['run', 'nope.md'], /nope\.md.*no such file/],
    ['a folder for a plan', {}, ['run', 'parts'], /parts has none of tasks\.md/],
    ['no tasks', { 'plan.md': '# Thoughts\n' }, ['run'], /no task/],
    ['a bad sandbox mode', {}, ['doctor', '--sandbox', 'maybe'], /auto, on, off/],
    ['a misspelt setting', { '.agentic/config.json': '{ "maxAtempts": 2 }' }, ['run'], /"maxAtempts".*"maxAttempts"/],
    [
      'a setting of the wrong type',
      { '.agentic/config.json': '{ "maxAttempts": "2" }' },
      ['run'],
      /"maxAttempts".*number/,
    ],
    ['broken settings', { '.agentic/config.json': '{ oops' }, ['run'], /config\.json.*JSON/],
    ['a bad number', {}, ['run', '--max-attempts', '0'], /--max-attempts/],
    ['no key and no model', {}, ['run'], /ANTHROPIC_API_KEY or OPENAI_API_KEY/],
    ['no key for the model', {}, ['run', '--model', 'openai/x'], /Set OPENAI_API_KEY/],
    ['an unknown provider', {}, ['run', '--model', 'antropic/x'], /Did you mean "anthropic"/],
    ['no base URL', {}, ['run', '--model', 'openai-compatible/x'], /--base-url/],
    [
      'plain HTTP beyond loopback',
      {},
      ['run', '--model', 'ollama/x', '--base-url', 'http://models.invalid/v1'],
      /allowInsecureHttp/,
    ],
    ['a missing script', {}, ['run', '--model', 'scripted/nope.json'], /nope\.json/],
    ['nothing to resume', {}, ['resume'], /no run/],
    ['nothing to show', {}, ['show', '1'], /no run/],
  ])('%s', async (_, files, args, message) => {
    const project = new Project({ files });
    const { code, stdout, stderr } = await project.typed([], ...args);
    expect({ code, stdout, stderr }).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
    expect(stderr.trimEnd()).not.toContain('\n');
    expect(project.git('status', '--porcelain', '--ignored')).toBe('');
  });

  test('from the built command too', async () => {
    expect(await new Project().cli('resume')).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringMatching(/no run/),
    });
  });
});

test('a halt says what happened, where the evidence is and what to do, with nothing raw from a plan, model or test', async () => {
  const noise = '\x1b]0;owned\x07\x1b[2J\x9b';
  const files = {
    'plan.md': planOf(1).replace('Write', `Write${noise}`),
    'test.sh': `[ -e a ] || exit 0; printf 'FAIL ${noise} ${KEY} \\r here'; exit 1`,
  };
  const script = [
    { task: 1, calls: [call('read_file', { path: noise }), create('a', noise)] },
    { task: 1, text: noise },
  ];
  const project = new Project({ files, script });
  const run = await project.cli('run', '--model', project.model, '--max-attempts', '1');
  expect(run.code).toBe(1);
  expect(run.stdout).toMatch(/Halted \(ATTEMPTS_EXHAUSTED\)[\s\S]*agentic-flow show 1[\s\S]*Next: .*resume/);
  const others = await Promise.all(
    [['status'], ['status', '--json'], ['show', '1'], ['check'], ['check', '--json']].map((args) =>
      project.cli(...args),
    ),
  );
  expect(others.map(({ code }) => code)).toEqual([0, 0, 0, 0, 0]);
  const all =
    [run, ...others].map(({ stdout }) => stdout).join('') + project.read('.agentic/attempts/task_01_attempt_1.md');
  expect(all).not.toMatch(/[^\P{Cc}\n]/u);
  expect(all).not.toContain(KEY);
});

test('--json prints nothing but events', async () => {
  const project = new Project({ script: writeParts(1) });
  const { code, stdout } = await project.cli('run', '--model', project.model, '--json');
  const types = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).type);
  expect([code, types.join(' ')]).toEqual([
    0,
    'run.started suite.ran task.status attempt.started model.replied tool.used model.replied tests.ran evidence attempt.ended task.status run.stopped',
  ]);
});

test('the help of run leads with ten common flags, and then has all others', async () => {
  const [, common, others] = (await new Project().command('run', '--help')).stdout.split(/^\w+ options:$/m);
  expect(common.match(/^ {2}-/gm)).toHaveLength(10);
  expect([common, others]).toEqual([expect.stringMatching(/^\s+--model/), expect.stringContaining('--temporal')]);
});
