import { toNodeHandler } from '@modelcontextprotocol/node';
import {
  type CallToolResult,
  createMcpHandler,
  McpServer,
  ResourceNotFoundError,
  ResourceTemplate,
} from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { AgenticFlowError, messageOf } from '../../core/errors.ts';
import { Secrets } from '../../core/rules/secrets.ts';
import { VERSION } from '../../engine/project/install.ts';
import { renderPrompt } from '../../llm/prompts.ts';
import { type Loopback, readBody, reply, serveOnLoopback } from '../loopback.ts';
import { guidance } from './guidance.ts';
import { RUN_TOOLS } from './run-tools.ts';
import { TALK_TOOLS } from './talk-tools.ts';
import type { ServerScope, Tool } from './tool.ts';
import { WORKFLOW_TOOLS } from './workflow-tools.ts';

export const TOOLS: Record<string, Tool> = { ...WORKFLOW_TOOLS, ...RUN_TOOLS, ...TALK_TOOLS };

const mimeType = 'application/json';

/** The text is the answer itself. Structured content has to be an object, so there a list is wrapped. */
function resultOf(answer: object, secrets: Secrets): CallToolResult {
  const text = JSON.stringify(answer, (_, part) => (typeof part === 'string' ? secrets.mask(part) : part));
  const value = JSON.parse(text);
  const isError = typeof value.code === 'string';
  return {
    content: [{ type: 'text', text }],
    structuredContent: Array.isArray(value) ? { workflows: value } : value,
    ...(isError && { isError }),
  };
}

/** A server holds nothing of its own: all state is in the project's stores, so any number of them may come and go. */
function createServer(scope: ServerScope): McpServer {
  const secrets = new Secrets(process.env);
  const server = new McpServer({ name: 'agentic-flow', version: VERSION }, { instructions: renderPrompt('mcp') });
  for (const [name, { description, isReadOnly, input, call }] of Object.entries(TOOLS)) {
    const annotations = {
      readOnlyHint: isReadOnly,
      destructiveHint: !isReadOnly,
      openWorldHint: name === 'start_run' || name === 'resume_run',
    };
    server.registerTool(name, { description, inputSchema: input, annotations }, async (args, context) => {
      const answer = await call(args, scope, context.mcpReq.signal).catch((error: unknown) => ({
        code: error instanceof AgenticFlowError ? error.code : 'STEP_FAILED',
        message: messageOf(error),
      }));
      return resultOf(answer, secrets);
    });
  }

  const resources = guidance();
  const contentsOf = ({ href: uri }: URL): { contents: { uri: string; mimeType: string; text: string }[] } => {
    const found = resources.find((resource) => resource.uri === uri);
    if (!found) throw new ResourceNotFoundError(uri);
    return { contents: [{ uri, mimeType, text: JSON.stringify(found.content) }] };
  };
  for (const { name, uri, description } of resources)
    server.registerResource(name, uri, { description, mimeType }, contentsOf);
  for (const kind of ['intents', 'skills'])
    server.registerResource(
      `one of the ${kind}`,
      new ResourceTemplate(`workflow://${kind}/{id}`, { list: undefined }),
      { mimeType },
      contentsOf,
    );
  return server;
}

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
