// What the sandbox has kept from a command, each with the setting that opens it.
import { list } from '../../core/text/wording.ts';
import { DATABASE_SOCKETS } from './places.ts';
import type { Sandbox } from './sandbox.ts';

const LOCAL_PORT = /(?:localhost|127\.0\.0\.1|::1\]?)(?::|\b.{0,20}?\bport[ =]?|', )(\d{2,5})\b|\.s\.PGSQL\.(\d+)/gi;
const DENIAL = /Read-only file system|EROFS|EACCES|Permission denied|Operation not permitted/i;
const SOCKET = /(?:\/[\w.-]+)+\.sock\b/;
const MAX_PORTS = 3;
const MAX_VARIABLES = 10;

const networkSetting = (hosts: readonly string[]): string =>
  `"network": ${JSON.stringify(hosts).replaceAll('","', '", "')}`;

export const describeBlocked = (hosts: readonly string[]): string =>
  `The sandbox blocked ${list(hosts, 5)}. The setting ${networkSetting(hosts.slice(0, 5))} opens that.`;

function localPortsIn(output: string): string[] {
  const named = Array.from(output.matchAll(LOCAL_PORT), ([, port, ofSocket]) => port ?? ofSocket ?? '');
  const bySocket = Object.entries(DATABASE_SOCKETS).flatMap(([port, folder]) => (output.includes(folder) ? port : []));
  return [...new Set([...named, ...bySocket])].slice(0, MAX_PORTS);
}

/** For tests that fail or are skipped with `output` before any change. `keys` are withheld with no sandbox too. */
export function describeWithheld(sandbox: Sandbox | undefined, keys: readonly string[], output: string): string {
  const variables = [...new Set([...keys, ...Object.keys(sandbox?.spec.withheld ?? {})])];
  // Those that the output names are the likeliest.
  variables.sort((a, b) => Number(output.includes(b)) - Number(output.includes(a)));
  const lacking = variables.length > 0 && `Tests lack ${list(variables, MAX_VARIABLES)} ("passEnv").`;
  if (!sandbox) return lacking || '';
  const [reach, [socket]] = [sandbox.reachOf('test'), SOCKET.exec(output) ?? []];
  const files = sandbox.projectsSecrets;
  const listed = typeof reach === 'object' ? reach.hosts.map(({ port }) => String(port)) : [];
  const closed = typeof reach === 'object' ? localPortsIn(output).filter((port) => !listed.includes(port)) : [];
  const sentences = [
    closed.length > 0 &&
      `Its output names the local port ${list(closed)}, which the sandbox keeps closed: set ${networkSetting(closed.map((port) => `localhost:${port}`))}.`,
    typeof reach === 'object' &&
      (reach.hasInternet
        ? 'Tests reach public hosts only through a proxy, and no local server ("network").'
        : `Tests have ${list(files, 3)}, and so only the hosts that "network" lists.`),
    !sandbox.lendsSecrets &&
      files.length > 0 &&
      `Tests lack ${list(files, 3)}, as this sandbox leaves the network open: "network": true gives them that.`,
    lacking,
    socket && `Its output names the socket ${socket}, which "sandboxWritable" opens.`,
    DENIAL.test(output)
      ? 'Its output shows that access was denied: "sandboxWritable" and "sandboxReadable" open further paths.'
      : 'Tests see none of your files outside the project ("sandboxReadable").',
  ];
  return ['If it differs for you, the sandbox may be why.', ...sentences.filter(Boolean)].join(' ');
}
