import { describe, expect, test } from 'vitest';
import { BAD, GOOD, withAgent } from '../../support/agents.ts';
import { summaries, warnings } from '../../support/calculator.ts';
import { attempts, isRunning, KEY, statuses, until } from '../../support/project.ts';
import { replies, writeParts } from '../../support/replies.ts';

test('an agent works with no model and no key, in a copy, and its retry is shown the evidence', async () => {
  const project = withAgent(
    [
      [BAD, { say: 'All is well.' }],
      [{ say: 'Once more.\n' }, GOOD],
    ],
    { tasks: 2 },
  );
  const status = await project.run();
  expect([status.state, attempts(status), project.changes()]).toEqual(['completed', [2, 1], []]);
  expect(project.commits()).toEqual(['Write part 1', 'Write part 2']);
  const [first, second] = project.heard('prompt');
  expect(first).toMatch(/The body of part 1\.[\s\S]*- sh test\.sh/);
  expect(first).not.toMatch(/part 2|run_tests|apply_patch/);
  expect(second).toMatch(/FAIL: a part is bad[\s\S]*\+bad[\s\S]*All is well\./);
  expect(project.heard('cwd').filter((cwd) => cwd.startsWith(project.outside))).toEqual([]);
  expect(project.eventsOf('agent.said').map(({ text }) => text)).toEqual(['All is well.', 'Once more.', 'Once more.']);
  expect(project.eventsOf('tool.used')[0]).toMatchObject({ tool: 'execute', subject: BAD.sh });
  expect(status.usage.costUsd).toBeNull();
});

test('permissions follow the policy, are never for good, and are logged', async () => {
  const asks = [
    [{ kind: 'edit', path: 'parts/1.txt' }, 'allow_once'],
    [{ kind: 'execute' }, 'allow_once'],
    [{ kind: 'edit', path: '../elsewhere' }, 'reject_once'],
    [{ kind: 'delete', path: '.git/config' }, 'reject_once'],
    [{ kind: 'edit', path: 'plan.md' }, 'reject_once'],
    [{ kind: 'read', path: '.env' }, 'reject_once'],
    [{ kind: 'fetch' }, 'reject_once'],
    [{ kind: 'execute', offers: ['allow_always', 'reject_always'] }, 'cancelled'],
  ];
  const project = withAgent([[...asks.map(([ask]) => ({ ask })), GOOD]]);
  await project.run();
  expect(project.heard('answer')).toEqual(asks.map(([, answer]) => answer));
  expect(project.eventsOf('agent.asked').map(({ denial }) => denial === null)).toEqual(
    asks.map(([, answer]) => answer === 'allow_once'),
  );
});

describe('misbehaviour', () => {
  test.each([
    ['a crash', { crash: 'out of memory' }, 'the agent exited with code 7: out of memory'],
    ['an error', { error: 'It broke' }, 'the agent reported an error: It broke'],
    ['a refusal', { result: { stopReason: 'refusal' } }, 'the model refused'],
    ['an early stop', { result: { stopReason: 'max_tokens' } }, 'stopped early (max_tokens)'],
  ])('%s costs one attempt, and its half-done work is dropped', async (_, step, summary) => {
    const project = withAgent([[{ sh: 'touch half' }, step], [GOOD]]);
    expect(attempts(await project.run())).toEqual([2]);
    expect(summaries(project)[0]).toContain(summary);
    expect(project.filesOf()).toEqual(['parts/1.txt']);
  });

  test.each([
    ['at the start', { isLoggedOut: true }, 'LOGIN_NEEDED'],
    ['at the prompt', { error: 'Authentication required', code: -32000 }, 'LOGIN_NEEDED'],
    ['a quota with no end', { error: 'Usage limit reached' }, 'QUOTA_EXCEEDED'],
    ['a quota that ends next month', { error: 'Usage limit reached. Try again in 30 days' }, 'QUOTA_EXCEEDED'],
    ['another protocol', { version: 9 }, 'AGENT_UNAVAILABLE'],
  ])('what needs a person pauses the run at no cost: %s', async (_, step, code) => {
    const project = withAgent([[step], [GOOD]]);
    expect(await project.run()).toMatchObject({ state: 'paused', reason: { code } });
    expect(attempts(await project.resume())).toEqual([1]);
    expect(project.commits()).toHaveLength(1);
  });

  test.each([
    ['marked', [GOOD, { say: 'QUESTION: Which colour?' }]],
    ['in passing', [{ say: 'I had a look. Which colour?\n\n1. Red\n2. Green' }]],
  ])('a question instead of work waits for its answer: %s', async (_, steps) => {
    const project = withAgent([steps, [GOOD, { say: 'Done. Anything else?' }]]);
    const status = await project.run();
    expect([statuses(status), attempts(status), project.changes()]).toEqual([['waiting'], [0], []]);
    expect(status.reason.message).toContain('Which colour?');
    await project.command('retry', '1', '--hint', 'Green.');
    expect((await project.resume()).state).toBe('completed');
    expect(project.heard('prompt')[1]).toMatch(/Which colour\?[\s\S]*Green\./);
  });

  test('noise, unknown messages, keys and control codes do no harm', async () => {
    const update = { sessionId: 'only', update: { sessionUpdate: 'from_the_future' } };
    const raw = [
      'Welcome!',
      '{"level":"info"}',
      JSON.stringify({ jsonrpc: '2.0', method: 'session/update', params: update }),
    ].join('\n');
    const project = withAgent([[{ raw }, { say: `\u001b[2J\u0007${KEY.slice(0, 9)}` }, { say: KEY.slice(9) }, GOOD]]);
    const { code, stdout, stderr } = await project.start(['run'], { ...project.env, OPENAI_API_KEY: KEY }, '').ended;
    expect([code, stderr]).toEqual([0, '']);
    expect(stdout).toContain('> [redacted]');
    expect(project.read('.agentic/attempts/task_01_attempt_1.md')).not.toContain(KEY);
  });
});

