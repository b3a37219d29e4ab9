// The official MCP client, connected to the built command or to a server in this process.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { onTestFinished } from 'vitest';
import { layoutOf } from '../../src/persistence/layout.ts';
import { serveOnHttp } from '../../src/ui/mcp/server.ts';
import { BIN } from './project.ts';

export const VERSIONS = { '2025-11-25': {}, '2026-07-28': { versionNegotiation: { mode: 'auto' } } };

export const serverArgs = (project) => ['mcp', '--project', project.root, '--model', project.model, '--sandbox', 'off'];

export async function connect(project, options = {}, transport = undefined) {
  const client = new Client({ name: 'test', version: '1' }, options);
  const stdio = () =>
    new StdioClientTransport({
      command: process.execPath,
      args: [BIN, ...serverArgs(project)],
      env: { ...process.env, OUTSIDE: project.outside },
      cwd: project.outside,
    });
  await client.connect(transport ?? stdio());
  onTestFinished(() => client.close());
  return {
    client,
    read: async (uri) => JSON.parse((await client.readResource({ uri })).contents[0].text),
    async call(name, args = {}) {
      const { content, isError } = await client.callTool({ name, arguments: args });
      if (isError) throw new Error(content[0].text);
      return JSON.parse(content[0].text);
    },
  };
}

/** The process works in the project's folder for the rest of the test, as a server's does. */
export async function connectInProcess(project) {
  const cwd = process.cwd();
  process.chdir(project.root);
  onTestFinished(() => process.chdir(cwd));
  const [settings, runFlags] = [
    { model: project.model, sandbox: 'off' },
    ['--model', project.model, '--sandbox', 'off'],
  ];
  const server = await serveOnHttp({ layout: layoutOf(project.root), program: BIN, settings, runFlags }, {});
  onTestFinished(() => server.close());
  return connect(project, {}, new StreamableHTTPClientTransport(new URL(server.url)));
}

/** The run's status, once it has stopped. */
export async function settled({ call }) {
  for (;;) {
    const status = await call('get_status', { wait_seconds: 20 });
    if (status.state !== 'running') return status;
  }
}
