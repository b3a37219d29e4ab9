// What one command may read and write. It is worked out each time, as the project changes.
import fs from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { isSecretsFile, isToolSettings, isWithin } from '../../core/rules/paths.ts';
import { type Environment, withoutCredentials } from '../../core/rules/secrets.ts';
import { readText } from '../files/files.ts';
import { entriesOf } from '../files/listing.ts';
import { STATE_HOME, statAt } from '../files/places.ts';
import { found, type Rule } from './backends.ts';
import { homeFolderFor, type Opened, prepareHome, usersHomeIn, usersPlace } from './home.ts';
import { SYSTEM } from './places.ts';
import type { SandboxSpec, Use, View } from './spec.ts';

const giving = (access: Rule['access'], paths: readonly string[]): Rule[] => paths.map((path) => ({ path, access }));
const isBelow = (path: string, folders: readonly string[]): boolean =>
  folders.some((one) => path.startsWith(`${one}/`));

/** Where paths lead. Mounts also show each by its own name, unless that is reached through what is shown anyway. */
function spellings({ backend, env }: SandboxSpec, paths: readonly string[]): string[] {
  const real = paths.flatMap((path) => found(path));
  const named = backend.level === 'full' ? paths.filter((path) => found(path).length > 0) : [];
  const [shown, links] = [[...SYSTEM, ...paths], homeLinks(env)];
  const isShown = (path: string): boolean => isBelow(path, shown) || links.some((link) => isWithin(path, link.path));
  return [...new Set([...real, ...named.filter((path) => !isShown(path))])];
}

/** If HOME leads through a link, installed scripts name the project by that way. */
function homeLinks(env: Environment): Rule[] {
  const [path, link] = [resolve(env.HOME || '/'), usersHomeIn(env)];
  return !env.HOME || isWithin(path, link) || isBelow(path, SYSTEM) ? [] : [{ path, access: 'read', link }];
}

/** A tool never opens a folder as wide as the home folder, nor the checkout in the workspace's place. */
function toolsAmong(
  { env, top, checkout }: SandboxSpec,
  paths: readonly string[],
  shown: readonly string[] = [],
): string[] {
  const [wide, covered] = [
    [usersHomeIn(env), top],
    [top, checkout, ...shown],
  ];
  const isTool = (path: string): boolean =>
    path !== '/' && !wide.some((folder) => isWithin(folder, path)) && !covered.some((folder) => isWithin(path, folder));
  return paths.filter((path) => isTool(path) && found(path).some(isTool));
}

/** Hides files. Under mounts each is empty, but for an .npmrc, which names a registry as well as its token. */
function hiding(
  { backend }: SandboxSpec,
  { files, seenAt }: Pick<View, 'files' | 'seenAt'>,
  names: readonly string[],
  folder: string,
): Rule[] {
  return names
    .filter((name) => statAt(join(files, name))?.isFile())
    .map((name) => {
      if (backend.level === 'partial') return { path: join(seenAt, name), access: 'none' };
      const source = join(fs.mkdtempSync(join(folder, 'stand-in-')), basename(name));
      fs.writeFileSync(source, basename(name) === '.npmrc' ? withoutCredentials(readText(files, name) ?? '') : '');
      return { path: join(seenAt, name), access: 'read', source };
    });
}

/** Without mounts, a workspace has no secrets files at all, unless every command may have them. */
function secretsRules(spec: SandboxSpec, { kind, programs = [], isLikeTests }: Use, folder: string): Rule[] {
  const { backend, settings, view, pathDependencies } = spec;
  const ofPackages = [...pathDependencies, ...programs].flatMap((path) => {
    const names = entriesOf(path).map(({ name }) => name);
    return hiding(spec, { files: path, seenAt: path }, names.filter(isSecretsFile), folder);
  });
  const hasThem =
    kind === 'test' || isLikeTests === true || (kind !== 'agent' && typeof settings.network === 'boolean');
  const isLent = (name: string): boolean => hasThem && !isToolSettings(name);
  const names = view.secretsFiles();
  const links = names.filter((name) => isLent(name) && statAt(join(view.files, name))?.isSymbolicLink());
  const targets = links.flatMap((name) => found(join(view.seenAt, name)));
  const withheld = backend.level === 'full' ? names.filter((name) => !isLent(name)) : [];
  return [...ofPackages, ...giving('read', targets), ...hiding(spec, view, withheld, folder)];
}

