// Budgets, prices, the ladder of models, a shared rate limit, and notifications.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { nth, Project, until } from '../support/project.ts';
import { framesOf } from '../support/protocols.ts';
import { create, planOf, replies, writeParts } from '../support/replies.ts';

async function serve(handle) {
  const server = createServer(async (request, response) => handle(await json(request), response));
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Each reply takes 900 tokens in and 100 out. The model named "weak" writes bad parts. */
async function model(refuses = (_request, _response, _answer) => false) {
  const requests = [];
  const url = await serve(({ model: name, messages }, response) => {
    const [task, turn] = [Number(/body of part (\d)/.exec(messages[1].content)[1]), messages.length / 2 - 1];
    requests.push({ name, task, turn, atMs: Date.now() });
    const answer = () => {
      const { args } = create(`parts/${task}.txt`, name === 'weak' ? 'bad' : 'good');
      const tool_calls = [
        { index: 0, id: 'c', type: 'function', function: { name: 'apply_patch', arguments: JSON.stringify(args) } },
      ];
      const choice =
        turn === 0
          ? { delta: { tool_calls }, finish_reason: 'tool_calls' }
          : { delta: { content: 'Done.' }, finish_reason: 'stop' };
      const chunk = {
        choices: [{ index: 0, ...choice, delta: { role: 'assistant', ...choice.delta } }],
        usage: { prompt_tokens: 900, completion_tokens: 100 },
      };
      response
        .writeHead(200, { 'content-type': 'text/event-stream' })
        .end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
    };
    if (!refuses(requests.at(-1), response, answer)) answer();
  });
  return { requests, options: { model: 'openai-compatible/strong', baseUrl: `${url}/v1` } };
}

const prices = {
  'openai-compatible/strong': { input: 1000, output: 1000 },
  'openai-compatible/weak': { input: 100, output: 100 },
};

describe('a budget', () => {
  test.each([
    [{ budgetTokens: 2500 }, { budgetTokens: 6000 }],
    [{ budgetUsd: 2.5 }, { budgetUsd: 6 }],
  ])('of %j holds across interruptions and resumes, until it is raised', async (budget, raised) => {
    const [project, { requests, options }] = [new Project({ tasks: 3 }), await model()];
    await project.run({ ...options, ...budget, prices, stopAt: nth(1, 'model.replied') });
    for (const _ of [1, 2])
      expect([(await project.resume()).reason.code, requests.length]).toEqual(['BUDGET_REACHED', 3]);
    expect(await project.resume(raised)).toMatchObject({
      state: 'completed',
      usage: { inputTokens: 5400, outputTokens: 600, costUsd: 6 },
    });
  });

  const BROKEN_OFF = {
    'anthropic/m': [{ type: 'message_start', message: { usage: { input_tokens: 900, output_tokens: 100 } } }],
    'openai/m': [{ type: 'response.failed', response: { usage: { input_tokens: 900, output_tokens: 100 } } }],
    'openai-compatible/m': [{ choices: [], usage: { prompt_tokens: 900, completion_tokens: 100 } }],
  };
  test.each(Object.entries(BROKEN_OFF))(
    'counts what %s has reported of a reply that breaks off',
    async (name, events) => {
      const baseUrl = await serve((_, response) =>
        response.writeHead(200, { 'content-type': 'text/event-stream' }).end(framesOf(events)),
      );
      const { usage } = await new Project().run({
        model: name,
        baseUrl,
        stopAt: ({ type }) => type === 'model.waiting',
      });
      expect(usage).toMatchObject({ inputTokens: 900, outputTokens: 100 });
    },
  );

  test('lets the requests of other jobs end, and counts them', async () => {
    const { requests, options } = await model(({ task }, _, answer) => task === 2 && setTimeout(answer, 1000));
    const project = new Project({ files: { 'plan.md': planOf(2, () => 'Depends: none') } });
    const { reason, usage } = await project.run({ ...options, jobs: 2, budgetTokens: 2000 });
    expect([reason.code, usage.inputTokens]).toEqual(['BUDGET_REACHED', requests.length * 900]);
  });

  test('in dollars is refused if any price is unknown', async () => {
    const [project, { options }] = [new Project(), await model()];
    for (const settings of [{}, { prices, retryModels: ['openai-compatible/other'] }])
      await expect(project.run({ ...options, ...settings, budgetUsd: 1 })).rejects.toThrow(/price of .* is unknown/);
    expect((await project.run(options)).usage.costUsd).toBe(null);
  });
});

test('a cheap model tries first, and a stronger one retries, each at its own price', async () => {
  const [project, { requests, options }] = [new Project({ tasks: 2 }), await model()];
  const { usage } = await project.run({
    ...options,
    model: 'openai-compatible/weak',
    retryModels: [options.model],
    prices,
  });
  expect(requests.flatMap(({ name, turn }) => (turn === 0 ? [name] : []))).toEqual([
    'weak',
    'strong',
    'weak',
    'strong',
  ]);
  expect(usage.costUsd).toBeCloseTo(4.4);
  expect((await project.command('show', '1')).stdout).toMatch(
    /\$2\.20.*Model: openai-compatible\/weak.*\$0\.20.*Model: openai-compatible\/strong.*\$2\.00/s,
  );
});

test('check estimates a range of tokens, and of money if it knows the price', async () => {
  const project = new Project({ tasks: 2, files: { '.agentic/config.json': JSON.stringify({ prices }) } });
  const estimate = async (...flags) =>
    JSON.parse((await project.typed([], 'check', '--json', ...flags)).stdout).estimate;
  const { tokens, usd } = await estimate('--model', 'openai-compatible/strong');
  expect([tokens[0] < tokens[1], await estimate()]).toEqual([true, { tokens, usd: null }]);
  expect(usd.map((dollars, index) => (dollars * 1000) / tokens[index])).toEqual([expect.closeTo(1), expect.closeTo(1)]);
});

test('a rate limit that one job meets is waited out by all', async () => {
  let second = () => {};
  const { requests, options } = await model(({ task, turn }, response, answer) => {
    const isFirstOf = (number) =>
      task === number && turn === 0 && requests.filter((one) => one.task === number).length === 1;
    if (isFirstOf(2)) second = answer;
    if (isFirstOf(1))
      void until(() => requests.length === 2).then(() => response.writeHead(429, { 'retry-after': '2' }).end('{}'));
    return isFirstOf(1) || isFirstOf(2);
  });
  const project = new Project({ files: { 'plan.md': planOf(2, () => 'Depends: none') } });
  const isFirstWait = nth(1, 'model.waiting');
  expect((await project.run({ ...options, jobs: 2, on: (event) => isFirstWait(event) && second() })).state).toBe(
    'completed',
  );
  const [{ untilMs }] = project.eventsOf('model.waiting');
  expect(requests.slice(2).filter(({ atMs }) => atMs < untilMs)).toEqual([]);
});

describe('a notification', () => {
  test('goes to a command and a webhook on a halt, a pause and completion, once each', async () => {
    const posted = [];
    const notifyUrl = await serve((body, response) => response.end(String(posted.push(body))));
    const project = new Project({ script: replies({ task: 1, attempt: 1 }, create('parts/1.txt', 'bad')) });
    await project.run({ maxAttempts: 1, notifyUrl, notifyCommand: 'cat >> ../told' });
    await project.command('retry', '1');
    await project.resume();
    project.script(writeParts(1));
    for (const _ of [1, 2]) await project.resume();
    expect(posted.map(({ state, reason }) => [state, reason?.code])).toEqual([
      ['halted', 'ATTEMPTS_EXHAUSTED'],
      ['paused', 'REQUEST_REJECTED'],
      ['completed', undefined],
    ]);
    expect(project.read('../told').trim().split('\n').map(JSON.parse)).toEqual(posted);
  });

  test('that fails is a warning, which keeps the path of the webhook to itself', async () => {
    const project = new Project({ script: writeParts(1) });
    const notifyUrl = `${await serve((_, response) => response.writeHead(500).end())}/private-path`;
    expect((await project.run({ notifyUrl, notifyCommand: 'exit 7' })).state).toBe('completed');
    expect(project.eventsOf('warning').map(({ message }) => message)).toEqual([
      expect.stringMatching(/exited with 7/),
      expect.stringMatching(/:\d+ answered 500$/),
    ]);
  });

  test('that a crash has cut off is sent by resume', async () => {
    const project = new Project({ script: writeParts(1) });
    const run = project.start([
      'run',
      '--model',
      project.model,
      '--notify-command',
      'echo >> ../tries; test -f ../go || sleep 5',
    ]);
    await until(() => project.has('../tries'));
    await run.kill();
    project.write('../go', '');
    expect([(await project.command('resume')).code, project.read('../tries')]).toEqual([0, '\n\n']);
  });
});
