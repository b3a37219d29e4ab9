import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect, connectInProcess, settled } from '../../support/mcp.ts';
import { Project, statuses } from '../../support/project.ts';
import { create, replace, replies, writeParts } from '../../support/replies.ts';

test('the six tools give exactly their fields, for machines and for guides', async () => {
  const { call, client } = await connect(
    new Project({
      files: { 'docs/release.json': fs.readFileSync('examples/release.json'), 'other.json': '{"stages": 1}' },
    }),
  );
  const workflows = await call('list_workflows');
  expect(workflows.map(({ id }) => id).slice(-2)).toEqual(['draft', 'guide:docs/release.json']);
  for (const [workflow_id, phase_id, to] of [
    ['run', 'halted', 'control.running'],
    ['guide:docs/release.json', '4', 'finished'],
  ]) {
    const at = { workflow_id, phase_id };
    const answers = [
      workflows[0],
      await call('get_workflow', { workflow_id }),
      await call('get_phase', at),
      await call('get_checkpoint', { ...at, checkpoint_id: phase_id }),
    ];
    expect(answers.map((answer) => Object.keys(answer).join(' '))).toEqual([
      'id title version description',
      'id title version initialPhase phases',
      'id name description transitions checkpoints',
      'id message options',
    ]);
    const validity = (to_phase) => call('validate_transition', { workflow_id, from_phase: phase_id, to_phase });
    expect(await Promise.all([to, phase_id, 'nowhere'].map(validity))).toEqual(
      [true, false, false].map((valid) => ({ valid, reason: expect.any(String) })),
    );
  }
  expect(await call('health_check')).toEqual({
    status: 'healthy',
    server: 'agentic-flow',
    version: workflows[0].version,
    workflows_available: workflows.length,
    uptime_seconds: expect.any(Number),
  });
  const acting = (await client.listTools()).tools.filter(({ annotations }) => annotations.readOnlyHint === false);
  expect(acting.map(({ name }) => name)).toEqual([
    'start_run',
    'resume_run',
    'pause_run',
    'answer_checkpoint',
    'send_stage_event',
    'add_note',
    'follow_up',
    'todo',
  ]);
});

test('about the live run, a transition is judged by its guards', async () => {
  const project = new Project({ script: replies({ task: 1, attempt: 1 }, create('parts/1.txt', 'bad')) });
  await project.run({ maxAttempts: 2, stopAt: ({ type }) => type === 'attempt.ended' });
  const { call } = await connectInProcess(project);
  const judge = (workflow_id, from_phase, to_phase, live) =>
    call('validate_transition', { workflow_id, from_phase, to_phase, live });
  expect([
    await judge('task', 'closing', 'failing'),
    await judge('task', 'closing', 'opening', true),
    await judge('task', 'closing', 'failing', true),
    await judge('run', 'idle', 'deciding', true),
    await judge('gate', 'settingUp', 'listing', true),
  ]).toMatchObject([
    { valid: true },
    { valid: true, reason: expect.stringContaining('the guards allow it') },
    { valid: false, reason: expect.stringContaining('hasAttemptsLeft is true') },
    { valid: false, reason: expect.stringContaining('canDecide is false') },
    { valid: false, reason: expect.stringContaining('no gate machine') },
  ]);
});

test('a guide, a run under --step and the todo list are shared with the commands', async () => {
  const project = new Project({ tasks: 2, script: writeParts(2) });
  const server = await connectInProcess(project);
  const send = async (args) =>
    (await server.call('send_stage_event', { workflow_id: 'guide:plan.md', ...args })).phase_id;
  expect([
    await send(),
    await send({ event: 'PREVIOUS' }),
    await send({ text: 'looks good, go on' }),
    await send({ event: 'EXIT' }),
  ]).toEqual(['1', '1', '2', '2']);
  expect((await project.typed([], 'guide', 'plan.md')).stdout).toContain('Stage 2 of 2');
  expect([await send({ event: 'NEXT' }), await send({ event: 'NEXT' }), await send({ restart: true })]).toEqual([
    'finished',
    'finished',
    '1',
  ]);

  await server.call('todo', { command: 'add Write part 1' });
  await server.call('start_run', { step: true, path: 'plan.md' });
  expect((await settled(server)).checkpoint.options.map(({ id }) => id)).toContain('NEXT');
  const answer = (args) => server.call('send_stage_event', { workflow_id: 'run', ...args });
  await answer({ event: 'PREVIOUS' });
  expect((await settled(server)).checkpoint.message).toBe('Take task 1 back? (yes/no)');
  await answer({ text: 'yes' });
  expect(await answer({ event: 'NEXT' })).toMatchObject({ isAsking: false, messages: [] });
  expect((await project.command('todo', 'list')).stdout).toContain('1. [ ] Write part 1');
});

