import { expect, test } from 'vitest';
import { planIn } from '../../src/core/plan/drafted.ts';
import { draftPlan } from '../../src/engine/sessions/draft.ts';
import { DraftStore } from '../../src/persistence/stores/draft-store.ts';
import { chatServer } from '../support/chat-server.ts';
import { KEY, Project, statuses, until } from '../support/project.ts';
import { call, create, planOf, writeParts } from '../support/replies.ts';

const PLAN = planOf(2, (n) => `Files: \`parts/${n}.txt\``);
const CIRCULAR = planOf(2, (n) => `Depends: ${3 - n}`);
const saying = (...texts) => texts.map((text, index) => ({ task: 1, attempt: index + 1, text }));
const fresh = (script, files) => new Project({ script, files: { 'plan.md': null, ...files } });
const draft = (project, request) =>
  draftPlan({
    cwd: project.root,
    env: project.env,
    goal: 'Write parts',
    settings: { model: project.model },
    ...request,
  });

function conversationOf(project, attempt) {
  const store = new DraftStore(project.at('.agentic/draft.db'));
  const conversation = store.messages.get({ task: 1, attempt, conversation: 1 });
  store.db.close();
  return conversation;
}

test('a planner can only read, its plan is shown and not run, and a run can then take it', async () => {
  const calls = [
    call('read_file', { path: 'parts/0.txt' }),
    call('search_files', { query: 'hunter' }),
    create('parts/1.txt', 'good'),
    call('run_tests', { command: 'sh test.sh' }),
  ];
  const project = fresh([{ task: 1, calls }, ...saying(PLAN)], { '.env': 'PASSWORD=hunter2hunter2' });
  const { code, stdout } = await project.command('plan', 'Write parts', '--model', project.model);
  expect([code, project.read('plan.md'), project.changes()]).toEqual([0, PLAN, ['?? plan.md']]);
  expect(stdout).toMatch(/may edit: parts\/2.txt.*Nothing has been run.*agentic-flow run plan.md/s);
  const { opening, messages } = conversationOf(project, 1);
  expect(opening.tools.map(({ name }) => name)).toEqual(['read_file', 'search_files']);
  expect(
    messages.filter(({ role }) => role === 'result').map(({ text }) => /zero|No match|no such tool/.exec(text)[0]),
  ).toEqual(['zero', 'No match', 'no such tool', 'no such tool']);
  project.script(writeParts(2));
  expect(statuses(await project.run())).toEqual(['completed', 'completed']);
});

test.each([
  ['a greeting', `Here it is:\n\n${PLAN}`],
  ['a fence', `\`\`\`markdown\n${PLAN}\`\`\``],
  ['both, and a farewell', `Sure.\r\n\r\n\`\`\`\`md\r\n${PLAN}\`\`\`\`\r\nAnything else?`],
  ['thinking', `<think>\n## Task 1: No\n</think>\n${PLAN}`],
  [
    'a section of findings',
    `## What I found\n\n\`\`\`js\nx\n\`\`\`\n\n\`\`\`markdown\n${PLAN}\`\`\`\nRun it with:\n\`\`\`sh\nrun\n\`\`\``,
  ],
])('%s is no part of the plan', (_, reply) => expect(planIn(reply)).toBe(PLAN));

test.each([
  ['js', ''],
  ['js', '```'],
  ['', '```'],
])('blocks of code (%j) inside a fence that closes with %j are all kept', (language, closing) => {
  const plan = planOf(2, () => `\`\`\`${language}\ncode\n\`\`\``);
  expect(planIn(`\`\`\`markdown\n${plan}${closing}`)).toBe(plan);
});

test.each(['.agentic/todo.db', '.git/hooks/x', 'plans/', 'test.sh/x.md', 'parts'])(
  'a plan is never drafted to %s',
  async (out) => {
    await expect(draft(fresh(saying(PLAN)), { out, force: true })).rejects.toMatchObject({ code: 'BAD_USAGE' });
  },
);

test.each([
  [CIRCULAR, /cycle: 1 → 2 → 1/],
  ['Which do you mean?\n\n1. Red parts\n2. Blue parts\n', /No task was found/],
  ['I need to know:\n- [ ] Which parts?\n', /No task was found/],
  ['', /no task was found/],
  ['## Task 1: Write it - DONE\n', /finished already/],
  [planOf(1, () => 'Files: `../outside.txt`'), /no task may edit/],
])('the draft %j goes back in the same conversation, with its errors', async (flawed, error) => {
  const project = fresh(saying(flawed, PLAN));
  expect([(await draft(project)).state, project.read('plan.md')]).toEqual(['written', PLAN]);
  const [first, second] = [conversationOf(project, 1), conversationOf(project, 2)];
  expect(second.messages.slice(0, -2)).toEqual(first.messages);
  expect(second.messages.at(-2)).toEqual({ role: 'note', text: expect.stringMatching(error) });
});

test('when no draft passes, no plan is written, and the last is kept', async () => {
  const project = fresh(saying(CIRCULAR, CIRCULAR, CIRCULAR, PLAN));
  const { code } = await project.command('plan', 'Write parts', '--model', project.model);
  expect([code, project.changes(), project.read('.agentic/refused-draft.md')]).toEqual([1, [], CIRCULAR]);
});

