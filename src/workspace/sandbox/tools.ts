// Finds what a project needs from outside itself: programs, and the packages that it names by their paths.
import { existsSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { MANIFESTS } from '../../core/gate/setups.ts';
import { isToolFolder } from '../../core/rules/artifacts.ts';
import { isWithin } from '../../core/rules/paths.ts';
import type { Environment } from '../../core/rules/secrets.ts';
import { readText } from '../files/files.ts';
import { entriesOf } from '../files/listing.ts';
import { found } from './backends.ts';
import { SYSTEM, TOOL_VARIABLES } from './places.ts';

const MAX_FOLDERS = 300;
const PACKAGE_FILES = [...MANIFESTS, 'setup.py', 'pom.xml', 'build.gradle', 'build.gradle.kts', 'CMakeLists.txt'];
const NAMES_PACKAGES = /^(go\.work|pnpm-workspace\.yaml|settings\.gradle(\.kts)?|requirements.*\.txt)$/;
const INSTALLED_PARTS = ['lib', 'lib64', 'libexec', 'share', 'include', 'conf', 'boot', 'pyvenv.cfg'];
const RELATIVE_PATH = /(?<![\w./-])(?:\.\.\/)+[\w@][\w@./-]*/g;

const hasAny = (folder: string, names: readonly string[]): boolean =>
  names.some((name) => existsSync(join(folder, name)));
const inSystem = (path: string): boolean => SYSTEM.some((folder) => isWithin(path, folder));
const outermostModules = (path: string): string | undefined => /^.*?\/node_modules(?=\/|$)/.exec(path)?.[0];
const linksIn = (folder: string): string[] =>
  entriesOf(folder).flatMap((entry) => (entry.isSymbolicLink() ? join(folder, entry.name) : []));

/** The installation that a folder of programs is a part of, if it is. */
function prefixOf(folder: string): string | undefined {
  const prefix = dirname(folder);
  const isPrefix = /^(s?bin|shims|libexec)$/.test(basename(folder)) && hasAny(prefix, ['lib', 'libexec']);
  return isPrefix && basename(prefix) !== '.local' ? prefix : undefined;
}

/** What the programs in a folder may load. The rest of what is around them may be a project, or a person's own files. */
function librariesOf(folder: string): string[] {
  const [modules, prefix] = [outermostModules(folder), prefixOf(folder)];
  if (modules) return [modules];
  return prefix ? [folder, ...INSTALLED_PARTS.map((part) => join(prefix, part))] : [];
}

/** A program, by the path given and by its real one, with what it may load. */
const programAt = (path: string): string[] =>
  found(path).flatMap((real) => (statSync(real).isFile() ? [path, real, ...librariesOf(dirname(real))] : []));

/** The same for a file that the user has named, which also has its package. */
export const namedProgramAt = (path: string): string[] =>
  programAt(path).flatMap((one) => (one === path && hasAny(dirname(one), ['package.json']) ? dirname(one) : one));

/** A folder of programs, and those that its links lead to. A toolchain is whole, unless it is somebody's repository. */
export function programsIn(folder: string): string[] {
  if (/^(\/usr)?\/s?bin$/.test(folder)) return [];
  const targets = linksIn(folder).flatMap((link) => found(link).filter((real) => !inSystem(real)));
  const prefix = prefixOf(folder);
  const around = prefix && !hasAny(prefix, ['.git']) ? [prefix] : librariesOf(folder);
  return [folder, ...around, ...targets.flatMap(programAt)];
}

/** The toolchains that the environment names, and the interpreter of the project's virtual environment. */
export function toolsOf(env: Environment, root: string): string[] {
  const listed = (name: string): string[] => (env[name] ?? '').split(':').filter(isAbsolute);
  const folders = [...listed('PATH'), ...['.venv/bin', 'venv/bin'].map((path) => join(root, path))];
  const all = [...folders.flatMap(programsIn), ...TOOL_VARIABLES.flatMap(listed), ...programAt(process.execPath)];
  return [...new Set(all.map((path) => resolve(path)))].filter((path) => !inSystem(path));
}

/** The places outside `top` that its manifests name, or that its installed packages are links to. */
function namedBy(top: string): string[] {
  const [folders, named] = [[top], [] as string[]];
  for (const folder of folders) {
    for (const entry of entriesOf(folder)) {
      const { name } = entry;
      if (entry.isDirectory() && !isToolFolder(name) && folders.length < MAX_FOLDERS) folders.push(join(folder, name));
      if (PACKAGE_FILES.includes(name) || NAMES_PACKAGES.test(name))
        named.push(...(readText(folder, name)?.match(RELATIVE_PATH) ?? []).map((path) => join(folder, path)));
    }
  }
  const modules = join(top, 'node_modules');
  const scopes = entriesOf(modules).flatMap(({ name }) => (name.startsWith('@') ? join(modules, name) : []));
  const linked = [modules, ...[modules, ...scopes].flatMap(linksIn)].flatMap((path) => found(path));
  return [...named, ...linked].map((path) => resolve(path)).filter((path) => !isWithin(path, top));
}

/** Only a package counts, so that a manifest cannot open just any folder. */
const isPackage = (path: string): boolean =>
  found(path).some((real) =>
    statSync(real).isDirectory()
      ? hasAny(real, PACKAGE_FILES) || real.includes('/node_modules')
      : /\.(tgz|whl)$/.test(real),
  );

/** The packages outside the repository at `top` that it depends on, as `../shared`, and those that they depend on. */
export function pathDependenciesOf(top: string): string[] {
  const packages = new Set([top]);
  for (const folder of packages) {
    const outer = outermostModules(folder);
    const named = outer && folder !== top ? [outer] : namedBy(folder);
    for (const path of named) if (!isWithin(top, path) && !isWithin(path, top) && isPackage(path)) packages.add(path);
  }
  return [...packages].slice(1);
}
