import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { pathToFileURL } from 'node:url';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, test } from 'vitest';
import { projectAmong } from '../../../src/ui/mcp/roots.ts';
import { connect, connectInProcess, VERSIONS } from '../../support/mcp.ts';
import { BIN, Project } from '../../support/project.ts';

const rootsOf = (...folders) => folders.map((folder) => ({ uri: pathToFileURL(folder).href }));
const titled = (title) => new Project({ files: { 'plan.md': `## Task 1: ${title}\n` } });
const firstTask = async ({ call }) => (await call('check_plan')).tasks[0].title;

/** A client with no `folders` does not have roots at all. */
async function serverIn(cwd, flags, options, folders) {
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [BIN, 'mcp', ...flags],
    env: process.env,
    cwd,
  });
  const session = await connect(undefined, { ...options, capabilities: folders ? { roots: {} } : {} }, transport);
  if (folders) session.client.setRequestHandler('roots/list', () => ({ roots: rootsOf(...folders) }));
  return session;
}

test.each(Object.entries(VERSIONS))(
  'outside a project, a server follows the roots of a client of %s',
  async (version, options) => {
    const [pump, valve] = [titled('Pump'), titled('Valve')];
    const folders = [pump.root];
    const session = await serverIn('/', [], options, folders);
    expect([session.client.getNegotiatedProtocolVersion(), await firstTask(session)]).toEqual([version, 'Pump']);
    folders[0] = valve.root;
    await session.call('send_stage_event', { workflow_id: 'guide:plan.md', event: 'NEXT' });
    expect([
      await firstTask(session),
      existsSync(`${pump.root}/.agentic/guides`),
      existsSync(`${valve.root}/.agentic/guides`),
    ]).toEqual(['Valve', false, true]);
    folders.pop();
    await expect(firstTask(session)).rejects.toThrow('--project');
  },
);

test('--project and the project that a server is started in come before the roots', async () => {
  const [own, other] = [titled('Pump'), titled('Valve')];
  const sessions = [serverIn('/', ['--project', own.root], {}, [other.root]), serverIn(own.root, [], {}, [other.root])];
  expect(await Promise.all(sessions.map(async (session) => firstTask(await session)))).toEqual(['Pump', 'Pump']);
});

test('a client without roots is told what to do, and can still read the workflows', async () => {
  const { call } = await serverIn(new Project().outside, [], {});
  await expect(call('get_status')).rejects.toThrow('--project');
  expect(await call('health_check')).toMatchObject({ status: 'healthy' });
});

test('of several roots a project is taken, and never a file, the home folder or one on another machine', () => {
  const { root, outside } = new Project();
  const unusable = [...rootsOf('/', homedir(), `${root}/plan.md`, `${root}/gone`), { uri: 'file://elsewhere/project' }];
  expect(
    [[], [outside], [outside, root]].map((more) => projectAmong([...unusable, ...rootsOf(...more)])?.root),
  ).toEqual([undefined, outside, root]);
});

test("a client may name a plan's folder, unless its plan leads to secrets", async () => {
  const project = new Project({ files: { 'specs/1/tasks.md': '- [ ] Dig\n', '.env': '- [ ] Walrus\n' } });
  mkdirSync(`${project.root}/specs/2`);
  symlinkSync('../../.env', `${project.root}/specs/2/tasks.md`);
  const { call } = await connectInProcess(project);
  expect(await call('check_plan', { path: 'specs/1/' })).toMatchObject({ plan: 'specs/1/tasks.md' });
  await expect(call('check_plan', { path: 'specs/2' })).rejects.toThrow('may hold secrets');
});
