// What the real agents do, played by the scripted one.
import { describe, expect, test } from 'vitest';
import { GOOD, withAgent } from '../../support/agents.ts';
import { summaries, warnings } from '../../support/calculator.ts';
import { attempts, KEY, nth } from '../../support/project.ts';

const HALF = { sh: 'echo good > parts/half.txt' };
const SYSTEM_ERROR = {
  update: { sessionUpdate: 'session_info_update', _meta: { codex: { threadStatus: { type: 'systemError' } } } },
};
const isWait = ({ type }) => type === 'model.waiting';
const modes = (currentModeId, ...others) => ({
  offer: { modes: { currentModeId, availableModes: [currentModeId, ...others].map((id) => ({ id })) } },
});
const option = (id, category, ...values) => ({ id, category, options: values.map((value) => ({ value })) });
const called = (kind, status) => ({
  update: { sessionUpdate: 'tool_call', toolCallId: 'c', kind, title: 'curl', status },
});

test.each([
  ['codex', [SYSTEM_ERROR, { say: 'The model is at capacity.' }]],
  ['claude', [{ error: 'Connection dropped', data: { errorKind: 'server_error' } }]],
  ['gemini', [{ error: 'High demand', code: 503 }]],
  ['opencode', [{ error: 'Internal server error', data: { errorName: 'APIError' } }]],
])('an outage behind %s is waited out, and half of the work is not committed', async (_, steps) => {
  const project = withAgent([[HALF, ...steps]]);
  const { waiting } = await project.run({ stopAt: isWait });
  expect([waiting.on, project.commits(), summaries(project)]).toEqual(['provider', [], []]);
});

test.each([
  [{ data: { errorKind: 'billing_error' } }, 'QUOTA_EXCEEDED'],
  [{ data: { errorKind: 'model_not_found' } }, 'AGENT_UNAVAILABLE'],
  [{ data: { errorKind: 'cloud_credential_error' } }, 'LOGIN_NEEDED'],
  [{ code: 403 }, 'LOGIN_NEEDED'],
])('an error with %j pauses with %s, whatever its words', async (structure, code) => {
  expect((await withAgent([[{ error: 'Nein.', ...structure }]]).run()).reason.code).toBe(code);
});

test.each([
  [
    'gemini falls silent',
    [{ greeting: { agentInfo: { name: 'gemini-cli' } } }, HALF, { result: { stopReason: 'end_turn' } }],
  ],
  [
    'codex cancels its turn on a denial',
    [HALF, { ask: { kind: 'edit', path: 'plan.md' } }, { result: { stopReason: 'cancelled' } }],
  ],
])('when %s, it is told to go on', async (_, steps) => {
  const project = withAgent([[...steps, GOOD, { say: 'Done.' }]]);
  expect([attempts(await project.run()), project.filesOf()]).toEqual([[1], ['parts/1.txt', 'parts/half.txt']]);
});

test('an agent that waits to be told to use its key is told so', async () => {
  const project = withAgent([[{ isLoggedOut: true, greeting: { authMethods: [{ id: 'api-key' }] } }, GOOD]]);
  expect((await project.run()).reason.code).toBe('LOGIN_NEEDED');
  project.env.OPENAI_API_KEY = KEY;
  expect((await project.resume()).state).toBe('completed');
});

describe('agentDenies', () => {
  test.each([
    [undefined, modes('auto', 'default', 'plan'), ['mode default']],
    [undefined, modes('agent', 'read-only', 'workspace-write'), ['mode workspace-write']],
    [['execute'], modes('agent', 'read-only', 'workspace-write'), ['mode read-only']],
    [[], modes('auto', 'default'), []],
  ])('of %j chooses a mode that asks', async (agentDenies, offer, choices) => {
    const project = withAgent([[offer, GOOD]], { config: { agentDenies, maxAttempts: 1 } });
    await project.run({ stopAt: nth(1, 'tool.used') });
    expect(project.heard('choice')).toEqual(choices);
  });

  test.each(['completed', 'failed', 'in_progress'])(
    'fails an attempt that reports a denied tool as %s',
    async (status) => {
      const project = withAgent([[HALF, called('fetch', status)], [GOOD]]);
      expect([attempts(await project.run()), project.filesOf()]).toEqual([[2], ['parts/1.txt']]);
      expect(project.heard('prompt')[1]).toContain('"agentDenies" forbids (fetch: curl)');
    },
  );
});

describe('model, effort and mode', () => {
  const offer = {
    configOptions: [
      option('model', 'model', 'opus'),
      option('reasoning', 'thought_level', 'high'),
      option('mode', 'mode', 'auto'),
    ],
  };

  test('are set', async () => {
    const project = withAgent([[{ offer }, GOOD]]);
    await project.command('run', '--agent-model', 'opus', '--effort', 'high', '--agent-mode', 'auto');
    expect(project.heard('choice')).toEqual(['model opus', 'reasoning high', 'mode auto']);
  });

  test('pause the run before any prompt if the agent does not take them', async () => {
    const project = withAgent([[{ offer }, GOOD]]);
    const { reason } = await project.run({ agentModel: 'unknown' });
    expect([reason.message, project.heard('prompt')]).toEqual([expect.stringContaining('It offers opus'), []]);
  });

  test('are warned of once if the agent has no such choice', async () => {
    const project = withAgent([[{ offer: { models: {} } }, GOOD]], { tasks: 2 });
    await project.run({ agentModel: 'pro', effort: 'high' });
    expect([project.heard('choice'), warnings(project).match(/no choice of \w+/g)]).toEqual([
      ['model pro', 'model pro'],
      ['no choice of effort'],
    ]);
  });
});
