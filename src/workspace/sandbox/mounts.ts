import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { isWithin } from '../../core/rules/paths.ts';
import { type Environment, withoutTokens } from '../../core/rules/secrets.ts';
import { readText } from '../files/files.ts';
import { realPath, statAt } from '../files/places.ts';
import { CACHE_VARIABLES, CACHES, CREDENTIALS, KEPT, PRIVATE } from './places.ts';

/** A workspace whose files are at `top`, in the place of the user's at `seenAt`. It is a copy of `checkout`. */
export type Shown = { top: string; seenAt: string; checkout: string; borrowed?: { source: string; at: string } };

export type SandboxSpec = {
  root: string;
  /** Where stand-ins for hidden files are put. */
  scratch: string;
  env: Environment;
  /** What must not be written although it may lie in the project. */
  readOnly: readonly string[];
  /** What the settings open up. */
  writable: readonly string[];
  /** A model's own command, and the further folders to hide from it. */
  shell?: { command: string; hides: readonly string[] };
  workspace?: Shown;
};

/** A mount point, and the arguments that make bubblewrap mount it. */
type Mount = { at: string; args: string[] };

/** Where a path leads, if anything is there that the user may look at. */
function found(from: string, path: string): string[] {
  try {
    const real = realPath(from, path);
    return real !== undefined && statAt(real) ? [real] : [];
  } catch {
    return [];
  }
}

const bind = (option: string, source: string, at = source): Mount => ({ at, args: [option, source, at] });

/** Where the files are that commands see at `path`. */
const behind = ({ workspace }: SandboxSpec, path: string): string =>
  workspace && isWithin(path, workspace.seenAt) ? workspace.top + path.slice(workspace.seenAt.length) : path;

export function workspaceMounts({ workspace }: SandboxSpec): Mount[] {
  if (!workspace) return [];
  const { top, seenAt, borrowed } = workspace;
  return [bind('--bind', top, seenAt), ...(borrowed ? [bind('--ro-bind', borrowed.source, borrowed.at)] : [])];
}

/** No mount may show a part of the checkout through the workspace. */
function throughWorkspace(spec: SandboxSpec, mount: Mount): Mount {
  const [option = '', source] = mount.args;
  const isInside = source === mount.at && behind(spec, source) !== source;
  return isInside ? bind(option.replace(/(-try)?$/, '-try'), behind(spec, source), mount.at) : mount;
}

function caches(spec: SandboxSpec): string[] {
  const [root, { env }] = [behind(spec, spec.root), spec];
  const inHome = CACHES.flatMap(([folder, sign, tool]) => {
    const isNeeded =
      (sign !== undefined && statAt(join(root, sign)) !== undefined) || tool?.test(spec.shell?.command ?? '') === true;
    return env.HOME ? [{ path: join(env.HOME, folder), isNeeded }] : [];
  });
  const moved = Object.entries(CACHE_VARIABLES).flatMap(([name, folders]) =>
    folders.map((folder) => ({ path: env[name] ? join(env[name], folder) : '', isNeeded: true })),
  );
  return [...inHome, ...moved]
    .filter(({ path }) => isAbsolute(path))
    .flatMap(({ path, isNeeded }) => {
      try {
        if (isNeeded) mkdirSync(path, { recursive: true });
      } catch {
        // A cache that the user cannot make would not work outside the sandbox either.
      }
      return found('/', path);
    })
    .filter((path) => path !== env.HOME && !PRIVATE.includes(path));
}

function hidden({ env, scratch, shell }: SandboxSpec, opened: readonly string[]): Mount[] {
  const standIn = (name: string, text: string, at: string): Mount => {
    writeFileSync(join(scratch, name), text);
    return bind('--ro-bind', join(scratch, name), at);
  };
  const inHome = (name: string): string[] =>
    env.HOME ? found(env.HOME, name).filter((path) => !opened.includes(path)) : [];
  const moved = env.CARGO_HOME ? found(env.CARGO_HOME, 'credentials.toml') : [];
  return [
    ...[...CREDENTIALS.flatMap(inHome), ...moved, ...(shell?.hides ?? []).flatMap((path) => found('/', path))].map(
      (at) => (statSync(at).isDirectory() ? { at, args: ['--tmpfs', at] } : standIn('empty', '', at)),
    ),
    ...inHome('.npmrc').map((at) => standIn('npmrc', withoutTokens(readText('/', at) ?? ''), at)),
  ];
}

/** What commands need from the folders that are made private: the project's surroundings, the home folder and programs. */
function uncovered({ root, env, readOnly }: SandboxSpec, covered: readonly string[]): Mount[] {
  const programs = (env.PATH ?? '').split(':').map((folder) => (basename(folder) === 'bin' ? dirname(folder) : folder));
  const surroundings = covered.flatMap((folder) =>
    isWithin(root, folder) ? [join(folder, root.slice(folder.length + 1).split('/')[0] ?? '')] : [],
  );
  const wanted = [
    ...surroundings,
    ...readOnly,
    ...programs,
    env.HOME,
    env.RUSTUP_HOME,
    env.CARGO_HOME,
    env.VIRTUAL_ENV,
    join(root, 'node_modules'),
    ...KEPT,
  ];
  const needed = wanted.flatMap((path) =>
    path && isAbsolute(path) && existsSync(path) ? [path, ...found('/', path)] : [],
  );
  const inside = [...new Set(needed)].filter((path) => covered.some((folder) => path.startsWith(`${folder}/`)));
  return inside
    .filter((path) => !inside.some((other) => path.startsWith(`${other}/`)))
    .map((path) => bind('--ro-bind-try', path));
}

/** The sandbox's file system, as arguments for bubblewrap. It is worked out for each command, as the project changes. */
export function mountsOf(spec: SandboxSpec): string[] {
  const { root, env } = spec;
  const covered = [...new Set(PRIVATE.flatMap((folder) => found('/', folder)))];
  const opened = spec.writable.flatMap((path) => found(root, path.replace(/^~(?=\/|$)/, env.HOME ?? '~')));
  const mounts = [
    ...covered.map((at): Mount => ({ at, args: ['--perms', '1777', '--tmpfs', at] })),
    ...uncovered(spec, covered),
    ...(spec.workspace ? workspaceMounts(spec) : [bind('--bind', root)]),
    ...[...caches(spec), ...opened].map((path) => bind('--bind', path)),
    ...spec.readOnly
      .flatMap((path) => found(root, path))
      .filter((path) => path !== root)
      .map((path) => bind('--ro-bind', path)),
    ...hidden(spec, opened),
  ].map((mount) => throughWorkspace(spec, mount));
  // A mount hides all earlier ones below it, so the outer ones come first.
  const ordered = mounts.toSorted((a, b) => a.at.split('/').length - b.at.split('/').length);
  return ['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc', ...ordered.flatMap(({ args }) => args)];
}
