// What has to change in a copy of a project for its commands to use that copy, where it is seen at another path.
import { readFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { isTestFile, isWithin } from '../../core/rules/paths.ts';
import type { Environment } from '../../core/rules/secrets.ts';

/** Scripts and editable installs hold the absolute path of the sources that they were installed for. */
const NAMES_THE_PROJECT = /\/\.?bin\/[^/]+$|\.(pth|egg-link)$|\/__editable__[^/]*\.py$/;
const MAX_SCRIPT_BYTES = 256 * 1024;

export type Move = { from: string; to: string };

const moved = (text: string, { from, to }: Move): string =>
  text.split(from).reduce((whole, rest) => whole + (/^[\w.-]/.test(rest) ? from : to) + rest);

/** The text that the copy of an installed file is to have, if that is not the file's own. */
export function relocatedText(file: string, size: number, move: Move): string | undefined {
  if (move.from === move.to || size > MAX_SCRIPT_BYTES || !NAMES_THE_PROJECT.test(file)) return undefined;
  const text = readFileSync(file, 'utf8');
  return text.includes(move.from) && !text.includes('\0') ? moved(text, move) : undefined;
}

/**
 * Where the copy of a link is to lead, if not where the link is `written` to. One within the project leads within the
 * copy, and one that leaves the project leads where it did.
 */
export function relocatedLink(written: string, link: string, { from, to }: Move): string | undefined {
  const place = written.startsWith('/') ? written : join(dirname(link), written);
  if (from === to) return undefined;
  if (!isWithin(place, from)) return place;
  return place === written ? to + place.slice(from.length) : undefined;
}

/** Where Python is to import the project's packages from, ahead of an editable install in an environment elsewhere. */
function importRoots(paths: ReadonlySet<string>): string[] {
  const packages = [...paths].filter((path) => /(^|\/)(pyproject\.toml|setup\.py)$/.test(path) && !isTestFile(path));
  const roots = packages.map((manifest) => {
    const src = posix.join(posix.dirname(manifest), 'src');
    const hasSrcLayout =
      !paths.has(`${src}/__init__.py`) && [...paths].some((path) => path.endsWith('.py') && isWithin(path, src));
    return hasSrcLayout ? src : posix.dirname(manifest);
  });
  return [...new Set(roots)];
}

/** The variables that differ for commands in the copy: PATH, VIRTUAL_ENV and any other that names the project. */
export function relocatedEnvironment(
  env: Environment,
  move: Move,
  { root, paths }: { root: string; paths: ReadonlySet<string> },
): Environment {
  const naming = Object.entries(env).filter(([name, value]) => name !== 'HOME' && value?.includes(move.from));
  const changed = Object.fromEntries(naming.map(([name, value = '']) => [name, moved(value, move)]));
  const roots = importRoots(paths).map((folder) => join(root, folder));
  const pythonPath = [changed.PYTHONPATH ?? env.PYTHONPATH ?? [], roots].flat().join(':');
  return { ...changed, ...(roots.length > 0 && { PYTHONPATH: pythonPath }) };
}
