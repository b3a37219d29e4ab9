// The real SDKs against aimock, which speaks all three protocols.
import { LLMock } from '@copilotkit/aimock';
import { describe, expect, onTestFinished, test } from 'vitest';
import { attempts, KEY, nth, Project } from '../support/project.ts';
import { create, planOf } from '../support/replies.ts';

const toolCalls = [{ name: 'apply_patch', arguments: JSON.stringify(create('parts/1.txt', 'good').args) }];
const usage = { prompt_tokens: 100, completion_tokens: 10, input_tokens: 100, output_tokens: 10 };
const work = ({ messages }) =>
  messages.some(({ role, content }) => role === 'tool' && content.includes('Created'))
    ? { content: 'Done.', usage }
    : { toolCalls, usage };
const failure = (status, error, more) => ({ status, error: { message: 'No.', ...error }, ...more });

describe.each([
  ['anthropic', 'claude-sonnet-4-6', ''],
  ['openai', 'gpt-5.4', '/v1'],
  ['openai-compatible', 'local', '/v1'],
])('%s', (provider, name, path) => {
  /** The first requests get `script`, each a response or a whole fixture. Later ones do the task. */
  async function setUp(script = [], files = {}) {
    const mock = new LLMock({ port: 0, host: '127.0.0.1', logLevel: 'silent' });
    const seen = () => mock.getRequests().length;
    for (const [index, entry] of script.entries())
      mock.addFixture({
        match: { predicate: () => seen() === index },
        ...(entry.response ? entry : { response: entry }),
      });
    mock.addFixture({ match: { predicate: () => true }, response: work });
    await mock.start();
    onTestFinished(() => mock.stop());
    const project = new Project({ files });
    const run = (options) => project.run({ model: `${provider}/${name}`, baseUrl: mock.url + path, ...options });
    return { mock, project, run, seen };
  }

  test('a task is done, with its usage counted, and a price that is not known is not called 0', async () => {
    const { run, project, mock } = await setUp();
    const status = await run();
    expect([status.state, project.read('parts/1.txt')]).toEqual(['completed', 'good\n']);
    expect(status.usage).toEqual({
      inputTokens: 200,
      outputTokens: 20,
      costUsd: name === 'local' ? null : expect.closeTo(0.0008, 3),
    });
    expect(mock.getRequests().every(({ body }) => body.stream)).toBe(true);
  });

  test.each([
    ['a rate limit', failure(429, { type: 'rate_limit_error' }, { retryAfter: 1 })],
    ['an overload', failure(529, { type: 'overloaded_error' })],
    ['a stream that breaks off', { response: { toolCalls }, truncateAfterChunks: 3, latency: 5 }],
  ])('%s is waited out, across a restart, at no cost in attempts', async (_, first) => {
    const { run, project, seen } = await setUp([first]);
    const { waiting } = await run({ stopAt: nth(1, 'model.waiting') });
    expect(attempts(await project.resume())).toEqual([1]);
    expect(project.eventsOf('model.replied')[0].atMs).toBeGreaterThanOrEqual(waiting.untilMs);
    expect(seen()).toBe(3);
  });

  test.each([
    ['QUOTA_EXCEEDED', failure(429, { type: 'insufficient_quota' })],
    ['QUOTA_EXCEEDED', failure(400, { message: 'Your credit balance is too low' })],
    ['QUOTA_EXCEEDED', failure(402)],
    ['BAD_KEY', failure(401, { message: `Incorrect key: ${KEY}` })],
    ['REQUEST_REJECTED', failure(404)],
    ['PROVIDER_UNAVAILABLE', failure(429, {}, { retryAfter: 86_400 })],
  ])('%s pauses at once, and resume goes on with the same conversation', async (code, second) => {
    const { run, project, seen } = await setUp([{ toolCalls }, second]);
    const { state, reason } = await run();
    expect([state, reason.code, seen()]).toEqual(['paused', code, 2]);
    expect(reason.message).not.toContain(KEY);
    expect([attempts(await project.resume()), seen(), project.commits()]).toEqual([[1], 3, ['Write part 1']]);
  });

  test('a call that was cut off is not run', async () => {
    const cut = [{ name: 'apply_patch', arguments: JSON.stringify(create('parts/half.txt', 'goo').args) }];
    const { run, project } = await setUp([{ toolCalls: cut, finishReason: 'length' }]);
    expect(attempts(await run())).toEqual([1]);
    expect([project.filesOf(), project.results()[0]]).toEqual([['parts/1.txt'], expect.stringContaining('cut off')]);
  });

  test('a prompt that is too long is followed by a shorter one', async () => {
    const files = { 'plan.md': planOf(1, () => 'See big.txt.'), 'big.txt': 'line\n'.repeat(9000) };
    const { run, project } = await setUp([failure(400, { message: 'prompt is too long' })], files);
    expect(attempts(await run())).toEqual([1]);
    expect(project.conversation(1, 1, 2).opening.text.length).toBeLessThan(
      project.conversation(1, 1, 1).opening.text.length / 2,
    );
  });

  test('a prompt that is too long and cannot be shortened is not sent again', async () => {
    const { run, seen } = await setUp([failure(400, { message: 'prompt is too long' })]);
    expect([(await run({ foundTokens: 0 })).reason.code, seen()]).toEqual(['CONTEXT_TOO_SMALL', 1]);
  });

  test('another model takes over in a new conversation that shows the work so far', async () => {
    const { run, project } = await setUp([{ toolCalls }, failure(402), { content: 'Done.' }]);
    await run();
    expect((await project.resume({ model: `${provider}/other` })).state).toBe('completed');
    expect(project.conversation(1, 1, 2).opening.text).toMatch(/already in the files[\s\S]*\+good/);
  });
});