/** No mount may show a part of the checkout through the workspace, nor make a mount point in there. */
function throughWorkspace({ files, seenAt }: View, rule: Rule): Rule[] {
  if (rule.source || rule.access === 'none' || !isWithin(rule.path, seenAt)) return [rule];
  const source = files + rule.path.slice(seenAt.length);
  return found(source, files)[0] === source ? [{ ...rule, source }] : [];
}

/** Readies the private home, and gives its path with the rules. `folder` is the command's own temporary one. */
export function rulesFor(spec: SandboxSpec, use: Use, folder: string): { rules: Rule[]; home: string } {
  const { backend, env, settings, root, top, checkout, view, tools, pathDependencies } = spec;
  const [isMounted, usersHome, { borrowed }] = [backend.level === 'full', usersHomeIn(env), view];
  const opened = [
    ...settings.sandboxReadable.map((path) => ({ path, access: 'read' }) as const),
    ...[...(use.writable ?? []), ...settings.sandboxWritable].map((path) => ({ path, access: 'write' }) as const),
  ];
  const inHome = opened.flatMap(({ path, access }): Opened[] =>
    /^~\/+[^/]/.test(path) ? [{ name: relative('/', path.slice(1)), access }] : [],
  );
  const programs = toolsAmong(spec, use.programs ?? []);
  // An agent's command may name its program with `~`.
  for (const path of isMounted ? [] : programs.filter((one) => isWithin(one, usersHome)))
    inHome.push({ name: relative(usersHome, path), access: 'read' });
  const owner = `${use.kind === 'agent' ? 'agent' : 'job'}-${view.job}`;
  const home = prepareHome(homeFolderFor(env, root, backend, owner), env, backend, inHome);
  const shown = home.rules.slice(1).map(({ path }) => path);
  const placesOf = (path: string): string[] =>
    spellings(spec, [/^~(\/|$)/.test(path) ? usersPlace(env, path.slice(2)) : resolve(root, path)]).filter(
      (place) => isMounted || !isWithin(place, top),
    );
  const lentAt = borrowed
    ? [borrowed.source, ...(isMounted ? [borrowed.at] : [])].filter((path) => !isWithin(path, view.seenAt))
    : [];
  // Set-up installs hooks, and hooks and agents stage files. In a workspace, none of that reaches the user's repository.
  const isGuarded = view.files === root || use.kind === 'test' || use.kind === 'shell';
  const rules: Rule[] = [
    ...giving('read', spellings(spec, SYSTEM)),
    ...giving('none', isMounted ? [join(usersHome, STATE_HOME), top] : [usersHome, top, checkout]),
    ...(isMounted ? homeLinks(env) : []),
    ...giving('read', spellings(spec, toolsAmong(spec, [...tools, ...programs, ...pathDependencies], shown))),
    ...home.rules,
    { path: view.seenAt, access: 'write', source: view.files },
    ...giving('read', isGuarded ? view.guarded.filter((path) => isMounted || found(path).length > 0) : []),
    ...lentAt.map((path): Rule => ({ path, access: 'read', source: borrowed?.source })),
    ...giving('write', isMounted ? [] : [folder]),
    ...opened.flatMap(({ path, access }) => giving(access, placesOf(path))),
    ...secretsRules(spec, { ...use, programs }, folder),
  ];
  return { rules: rules.flatMap((rule) => throughWorkspace(view, rule)), home: home.path };
}
