// Gives a command that has only a loopback its ways out: a proxy for HTTP, and a port for each that the user has listed.
import { readFileSync, writeFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { join } from 'node:path';
import { isLoopback, portOf } from '../../core/rules/hosts.ts';
import type { Environment } from '../../core/rules/secrets.ts';
import { readText } from '../files/files.ts';
import { found, type Rule } from './backends.ts';
import { toolSettingsIn } from './home.ts';
import { DATABASE_SOCKETS } from './places.ts';
import type { Gateway, Host } from './proxy.ts';

/** Above the ports that the system hands out, and one that no server is known to want. */
const PROXY_PORT = 61_128;
/** A lower port takes a right that commands lack, so it is reached through the proxy alone. */
const FIRST_FREE_PORT = 1024;
const REGISTRY_VARIABLE = /registry|index|^GOPROXY$/i;
const OWN_NAMES = 'localhost,127.0.0.1,::1';

/** Runs inside, as the command's parent. Its arguments are the ports to serve, and the command. */
const RELAY = `
const [net, { spawn }, { constants }] = ['net', 'child_process', 'os'].map(require);
const [ports, program, ...args] = process.argv.slice(1);
const serve = ({ host, port, path }) => new Promise((ready) => {
  net.createServer({ allowHalfOpen: true }, (client) => {
    const engine = net.connect({ path, allowHalfOpen: true });
    for (const [from, to] of [[client, engine], [engine, client]]) from.on('error', () => to.destroy()).pipe(to);
  }).on('error', ready).listen(port, host, ready);
});
Promise.all(JSON.parse(ports).map(serve)).then(() => {
  const { FOR_THE_COMMAND, ...env } = process.env;
  spawn(program, args, { stdio: 'inherit', env: { ...env, ...JSON.parse(FOR_THE_COMMAND) } })
    .on('exit', (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
});`;

/** Reads `HOST` or `HOST:PORT`. */
export function hostOf(entry: string): Host {
  const { hostname, port } = new URL(`tcp://${entry.toLowerCase()}`);
  return { name: hostname.replace(/^\[|\]$/g, ''), port: port ? Number(port) : undefined };
}

const isOwn = ({ name }: Host): boolean =>
  name === '::1' || (!name.includes(':') && isLoopback(new URL(`http://${name}`)));

/** The hosts that package managers are set to use, which may be private ones. */
export function registriesOf(env: Environment, root: string): Host[] {
  const texts = [
    ...Object.entries(env).flatMap(([name, value = '']) => (REGISTRY_VARIABLE.test(name) ? value : [])),
    ...toolSettingsIn(env).flatMap(({ name, text }) => (name.includes('git') ? [] : text)),
    readText(root, '.npmrc') ?? '',
  ];
  return texts
    .flatMap((text) => text.match(/https?:\/\/[^\s"'<>,|]+/g) ?? [])
    .filter((address) => URL.canParse(address))
    .map((address) => new URL(address))
    .map((url) => hostOf(`${url.hostname}:${portOf(url)}`));
}

/** The sockets of those local databases whose ports are listed, or of all. */
export const databaseSockets = (hosts?: readonly Host[]): Rule[] =>
  Object.entries(DATABASE_SOCKETS)
    .filter(([port]) => hosts?.some((host) => isOwn(host) && host.port === Number(port)) ?? true)
    .flatMap(([, folder]) => found(folder))
    .flatMap((source) => [source, `/var${source}`].map((path): Rule => ({ path, access: 'read', source })));

function proxyVariables(): Environment {
  const address = `http://127.0.0.1:${PROXY_PORT}`;
  const variables = { http_proxy: address, https_proxy: address, no_proxy: OWN_NAMES, all_proxy: undefined };
  return {
    ...variables,
    ...Object.fromEntries(Object.entries(variables).map(([name, value]) => [name.toUpperCase(), value])),
    YARN_HTTP_PROXY: address,
    YARN_HTTPS_PROXY: address,
  };
}

/** The JVM reads no variable for a proxy, and Maven asks the JVM only if it is told to. */
const JAVA_OPTIONS = [
  ...['http', 'https'].flatMap((scheme) => [`-D${scheme}.proxyHost=127.0.0.1`, `-D${scheme}.proxyPort=${PROXY_PORT}`]),
  '-Daether.connector.http.useSystemProperties=true',
];

export type Relayed = { relay: string[]; rules: Rule[]; env: Environment; javaOptions: string[] };

/** Opens the gateway's sockets in `folder`, and gives what a command needs to use them. */
export async function openNetwork(
  gateway: Gateway,
  folder: string,
  { NODE_OPTIONS, NODE_EXTRA_CA_CERTS }: Environment,
): Promise<Relayed> {
  const { hosts } = gateway.reach;
  const ports = [{ host: '127.0.0.1', port: PROXY_PORT, path: join(folder, 'proxy') }];
  await gateway.serveProxy(join(folder, 'proxy'));
  // Another machine's name is given an address on the loopback.
  const addresses = new Map<string, string>();
  for (const [index, host] of hosts.entries()) {
    const { name, port = 0 } = host;
    if (port < FIRST_FREE_PORT || (isIP(name) && !isOwn(host))) continue;
    if (!isOwn(host) && !addresses.has(name)) addresses.set(name, `127.1.${index >> 7}.${(index % 128) + 1}`);
    const path = join(folder, String(index));
    await gateway.servePort(path, name, port);
    const own = addresses.get(name) ?? (isIP(name) ? name : undefined);
    ports.push(...(own ? [own] : ['127.0.0.1', '::1']).map((at) => ({ host: at, port, path })));
  }
  const rules: Rule[] = [{ path: folder, access: 'read' }, ...databaseSockets(hosts)];
  for (const path of addresses.size > 0 ? found('/etc/hosts') : []) {
    const lines = [...addresses].map(([name, address]) => `${address} ${name}\n`);
    writeFileSync(join(folder, 'hosts'), lines.join('') + readFileSync(path, 'utf8'));
    rules.push({ path, access: 'read', source: join(folder, 'hosts') });
  }
  return {
    relay: [process.execPath, '--input-type=commonjs', '--eval', RELAY, '--', JSON.stringify(ports)],
    rules,
    env: {
      ...proxyVariables(),
      // The one could load the project's code into the relay, and the other doubles the time that it takes to start.
      NODE_OPTIONS: undefined,
      NODE_EXTRA_CA_CERTS: undefined,
      FOR_THE_COMMAND: JSON.stringify({ NODE_OPTIONS, NODE_EXTRA_CA_CERTS }),
    },
    javaOptions: JAVA_OPTIONS,
  };
}
