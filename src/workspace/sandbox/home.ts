// The home folder that commands have in the place of the user's. It is kept, so that what they download is there next time.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, relative } from 'node:path';
import { isWithin } from '../../core/rules/paths.ts';
import { type Environment, withoutCredentials } from '../../core/rules/secrets.ts';
import { readText } from '../files/files.ts';
import { foldersAbove, STATE_HOME, statAt } from '../files/places.ts';
import { type Backend, found, type Rule } from './backends.ts';
import { CACHES, MOVED, TOOL_SETTINGS, TOOLCHAINS } from './places.ts';

export const usersHomeIn = ({ HOME }: Environment): string => found(HOME || homedir())[0] ?? HOME ?? homedir();

/** Where the user keeps what is usually at `name` in the home folder. */
export function usersPlace(env: Environment, name: string): string {
  const [variable = '', usual = ''] = Object.entries(MOVED).find(([one, at]) => env[one] && isWithin(name, at)) ?? [];
  return join(env[variable]?.split(':')[0] ?? usersHomeIn(env), relative(`/${usual}`, `/${name}`));
}

/** The user's tools' settings, by their names in the home folder. */
export const toolSettingsIn = (env: Environment): { name: string; path: string; text: string }[] =>
  TOOL_SETTINGS.flatMap((name) =>
    found(usersPlace(env, name)).map((path) => ({ name, path, text: readText(dirname(path), basename(path)) ?? '' })),
  );

/** Each job has its own, as two commands cannot share an overlay. So has its agent, which may store a login there. */
export function homeFolderFor(env: Environment, project: string, { level }: Backend, owner: string): string {
  const digest = createHash('sha256').update(project).digest('hex').slice(0, 12);
  return join(usersHomeIn(env), STATE_HOME, 'homes', `${basename(project)}-${digest}`, `${level}-${owner}`);
}

/** Commands have written in there, so a link on the way may lead to the user's own files. */
function makeRoomFor(home: string, name: string): string {
  for (const folder of foldersAbove(name)
    .reverse()
    .map((one) => join(home, one))) {
    if (statAt(folder)?.isDirectory()) continue;
    fs.rmSync(folder, { force: true });
    fs.mkdirSync(folder);
  }
  return join(home, name);
}

function replace(home: string, name: string, make: (path: string) => void): void {
  const path = makeRoomFor(home, name);
  fs.rmSync(path, { recursive: true, force: true });
  make(path);
}

/** Something of the user's that commands find at `name` in their home folder. */
export type Opened = { name: string; access: 'read' | 'write' };

/**
 * Readies the home in `folder`, and gives its path as commands see it. Under mounts that is the user's own path, which
 * virtual environments and lock files name. Without them, links lead to what may be seen of the user's.
 */
export function prepareHome(
  folder: string,
  env: Environment,
  { level, hasOverlays }: Backend,
  opened: readonly Opened[],
): { path: string; rules: Rule[] } {
  const [home, users] = [join(folder, 'home'), usersHomeIn(env)];
  fs.mkdirSync(home, { recursive: true, mode: 0o700 });
  const path = level === 'full' && users !== '/' ? users : home;
  const rules: Rule[] = [{ path, access: 'write', source: home }];
  const isOpened = (name: string): boolean => opened.some((one) => isWithin(name, one.name));

  for (const setting of toolSettingsIn(env).filter(({ name }) => !isOpened(name))) {
    const text = withoutCredentials(setting.text);
    replace(home, setting.name, (file) => fs.writeFileSync(file, text));
  }

  const toolchains = TOOLCHAINS.filter((name) => !isOpened(name)).map((name): Opened => ({ name, access: 'read' }));
  const outermost = opened.filter(({ name }) => !opened.some((other) => name.startsWith(`${other.name}/`)));
  for (const { name, access } of [...toolchains, ...outermost]) {
    for (const source of found(usersPlace(env, name))) {
      if (level === 'full') rules.push({ path: join(path, name), access, source });
      else replace(home, name, (link) => fs.symlinkSync(source, link));
      rules.push({ path: source, access });
    }
  }

  for (const name of hasOverlays ? CACHES.filter((one) => !isOpened(one)) : []) {
    for (const source of found(usersPlace(env, name))) {
      const overlay = join(folder, 'overlays', name.replaceAll('/', '-'));
      for (const part of ['upper', 'work']) fs.mkdirSync(join(overlay, part), { recursive: true });
      rules.push({ path: join(path, name), access: 'write', source, overlay });
    }
  }
  return { path, rules };
}