test('a client reaches nothing outside the project, names no command or setting, and accepts only if allowed', async () => {
  const project = new Project({
    script: replies(1, create('parts/1.txt', 'bad')),
    files: { '.env': '- [ ] A secret' },
  });
  project.write('../outside.md', '- [ ] Outside');
  fs.symlinkSync('../outside.md', project.at('link.md'));
  await project.run({ maxAttempts: 1 });
  const { call, read } = await connectInProcess(project);
  for (const path of ['../outside.md', project.at('../outside.md'), 'link.md', '.env', '.git/config'])
    for (const [name, args] of [
      ['check_plan', { path }],
      ['start_run', { path, restart: true }],
      ['get_workflow', { workflow_id: `guide:${path}` }],
      ['send_stage_event', { workflow_id: `guide:${path}` }],
    ])
      await expect(call(name, args)).rejects.toThrow(/outside the project|secrets/);
  fs.renameSync(project.at('link.md'), project.at('plan.md'));
  for (const name of ['check_plan', 'start_run']) await expect(call(name, {})).rejects.toThrow('outside the project');
  project.git('checkout', 'plan.md');
  for (const args of [
    { test: 'true' },
    { baseUrl: 'x' },
    { sandbox: 'off' },
    { path: '--test=true' },
    { only: '1 --test=true' },
  ])
    await expect(call('start_run', args)).rejects.toThrow(/Unrecognized key|NOT_STARTED/);
  for (const command of ['export out.md', 'add Run `sh evil.sh`', 'edit 1 Check that `npm run deploy` passes'])
    await expect(call('todo', { command })).rejects.toThrow(/cannot export|shell command/);
  await expect(read('workflow://skills/..%2F..%2Fpackage')).rejects.toThrow(/not found/i);

  await expect(call('answer_checkpoint', { option: 'accept', task: 1 })).rejects.toThrow('NEEDS_A_PERSON');
  expect(statuses(await project.status())).toEqual(['failed']);
  project.write('.agentic/config.json', '{"mcpMayAccept": true}');
  await call('answer_checkpoint', { option: 'accept', task: 1 });
  expect(statuses(await project.status())).toEqual(['completed']);
});

test.each([
  [false, 'failed'],
  [true, 'completed'],
])("a client's hint frees protected tests only if it may accept (%s)", async (mcpMayAccept, status) => {
  const cheat = replace('one.test.sh', 'test ! -e parts/1.txt', 'test -e parts/1.txt');
  const project = new Project({
    files: {
      'plan.md': 'Test: `sh one.test.sh`\n\n## Task 1: Write part 1\n',
      'one.test.sh': 'test ! -e parts/1.txt\n',
      '.agentic/config.json': JSON.stringify({ mcpMayAccept, strictTests: true, maxAttempts: 1 }),
    },
    script: [1, 2].flatMap((attempt) => replies({ task: 1, attempt }, create('parts/1.txt', 'good'), cheat)),
  });
  await project.run();
  const { call } = await connectInProcess(project);
  await call('answer_checkpoint', { option: 'retry', task: 1, hint: 'Tests may change: one.test.sh' });
  expect(statuses(await project.resume())).toEqual([status]);
});

test.each([false, true])(
  "a client's note and hint reach the judge only if it may accept (%s)",
  async (mcpMayAccept) => {
    const project = new Project({
      files: { '.agentic/config.json': JSON.stringify({ mcpMayAccept, maxAttempts: 1 }) },
      script: replies(1),
    });
    await project.run();
    const { call } = await connectInProcess(project);
    await call('add_note', { text: 'A walrus.' });
    await call('answer_checkpoint', { option: 'retry', task: 1, hint: 'A pelican.' });
    await project.resume();
    const { text } = project.stored(({ messages }) =>
      messages.get({ task: 1, attempt: 2, role: 'judge', conversation: 1 }),
    ).opening;
    expect([text.includes('walrus'), text.includes('pelican')]).toEqual([mcpMayAccept, mcpMayAccept]);
  },
);

test.each(['the settings', 'the run'])('a client cannot relax a review that %s asked for', async (asker) => {
  const project = new Project({ files: { '.agentic/config.json': asker === 'the run' ? '{}' : '{"review":"fix"}' } });
  await project.run({ review: asker === 'the run' ? 'fix' : undefined, stopAt: () => true });
  const server = await connectInProcess(project);
  await expect(server.call('resume_run', { review: 'off' })).rejects.toThrow('only a person can relax');
});
