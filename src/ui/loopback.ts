import { randomBytes, timingSafeEqual } from 'node:crypto';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { badUsage, messageOf } from '../core/errors.ts';

const MAX_BODY_BYTES = 1024 * 1024;
const MAX_CONNECTIONS = 128;

const HEADERS = {
  'cache-control': 'no-store',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'cross-origin-resource-policy': 'same-origin',
  'cross-origin-opener-policy': 'same-origin',
};
const POLICY =
  "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/** A request that has been let in. `path` is what follows the token. */
export type Visit = { request: IncomingMessage; response: ServerResponse; path: string; query: URLSearchParams };

export type Loopback = { url: string; close: () => Promise<void> };

type LoopbackOptions = {
  port?: number;
  /** The default is a new random one. */
  token?: string;
  /** The one origin that its pages may frame. */
  frames?: string;
  handle: (visit: Visit) => void | Promise<void>;
};

export function reply(response: ServerResponse, status: number, type: string, body: string | Buffer): void {
  response.writeHead(status, { 'content-type': `${type}; charset=utf-8` }).end(body);
}

export async function readBody(request: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    if (size <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  if (size > MAX_BODY_BYTES) throw badUsage(`A request has up to ${MAX_BODY_BYTES} bytes.`);
  return Buffer.concat(chunks).toString();
}

function isSame(given: string, token: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(token)];
  return a.length === b.length && timingSafeEqual(a, b);
}

/** Another site's page can reach this port too, by its own name through DNS or straight from the browser. */
function isFromHere({ headers: { host = '', origin }, socket }: IncomingMessage): boolean {
  const isOwnName = ['127.0.0.1', 'localhost'].some((name) => host.toLowerCase() === `${name}:${socket.localPort}`);
  return isOwnName && (origin === undefined || origin === `http://${host.toLowerCase()}`);
}

/** Serves on 127.0.0.1, to those who have a token, in the path or as a bearer. A cookie would go to every other port of the machine too. */
export async function serveOnLoopback({
  port = 0,
  token = randomBytes(24).toString('hex'),
  frames,
  handle,
}: LoopbackOptions): Promise<Loopback> {
  const policy = frames ? `${POLICY}; frame-src ${frames}` : POLICY;
  const admit = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    for (const [name, value] of Object.entries({ ...HEADERS, 'content-security-policy': policy }))
      response.setHeader(name, value);
    if (!isFromHere(request))
      return reply(response, 403, 'text/plain', 'Only this machine and its own page are served.\n');
    const isBearer = isSame(request.headers.authorization?.replace(/^bearer +/i, '') ?? '', token);
    const target = isBearer && !request.url?.startsWith(`/${token}/`) ? `/${token}${request.url}` : request.url;
    const [, given = '', path, query] = /^\/([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/.exec(target ?? '') ?? [];
    if (!isSame(given, token))
      return reply(response, 401, 'text/plain', 'Use the whole URL that the command printed.\n');
    if (path === undefined) return void response.writeHead(308, { location: `/${token}/` }).end();
    await handle({ request, response, path, query: new URLSearchParams(query) });
  };
  const server = createServer((request, response) => void admit(request, response).catch(() => response.destroy()));
  server.maxConnections = MAX_CONNECTIONS;
  await new Promise<void>((resolve, reject) => server.on('error', reject).listen(port, '127.0.0.1', resolve)).catch(
    (error: unknown) => {
      throw badUsage(`Port ${port} cannot be used: ${messageOf(error)}`);
    },
  );
  const address = server.address();
  return {
    url: `http://127.0.0.1:${typeof address === 'object' ? address?.port : port}/${token}/`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
