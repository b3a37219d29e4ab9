// The engine's end of a command's network. The command has only a loopback, from which a relay leads to these sockets.
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import net from 'node:net';
import { networkInterfaces } from 'node:os';
import type { Duplex } from 'node:stream';
import { portOf, proxyFor } from '../../core/rules/hosts.ts';
import type { Environment } from '../../core/rules/secrets.ts';

const MAX_BLOCKED = 20;
const PRIVATE_RANGES = `0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.168.0.0/16
  224.0.0.0/3 ::/127 fc00::/7 fe80::/10 ff00::/8`.split(/\s+/);

/** With no `port`, all of them. */
export type Host = { name: string; port?: number };

/** `hosts` may be reached wherever they are, and with `hasInternet` so may any other that is public. */
export type Reach = { hosts: readonly Host[]; hasInternet: boolean };

const familyOf = (address: string): 'ipv4' | 'ipv6' => (net.isIPv6(address) ? 'ipv6' : 'ipv4');

export function isPrivate(address: string): boolean {
  const ranges = new net.BlockList();
  for (const [start = '', bits] of PRIVATE_RANGES.map((range) => range.split('/')))
    ranges.addSubnet(start, Number(bits), familyOf(start));
  for (const own of Object.values(networkInterfaces()).flatMap((all) => all ?? []))
    ranges.addAddress(own.address, familyOf(own.address));
  return ranges.check(address, familyOf(address));
}

class Blocked extends Error {}

async function connected(options: net.TcpNetConnectOpts): Promise<Duplex> {
  const socket = net.connect({ ...options, allowHalfOpen: true, autoSelectFamily: true });
  await once(socket, 'connect');
  return socket;
}

async function throughUsersProxy(proxy: URL, authority: string): Promise<Duplex> {
  const { request } = proxy.protocol === 'https:' ? await import('node:https') : http;
  const login = Buffer.from(decodeURIComponent(`${proxy.username}:${proxy.password}`)).toString('base64');
  const headers = { host: authority, ...(proxy.username && { 'proxy-authorization': `Basic ${login}` }) };
  const asked = request(proxy.origin, { method: 'CONNECT', path: authority, headers }).end();
  const [{ statusCode }, socket] = await once(asked, 'connect');
  if (statusCode === 200) return socket;
  socket.destroy();
  throw new Error(`${proxy.host} answered ${statusCode}`);
}

/** Serves one command, and ends with it. */
export class Gateway {
  /** Each as `HOST:PORT`. */
  readonly blocked = new Set<string>();
  readonly reach: Reach;
  readonly #env: Environment;
  readonly #servers: net.Server[] = [];
  readonly #sockets = new Set<Duplex>();

  constructor(reach: Reach, env: Environment) {
    this.reach = reach;
    this.#env = env;
  }

  /** Listens at `path` as an HTTP proxy. */
  serveProxy(path: string): Promise<void> {
    const server = http.createServer({ requestTimeout: 0 }, (request, response) => {
      this.#pass(request, response).catch((error) => response.writeHead(statusOf(error)).end());
    });
    server.on('connect', async ({ url }: IncomingMessage, client: Duplex, head: Buffer) => {
      client.on('error', () => {});
      try {
        const remote = await this.#dial(new URL(`https://${url}`));
        client.write('HTTP/1.1 200 OK\r\n\r\n');
        remote.write(head);
        splice(client, remote);
      } catch (error) {
        client.end(
          `HTTP/1.1 ${statusOf(error)} ${error instanceof Blocked ? 'Blocked by the sandbox' : 'Bad Gateway'}\r\n\r\n`,
        );
      }
    });
    return this.#listen(server, path);
  }

  /** Listens at `path` for one port of one host, whatever the protocol. */
  servePort(path: string, host: string, port: number): Promise<void> {
    const server = net.createServer({ allowHalfOpen: true }, (client) =>
      splice(client, this.#track(net.connect({ host, port, allowHalfOpen: true, autoSelectFamily: true }))),
    );
    return this.#listen(server, path);
  }

  close(): void {
    for (const server of this.#servers) server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  async #listen(server: net.Server, path: string): Promise<void> {
    this.#servers.push(server.on('connection', (socket) => this.#track(socket)));
    await once(server.listen(path), 'listening');
  }

  #track(socket: Duplex): Duplex {
    this.#sockets.add(socket.on('error', () => {}).on('close', () => this.#sockets.delete(socket)));
    if (!this.#servers[0]?.listening) socket.destroy();
    return socket;
  }

  /** A name is resolved once, so that the addresses that are checked are those that are used. */
  async #dial(url: URL): Promise<Duplex> {
    const [host, port] = [url.hostname.replace(/^\[|\]$/g, ''), portOf(url)];
    const [authority, proxy] = [`${url.hostname}:${port}`, proxyFor(url, this.#env)];
    const refuse = (): never => {
      if (this.blocked.size < MAX_BLOCKED) this.blocked.add(authority);
      throw new Blocked();
    };
    const isListed = this.reach.hosts.some(({ name, port: only }) => name === host && (only ?? port) === port);
    if (!isListed && !this.reach.hasInternet) refuse();
    // Behind a proxy, this machine may know no public name.
    const addresses = await lookup(host, { all: true }).catch((error) => (proxy ? [] : Promise.reject(error)));
    if (!isListed && addresses.some(({ address }) => isPrivate(address))) refuse();
    return this.#track(
      await (proxy
        ? throughUsersProxy(proxy, authority)
        : connected({ host, port, lookup: (_name, _options, give) => give(null, addresses) })),
    );
  }

  async #pass(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method, headers, url = '' } = request;
    const target = new URL(url);
    const remote = await this.#dial(target);
    const passed = http.request(target, { method, headers, createConnection: () => remote }, (answer) => {
      answer.on('error', () => response.destroy()).pipe(response.writeHead(answer.statusCode ?? 502, answer.headers));
    });
    request.pipe(passed.on('error', () => response.destroy()));
  }
}

const statusOf = (error: unknown): number => (error instanceof Blocked ? 403 : 502);

function splice(a: Duplex, b: Duplex): void {
  a.on('error', () => b.destroy()).pipe(b);
  b.on('error', () => a.destroy()).pipe(a);
}
