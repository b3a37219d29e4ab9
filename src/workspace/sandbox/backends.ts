// The programs that confine a command. Each renders the same list of paths in its own way.
import { statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { grantArgs, launcherPath } from '@deepseek-ai/node-addon-system/landlock-run';
import { entriesOf } from '../files/listing.ts';
import { realPath } from '../files/places.ts';

/** `full` has mounts and a network of its own. `partial` can only deny access to files. */
type Level = 'full' | 'partial' | 'off';

/**
 * What commands may do at a real path and below it. A deeper rule wins, and so does the later of two at one path.
 * Only mounts can show another `source` there, or lay an `overlay` on it, which is the folder that takes the writes.
 * They can also make it a `link`.
 */
export type Rule = {
  path: string;
  access: 'none' | 'read' | 'write';
  source?: string;
  overlay?: string;
  link?: string;
};

type Launch = { rules: readonly Rule[]; cwd: string; hasOwnNetwork: boolean };

/** A program that confines others. `around` gives the arguments that run a command under it. */
export type Backend = {
  name: string;
  level: Exclude<Level, 'off'>;
  hasOverlays: boolean;
  around(launch: Launch, command: readonly string[]): string[];
};

const outermostFirst = (rules: readonly Rule[]): Rule[] =>
  rules.toSorted((a, b) => a.path.split('/').length - b.path.split('/').length);

/** Where a path leads, if anything is there that the user may look at. */
export function found(path: string, from = '/'): string[] {
  try {
    const real = realPath(from, path);
    return real !== undefined && statSync(real, { throwIfNoEntry: false }) ? [real] : [];
  } catch {
    return [];
  }
}

/** Root keeps its powers inside unless they are dropped, and could unmount what hides. These only let it be root to files. */
const CAPABILITIES_OF_ROOT = ['CAP_DAC_OVERRIDE', 'CAP_FOWNER', 'CAP_CHOWN', 'CAP_SETUID', 'CAP_SETGID'];

function mountOf({ path, access, source = path, overlay, link }: Rule): string[] {
  if (link) return ['--symlink', relative(dirname(path), link), path];
  if (overlay) return ['--overlay-src', source, '--overlay', join(overlay, 'upper'), join(overlay, 'work'), path];
  return access === 'none' ? ['--tmpfs', path] : [access === 'read' ? '--ro-bind-try' : '--bind-try', source, path];
}

/** Starts from an empty file system. With a process namespace of its own, nothing that a command starts outlives it. */
export const bubblewrap = (program: string, hasOverlays: boolean): Backend => ({
  name: 'Bubblewrap',
  level: 'full',
  hasOverlays,
  around: ({ rules, cwd, hasOwnNetwork }, command) => [
    program,
    ...['--unshare-pid', '--unshare-ipc', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'],
    ...(process.getuid?.() === 0 ? CAPABILITIES_OF_ROOT.flatMap((name) => ['--cap-add', name]) : []),
    ...(hasOwnNetwork ? ['--unshare-net'] : []),
    ...['--dev', '/dev', '--proc', '/proc'],
    ...['/tmp', '/var/tmp'].flatMap((path) => ['--perms', '1777', '--tmpfs', path]),
    ...outermostFirst(rules).flatMap(mountOf),
    ...['--chdir', cwd, '--', ...command],
  ],
});

const DEVICES = ['null', 'zero', 'full', 'random', 'urandom', 'tty', 'ptmx', 'pts', 'shm'].map(
  (name) => `/dev/${name}`,
);

/** Landlock knows no exception beneath a grant, so a folder that holds one is granted in parts. */
function partsOf(path: string, hidden: readonly string[]): string[] {
  if (!hidden.some((one) => one.startsWith(`${path}/`))) return [path];
  return entriesOf(path)
    .flatMap((entry) => (entry.isSymbolicLink() ? [] : join(path, entry.name)))
    .filter((child) => !hidden.includes(child))
    .flatMap((child) => partsOf(child, hidden));
}

export const landlock: Backend = {
  name: 'Landlock',
  level: 'partial',
  hasOverlays: false,
  around({ rules }, command) {
    const having = (wanted: string): string[] => rules.flatMap(({ path, access }) => (access === wanted ? path : []));
    const readOnly = ['/proc', ...having('read').flatMap((path) => partsOf(path, having('none')))];
    const readWrite = [...DEVICES.flatMap((path) => found(path)), ...having('write')];
    return [launcherPath(), ...grantArgs({ readOnly, readWrite }), '--', ...command];
  },
};

/** A profile that denies by default breaks Chromium, so this one names where a user's files lie. */
const USERS_FILES = ['/Users', '/Volumes', '/private/tmp', '/private/var/tmp', '/private/var/root'];
/** Apple's own tools write to the second, whatever TMPDIR says. */
const ALWAYS_WRITABLE = ['/dev', '/private/var/folders'];

const quoted = (path: string): string => `"${path.replace(/["\\]/g, '\\$&')}"`;
const above = (path: string): string[] => (path === '/' ? [] : [dirname(path), ...above(dirname(path))]);

const linesOf = ({ path, access }: Rule): string[] => [
  `(${access === 'none' ? 'deny' : 'allow'} file-read-data (subpath ${quoted(path)}))`,
  `(${access === 'write' ? 'allow' : 'deny'} file-write* (subpath ${quoted(path)}))`,
];

/** The last line that matches decides. The folders above the workspace can be listed, or no program would know where it is. */
export const profileOf = ({ rules, cwd }: Launch): string =>
  [
    '(version 1)',
    '(allow default)',
    '(deny file-write*)',
    ...outermostFirst([
      ...USERS_FILES.map((path): Rule => ({ path, access: 'none' })),
      ...ALWAYS_WRITABLE.map((path): Rule => ({ path, access: 'write' })),
      ...rules,
    ]).flatMap(linesOf),
    ...above(cwd).map((path) => `(allow file-read-data (literal ${quoted(path)}))`),
  ].join('\n');

export const seatbelt: Backend = {
  name: 'Seatbelt',
  level: 'partial',
  hasOverlays: false,
  around: (launch, command) => ['/usr/bin/sandbox-exec', '-p', profileOf(launch), ...command],
};