test('a usage limit in an ordinary reply is none', async () => {
  const project = withAgent([[GOOD, { say: 'Usage limit reached. Try again in 5 hours.' }]]);
  expect((await project.run()).state).toBe('completed');
  expect(project.eventsOf('model.waiting')).toEqual([]);
});

describe('usage', () => {
  const cost = (amount) => ({ usage: { used: 300, cost: { amount, currency: 'USD' } } });

  test('counts toward budgets as it is reported', async () => {
    const usage = { inputTokens: 100, cachedReadTokens: 900, outputTokens: 50, totalTokens: 1050 };
    const project = withAgent([[cost(0.25), cost(1), GOOD, { result: { stopReason: 'end_turn', usage } }]], {
      tasks: 2,
    });
    const status = await project.run({ budgetUsd: 1 });
    expect([status.reason.code, status.usage]).toEqual([
      'BUDGET_REACHED',
      { inputTokens: 1000, outputTokens: 50, costUsd: 1 },
    ]);
    expect([project.commits().length, project.heard('prompt').length]).toEqual([1, 1]);
  });

  test('ends an agent that works on past a budget', async () => {
    const project = withAgent([[cost(3), { hang: true }]]);
    expect((await project.run({ budgetTokens: 200 })).reason.code).toBe('BUDGET_REACHED');
    expect(project.heard('pid').filter(isRunning)).toEqual([]);
  });

  test('that is not reported is warned of, and holds nothing up', async () => {
    const project = withAgent([[GOOD]], { tasks: 2 });
    expect((await project.run({ budgetUsd: 1 })).state).toBe('completed');
    expect(warnings(project).match(/reported no cost/g)).toHaveLength(1);
  });
});

describe('after a crash', () => {
  test('no process of the agent is left, and the attempt starts again in a clean copy', async () => {
    const line = 'touch half; setsid sleep 600 >/dev/null 2>&1 & echo "{\\"child\\":$!}" >> "$LOG"';
    const project = withAgent([[{ sh: line }, { hang: true }], [GOOD]]);
    const run = project.start(['run'], { ...project.env, LOG: `${project.outside}/agent.json.log` });
    await until(() => project.heard('child').length > 0);
    await run.kill();
    await until(() => ![...project.heard('pid'), ...project.heard('child')].some(isRunning));
    expect(attempts(await project.resume())).toEqual([1]);
    expect(project.filesOf()).toEqual(['parts/1.txt']);
    expect(project.heard('files')).not.toContain('half');
  });

  test('a change set that was collected is not asked for again', async () => {
    const project = withAgent([[GOOD]]);
    await project.run({ stopAt: ({ type }) => type === 'tests.ran' });
    expect(project.changes()).toEqual([]);
    expect((await project.resume()).state).toBe('completed');
    expect(project.heard('prompt')).toHaveLength(1);
  });
});

test('a run goes on with another kind of proposer at no cost in attempts', async () => {
  const project = withAgent([[{ isLoggedOut: true }], [GOOD]], { tasks: 2, script: writeParts(2) });
  await project.run();
  const stopAt = ({ type, task }) => type === 'tool.used' && task === 2;
  await project.resume({ agent: 'built-in', model: project.scripted, stopAt });
  const status = await project.resume({ agent: 'mine' });
  expect([status.state, attempts(status), project.heard('prompt').length]).toEqual(['completed', [1, 1], 1]);
});

test("a reviewer's findings go back to the agent, which starts from its work", async () => {
  const review = (attempt, text) => ({ ...replies({ task: 1, attempt })[0], role: 'reviewer', text });
  const script = [review(1, 'A note is missing.\n\nVERDICT: findings'), review(2, 'VERDICT: no findings')];
  const project = withAgent([[GOOD], [{ sh: 'cp parts/1.txt note' }]], { script });
  expect((await project.run({ review: 'fix', reviewModel: project.scripted })).state).toBe('completed');
  expect(project.filesOf()).toEqual(['note', 'parts/1.txt']);
  expect(project.heard('prompt')[1]).toContain('A note is missing.');
});

test.each([
  [{ agent: 'codx' }, /no agent "codx".*codex/],
  [{ agent: 'gemini', env: { PATH: '' } }, /npm install --global @google\/gemini-cli/],
  [{ agent: 'mine', agentCommand: 'true' }, /not both/],
])('%j is refused before anything starts', async (options, message) => {
  await expect(withAgent([[GOOD]]).run(options)).rejects.toThrow(message);
});

test('doctor opens a session, and says when a login is missing', async () => {
  const project = withAgent([[GOOD], [{ isLoggedOut: true }]]);
  expect(await project.command('doctor')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('mine opens a session'),
  });
  expect(await project.command('doctor')).toMatchObject({ code: 1, stdout: expect.stringContaining('not logged in') });
  expect(project.heard('prompt')).toEqual([]);
});