test('a plan is replaced only when asked, and only as it was then', async () => {
  const project = new Project({ script: saying(PLAN), files: { 'plan.md': 'Mine.' } });
  await expect(draft(project)).rejects.toThrow(/plan.md exists.*--force/);
  expect(project.has('.agentic')).toBe(false);
  const onEvent = () => project.write('plan.md', 'Mine, edited.');
  expect((await draft(project, { force: true, onEvent })).state).toBe('paused');
  project.script([]);
  expect([(await draft(project)).state, project.read('plan.md')]).toEqual(['paused', 'Mine, edited.']);
  expect([(await draft(project, { goal: undefined, force: true })).state, project.read('plan.md')]).toEqual([
    'written',
    PLAN,
  ]);
});

test('stopped after any step, a draft goes on to the same plan, and asks for no reply twice', async () => {
  const calls = [call('read_file', { path: '.' }), call('search_files', { query: 'zero' })];
  const project = fresh([{ task: 1, attempt: 1, calls }, ...saying(CIRCULAR, PLAN)]);
  const [states, events] = [[], []];
  while (states.at(-1) !== 'written') {
    const interruption = new AbortController();
    const onEvent = (event) => {
      if (event.type === 'state') return;
      events.push(event.type);
      interruption.abort();
    };
    states.push((await draft(project, { signal: interruption.signal, onEvent })).state);
  }
  expect(events).toEqual([
    'model.replied',
    'tool.used',
    'tool.used',
    'model.replied',
    'draft.refused',
    'model.replied',
  ]);
  expect([states.length, project.read('plan.md'), (await draft(project)).state]).toEqual([7, PLAN, 'written']);
});

test('after a kill, and after a refused key, "plan" alone goes on with the same model', async () => {
  const server = await chatServer(() => (server.requests.length === 1 ? CIRCULAR : 'hang'));
  const project = fresh([]);
  const first = project.start([
    'plan',
    'Write parts',
    '--model',
    server.options.model,
    '--base-url',
    server.options.baseUrl,
  ]);
  await until(() => server.requests.length === 2);
  expect((await project.command('plan')).stderr).toContain('already drafting');
  await first.kill();
  server.answer = () => 401;
  expect((await project.command('plan')).code).toBe(3);
  server.answer = () => PLAN;
  expect([(await project.command('plan')).code, project.read('plan.md')]).toEqual([0, PLAN]);
  expect(new Set(server.requests.slice(1).map(({ prompt }) => prompt)).size).toBe(1);
});

test('the goal may be a file, however it was saved, or the todo list, and no secret goes with it', async () => {
  const project = fresh(saying(PLAN), {
    'goal.md': Buffer.from(`\uFEFFAdd {{slugs}}\r\n${KEY}`, 'utf16le'),
    '.env': 'A=1',
  });
  await draft(project, { goal: 'goal.md' });
  expect(conversationOf(project, 1).opening.text).toMatch(/<goal>\nAdd \{\{slugs}}\n(?!sk-)/);
  await project.typed(['add one', 'add two', 'done 1'], 'todo');
  await draft(project, { goal: undefined, todo: true, out: 'plans/todo.md' });
  expect([conversationOf(project, 1).opening.text, project.read('plans/todo.md')]).toEqual([
    expect.stringContaining('<goal>\n- two\n</goal>'),
    PLAN,
  ]);
  for (const [goal, why] of [
    ['.env', /secrets/],
    ['gaol.md', /no such file/],
    [' ', /empty/],
    ['x'.repeat(100_001), /limit/],
  ])
    await expect(draft(project, { goal, force: true })).rejects.toThrow(why);
});

test('--revise reworks the plan as a person has left it, and goes on after a stop', async () => {
  const project = fresh(saying(PLAN));
  await draft(project, { out: 'next.md' });
  const [edited, revised] = [PLAN, planOf(3)].map((plan) => plan.replace('Write part 1', 'My own title (done)'));
  project.write('next.md', edited);
  project.script(saying(revised));
  const stop = new AbortController();
  await draft(project, { goal: undefined, revise: 'Add a third.', signal: stop.signal, onEvent: () => stop.abort() });
  expect([(await project.command('plan')).code, project.read('next.md')]).toEqual([0, revised]);
  expect(conversationOf(project, 1).opening.text).toMatch(/My own title[\s\S]*Add a third\./);
  for (const args of [['--out', 'none.md'], ['A goal']])
    expect((await project.command('plan', '--revise', 'More.', '--model', project.model, ...args)).code).toBe(2);
});

test.each([true, false])('questions are put once, at no cost in attempts (somebody is there: %s)', async (isThere) => {
  const project = fresh(saying('QUESTION: How many?\nQUESTION: In which order?', PLAN));
  const [asked, stop] = [[], new AbortController()];
  const answer = async (question, signal) => {
    if (asked.push(question) === 2) stop.abort();
    await until(() => asked.length !== 2 || signal.aborted);
    signal.throwIfAborted();
    return question === 'How many?' ? 'Two.' : '';
  };
  const request = { ask: isThere ? answer : undefined, settings: { model: project.model, maxAttempts: 1 } };
  await draft(project, { ...request, signal: stop.signal });
  expect((await draft(project, request)).state).toBe('written');
  expect(asked).toEqual(isThere ? ['How many?', 'In which order?', 'In which order?'] : []);
  const { opening, messages } = conversationOf(project, 2);
  expect([opening.text.includes('QUESTION:'), messages.at(-2).text.includes('Two.')]).toEqual([isThere, isThere]);
});
