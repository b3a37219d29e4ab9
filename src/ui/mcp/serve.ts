import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { messageOf } from '../../core/errors/error.ts';
import { type Loopback, readBody, reply, serveOnLoopback } from '../loopback/loopback.ts';
import { createServer } from './server.ts';
import type { ServerScope } from './tool.ts';

const PARSE_ERROR = -32700;

export const serveOnStdio = (scope: ServerScope): { close: () => Promise<void> } =>
  serveStdio(() => createServer(scope));

export async function serveOnHttp(scope: ServerScope, options: { port?: number; token?: string }): Promise<Loopback> {
  const answer = toNodeHandler(createMcpHandler(() => createServer(scope)));
  const server = await serveOnLoopback({
    ...options,
    async handle({ request, response, path }) {
      if (path !== 'mcp') return reply(response, 404, 'text/plain', 'The endpoint is /mcp.\n');
      let body: unknown;
      try {
        body = request.method === 'POST' ? JSON.parse(await readBody(request)) : undefined;
      } catch (error) {
        const failure = { jsonrpc: '2.0', id: null, error: { code: PARSE_ERROR, message: messageOf(error) } };
        return reply(response, 400, 'application/json', JSON.stringify(failure));
      }
      await answer(request, response, body);
    },
  });
  return { ...server, url: `${server.url}mcp` };
}
