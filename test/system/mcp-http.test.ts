import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect, test } from 'vitest';
import { connect, serverArgs, VERSIONS } from '../support/mcp.ts';
import { Project, until } from '../support/project.ts';
import { writeParts } from '../support/replies.ts';

async function serve(project, env = {}) {
  const server = project.start([...serverArgs(project), '--http'], { ...process.env, ...env });
  await until(() => server.output.stdout.endsWith('\n'));
  return { ...server, url: new URL(server.output.stdout.trim()) };
}

test.each(Object.entries(VERSIONS))(
  'over HTTP, a run that a client of %s starts survives a kill of the server',
  async (version, options) => {
    const project = new Project({ script: writeParts(1).map((reply) => ({ ...reply, delayMs: 500 })) });
    const first = await serve(project);
    const { call, client } = await connect(project, options, new StreamableHTTPClientTransport(first.url));
    await call('start_run');
    await first.kill();
    const second = await connect(project, options, new StreamableHTTPClientTransport((await serve(project)).url));
    expect([
      client.getNegotiatedProtocolVersion(),
      (await second.call('get_status', { wait_seconds: 50 })).state,
    ]).toEqual([version, 'completed']);
  },
);

test('a token of your own is a bearer token, which is never printed and which no test inherits', async () => {
  const token = 'a1'.repeat(20);
  const project = new Project({ script: writeParts(1), files: { 'test.sh': 'test -z "$AGENTIC_FLOW_MCP_TOKEN"' } });
  const { url } = await serve(project, { AGENTIC_FLOW_MCP_TOKEN: token });
  const authorization = `Bearer ${token}`;
  const post = async (headers) => (await fetch(url, { method: 'POST', headers, body: '{' })).status;
  expect([
    url.pathname,
    await post({}),
    await post({ authorization: 'Bearer no' }),
    await post({ authorization, origin: 'http://example.invalid' }),
    await post({ authorization }),
  ]).toEqual(['/mcp', 401, 401, 403, 400]);
  const { call } = await connect(
    project,
    {},
    new StreamableHTTPClientTransport(url, { requestInit: { headers: { authorization } } }),
  );
  await call('start_run');
  expect((await call('get_status', { wait_seconds: 50 })).state).toBe('completed');
});
