// The official MCP client, connected to the built command.
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { onTestFinished } from 'vitest';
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
