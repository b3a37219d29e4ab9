import { toNodeHandler } from '@modelcontextprotocol/node';
import {
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  createMcpHandler,
  inputRequired,
  inputResponse,
  McpServer,
  ResourceNotFoundError,
  ResourceTemplate,
} from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { AgenticFlowError, badUsage, messageOf } from '../../core/errors.ts';
import { Secrets } from '../../core/rules/secrets.ts';
import { VERSION } from '../../engine/project/install.ts';
import { renderPrompt } from '../../llm/prompts.ts';
import { type Loopback, readBody, reply, serveOnLoopback } from '../loopback.ts';
import { guidance } from './guidance.ts';
import { projectAmong } from './roots.ts';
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

/** The tools that describe workflows need no project. */
function scopeFor(scope: ServerScope, tool: string, roots: readonly { uri: string }[]): ServerScope {
  const layout = scope.followsRoots ? projectAmong(roots) : scope.layout;
  if (layout || tool in WORKFLOW_TOOLS) return { ...scope, layout: layout ?? scope.layout };
  throw badUsage(
    `The server was started in ${scope.layout.root}, which is no project, and the client names no project's folder as a root. Open one, or start the server with --project FOLDER.`,
  );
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
    server.registerTool(name, { description, inputSchema: input, annotations }, async (args, { mcpReq }) => {
      const given = inputResponse(mcpReq.inputResponses, 'roots');
      const client: ClientCapabilities | undefined =
        Reflect.get(mcpReq.envelope ?? {}, CLIENT_CAPABILITIES_META_KEY) ?? server.server.getClientCapabilities();
      // The SDK puts this question to a client of either version, and calls again with the answer.
      if (scope.followsRoots && client?.roots && given.kind === 'missing')
        return inputRequired({ inputRequests: { roots: inputRequired.listRoots() } });
      const inProject = async (): Promise<object> =>
        call(args, scopeFor(scope, name, given.kind === 'roots' ? given.roots : []), mcpReq.signal);
      const answer = await inProject().catch((error: unknown) => ({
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
