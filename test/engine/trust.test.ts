import fs from 'node:fs';
import { expect, test } from 'vitest';
import { reachingSettings } from '../../src/core/settings/reach.ts';
import { classify, createClassifier } from '../../src/engine/index.ts';
import { readConfig } from '../../src/engine/project/config.ts';
import { layoutOf } from '../../src/persistence/layout.ts';
import { chatServer } from '../support/chat-server.ts';
import { connectInProcess } from '../support/mcp.ts';
import { Project } from '../support/project.ts';
import { writeParts } from '../support/replies.ts';

const CONFIG = '.agentic/config.json';
const OPEN = { sandbox: 'off' };

/** Commits settings as somebody else would, so that nobody here has approved them. */
function bring(project, settings, path = CONFIG) {
  project.write('incoming', JSON.stringify(settings));
  fs.mkdirSync(project.at(path.replace(/[^/]+$/, '')), { recursive: true });
  fs.renameSync(project.at('incoming'), project.at(path));
  project.commit('Bring settings');
  return project;
}
const configOf = ({ root }, options = {}) => readConfig(layoutOf(root), options);

test.each([
  ['baseUrl', 'https://a.example'],
  ['classifier', { baseUrl: 'https://a.example' }, { cache: true }],
  ['allowInsecureHttp', true, false],
  ['headers', { a: 'b' }, {}],
  ['body', { a: 'b' }, {}],
  ['envFile', 'keys'],
  ['notifyUrl', 'https://a.example'],
  ['notifyCommand', 'true'],
  ['temporal', 'a.example:1', 'off'],
  ['namespace', 'a'],
  ['taskQueue', 'a'],
  ['remote', 'origin'],
  ['agent', 'claude', 'built-in'],
  ['agentCommand', 'true'],
  ['agents', { claude: { command: 'true' } }, {}],
  ['agentMode', 'yolo'],
  ['agentDenies', [], ['fetch', 'switch_mode', 'delete']],
  ['commands', 'any', 'listed'],
  ['sandbox', 'off', 'on'],
  ['sandboxWritable', ['~'], []],
  ['sandboxReadable', ['~'], []],
  ['network', true, false],
  ['network', ['localhost:5432'], 'auto'],
  ['passEnv', ['TOKEN'], []],
  ['notSecrets', ['.env'], []],
  ['workspace', 'in-place', 'isolated'],
])('%s needs approval when it is %j', (name, reaching, harmless = undefined) => {
  expect(reachingSettings({ [name]: reaching })).toMatchObject([{ name }]);
  expect(reachingSettings({ [name]: harmless })).toEqual([]);
});

test('no command acts on unapproved settings, and each takes --trust', async () => {
  const server = await chatServer();
  const project = bring(new Project(), server.options);
  for (const line of [
    'run --yes',
    'run -d',
    'resume',
    'followup x',
    'check',
    'doctor',
    'plan x',
    'classify x',
    'guide plan.md',
    'mcp',
  ]) {
    const { code, stderr } = await project.command(...line.split(' '));
    expect([line, code, stderr]).toEqual([line, 2, expect.stringMatching(/baseUrl: "http.*--trust/s)]);
  }
  expect([server.requests, fs.readdirSync(project.at('.agentic'))]).toEqual([[], ['config.json']]);

  expect((await project.command('check', '--trust')).code).toBe(0);
  await project.command('classify', 'what now');
  expect([server.requests.length, project.changes()]).toEqual([1, []]);
});

test('the library refuses until it is told to trust, and remembers that', async () => {
  const server = await chatServer();
  const project = bring(new Project({ script: writeParts(1) }), { classifier: server.options });
  const refusal = { code: 'NEEDS_A_PERSON', message: expect.stringContaining('trust: true') };
  await expect(project.run()).rejects.toMatchObject(refusal);
  await expect(project.resume()).rejects.toMatchObject(refusal);
  expect(() => createClassifier({ cwd: project.root })).toThrow('--trust');
  expect(await classify('hm', undefined, { cwd: project.root })).toEqual({ status: 'ERROR', message: refusal.message });
  expect(server.requests).toEqual([]);

  expect((await project.run({ trust: true })).state).toBe('completed');
  expect((await classify('hm', undefined, { cwd: project.root })).status).toBe('HELP');
});

test('an MCP server refuses settings that arrive while it runs', async () => {
  const server = await chatServer();
  const project = new Project();
  const { call } = await connectInProcess(project);
  bring(project, { classifier: server.options });
  await expect(call('start_run')).rejects.toThrow('--trust');
  await expect(call('send_stage_event', { workflow_id: 'guide:plan.md', text: 'hm' })).rejects.toThrow('--trust');
  expect(server.requests).toEqual([]);
});

test.each([
  ['y', 0],
  ['', 2],
  ['no', 2],
])('in a terminal the settings are listed, and the answer "%s" gives exit %i', async (answer, code) => {
  const project = bring(new Project(), { ...OPEN, maxAttempts: 2 });
  const NODE_OPTIONS = '--import=data:text/javascript,process.stdin.isTTY=process.stdout.isTTY=true';
  const asked = await project.start(['check'], { ...project.env, NODE_OPTIONS }, `${answer}\n`).ended;
  expect(asked.stdout).toMatch(/sandbox: "off".*Trust these settings\?/s);
  expect(asked.stdout).not.toContain('maxAttempts');
  expect([asked.code, (await project.command('check')).code]).toEqual([code, code]);
});

test('an approval is for one content in one project', () => {
  const [project, other] = [bring(new Project(), OPEN), bring(new Project(), OPEN)];
  configOf(project, { trust: true });
  expect(configOf(project)).toEqual(OPEN);
  expect(() => configOf(other)).toThrow('--trust');
  expect(() => configOf(bring(project, { ...OPEN, test: 'sh other.sh' }))).toThrow('--trust');
});

test('harmless settings, an untracked file and one outside a repository need no approval', () => {
  const harmless = { model: 'ollama/any', test: 'true', jobs: 2 };
  expect(configOf(bring(new Project(), harmless))).toEqual(harmless);
  const project = bring(new Project(), OPEN);
  project.git('rm', '-q', '--cached', CONFIG);
  expect(configOf(project)).toEqual(OPEN);
  fs.rmSync(project.at('.git'), { recursive: true });
  expect(configOf(project)).toEqual(OPEN);
});

test('a file counts as committed behind a tracked link, in a subfolder, and where git fails', () => {
  const linked = bring(new Project(), OPEN, 'elsewhere/config.json');
  fs.symlinkSync('elsewhere', linked.at('.agentic'));
  linked.commit('Link the folder');
  const nested = bring(new Project(), OPEN, `app/${CONFIG}`);
  const broken = bring(new Project(), OPEN);
  broken.write('.git/index', 'broken');
  for (const root of [linked.root, nested.at('app'), broken.root]) expect(() => configOf({ root })).toThrow('--trust');
});

test.each(['state.db', 'meta.json'])('the settings in a committed %s are not acted on', async (name) => {
  const project = new Project({ tasks: 2, script: writeParts(2) });
  await project.run({ only: '1' });
  project.git('add', '--force', `.agentic/${name}`);
  if (name !== 'state.db') fs.rmSync(project.at('.agentic/state.db'));
  await expect(project.resume()).rejects.toThrow(`${name} is committed, so sandbox`);
});
