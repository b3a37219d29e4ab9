// Time-outs and limits, waited for by the real clock.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { GOOD, withAgent } from '../support/agents.ts';
import { attempts, isRunning, Project, statuses, until } from '../support/project.ts';
import { create, replies, shell, writeParts } from '../support/replies.ts';

test('time during which the process stood still is no time-out', async () => {
  const project = new Project({ script: writeParts(1) });
  project.write('test.sh', `touch $OUTSIDE/began; until [ -e $OUTSIDE/go ]; do sleep 0.05; done`);
  project.commit('Wait');
  const engine = project.start(['run', '--model', project.model, '--test-timeout', '5']);
  await until(() => project.has('../began'));
  process.kill(engine.pid, 'SIGSTOP');
  await sleep(5500);
  process.kill(engine.pid, 'SIGCONT');
  await sleep(200);
  project.write('../go', '');
  expect((await engine.ended).code).toBe(0);
});

test('a budget of time counts the work of earlier processes, and starts no task once it is spent', async () => {
  const project = new Project({
    tasks: 2,
    script: writeParts(2).map((reply) => (reply.text ? { ...reply, delayMs: 3000 } : reply)),
  });
  const first = await project.run({ timeLimit: 3 });
  expect([first.reason.code, statuses(first)]).toEqual(['BUDGET_REACHED', ['completed', 'pending']]);
  expect(statuses(await project.resume())).toEqual(['completed', 'pending']);
  expect((await project.resume({ timeLimit: 600 })).state).toBe('completed');
});

test('a baseline that times out pauses the run before any request', async () => {
  const project = new Project({ files: { 'test.sh': '[ -f parts/1.txt ] || sleep 600' }, script: writeParts(1) });
  expect([(await project.run({ testTimeout: 0.5 })).reason.code, project.eventsOf('model.replied')]).toEqual([
    'SUITE_TIMED_OUT',
    [],
  ]);
  expect((await project.resume({ testTimeout: 2 })).state).toBe('completed');
});

test('a commit hook that hangs fails the attempt', async () => {
  const project = new Project({ script: writeParts(1) });
  project.hook('pre-commit', 'sleep 600');
  expect((await project.run({ maxAttempts: 1, testTimeout: 1.5 })).reason.message).toMatch(/pre-commit hook/);
});

test("a sub-agent's shell is bounded in time and output, and nothing outlives it", async () => {
  const calls = [
    shell('setsid sleep 600 > /dev/null 2>&1 & echo $! > "$OUTSIDE/pid"; seq 500000'),
    shell('sleep 600'),
    shell('\0'),
  ];
  const project = new Project({ script: replies(1, calls, create('a', 'a')) });
  await project.run({ commands: 'any', testTimeout: 3 });
  const [long, slow, malformed] = project.results();
  expect([long.length < 13_000, slow, malformed]).toEqual([
    true,
    expect.stringContaining('timed out'),
    expect.stringContaining('NUL'),
  ]);
  await until(() => !isRunning(project.read('../pid')));
});

describe('with an outside agent', () => {
  const HALF = { sh: 'echo good > parts/half.txt' };
  const LIMIT = { error: "You've hit your usage limit. Try again in 1 second." };

  test.each([
    ['silence', { modelTimeout: 2 }, 'was silent for 2.0s'],
    ['work without end', { agentTimeout: 2 }, 'did not finish in 2.0s'],
  ])('%s ends the agent', async (_, settings, summary) => {
    const project = withAgent([[{ hang: true }]]);
    expect((await project.run({ ...settings, maxAttempts: 1 })).reason.code).toMatch(
      /ATTEMPTS_EXHAUSTED|AGENT_UNAVAILABLE/,
    );
    expect(JSON.stringify(project.events)).toContain(summary);
    expect(project.heard('pid').filter(isRunning)).toEqual([]);
  });

  test('a usage limit that is reported as an error is waited out, across a crash, at no cost in attempts', async () => {
    const project = withAgent([
      [
        { sh: 'touch half' },
        { error: 'Internal error', data: { message: "You've hit your usage limit. Try again in 2 seconds." } },
      ],
      [GOOD],
    ]);
    const { waiting } = await project.run({ stopAt: ({ type }) => type === 'model.waiting' });
    expect(waiting.message).toContain('usage limit');
    expect(attempts(await project.resume())).toEqual([1]);
    expect(project.eventsOf('tool.used').at(-1).atMs).toBeGreaterThanOrEqual(waiting.untilMs);
    expect(project.filesOf()).toEqual(['parts/1.txt']);
  });

  test.each([
    ['resumes its session', { sessionCapabilities: { resume: {} } }, false, /^You stopped before/],
    ['loads its session', { loadSession: true }, false, /^You stopped before/],
    ['has lost its session', { sessionCapabilities: { resume: {} } }, true, /The body of part 1[\s\S]*\+good/],
  ])(
    'after a limit and a restart, an agent that %s keeps its work',
    async (_, agentCapabilities, hasForgotten, prompt) => {
      const opening = { greeting: { agentCapabilities }, hasForgotten };
      const project = withAgent([
        [opening, HALF, LIMIT],
        [opening, GOOD],
      ]);
      await project.run({ stopAt: ({ type }) => type === 'model.waiting' });
      expect([attempts(await project.resume()), project.filesOf()]).toEqual([[1], ['parts/1.txt', 'parts/half.txt']]);
      expect([project.heard('prompt')[1], project.eventsOf('agent.said')]).toEqual([expect.stringMatching(prompt), []]);
    },
  );
});
