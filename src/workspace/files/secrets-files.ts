import { basename, dirname, join, resolve } from 'node:path';
import { isToolFolder } from '../../core/rules/artifacts.ts';
import { isKeptSecret, isSecretsFile, isSecretsTemplate, isToolSettingsFolder } from '../../core/rules/paths.ts';
import { type Environment, Secrets, secretsInFile, withoutCredentials } from '../../core/rules/secrets.ts';
import type { Settings } from '../../core/settings/settings.ts';
import { type Git, topOf } from '../git/git.ts';
import { readText } from './files.ts';
import { entriesOf } from './listing.ts';
import { foldersAbove, isInstalled, statAt } from './places.ts';

const MAX_FOLDERS = 300;

function filesInFirstFolders(root: string): string[] {
  const paths: string[] = [];
  const folders = [''];
  for (const folder of folders) {
    for (const entry of entriesOf(join(root, folder))) {
      const path = folder + entry.name;
      if (!entry.isDirectory()) paths.push(path);
      else if (
        folders.length < MAX_FOLDERS &&
        (!isToolFolder(entry.name) || isToolSettingsFolder(entry.name) || isSecretsFile(`${path}/`))
      )
        folders.push(`${path}/`);
    }
  }
  return paths;
}

/** A workspace holds the whole repository, of which the project may be one folder. */
const filesNear = (root: string, git: Git | undefined): string[] => [
  ...new Set([
    ...filesInFirstFolders(root),
    ...(git?.prefix ? filesInFirstFolders(topOf(git)).map((path) => git.inProject(path)) : []),
  ]),
];

/** For a path that is named like a secrets file. A dependency's certificates hold none, nor does an .npmrc with no token. */
export const holdsSecrets = (root: string, path: string): boolean =>
  statAt(join(root, path))?.isDirectory() === false &&
  !foldersAbove(path).some((folder) => isInstalled(join(root, folder))) &&
  !(basename(path) === '.npmrc' && withoutCredentials(readText(root, path) ?? '') === readText(root, path));

export async function untrackedSecretsFiles(
  root: string,
  git: Git | undefined,
  { notSecrets }: Pick<Settings, 'notSecrets'>,
): Promise<string[]> {
  const paths = filesNear(root, git).filter((path) => isKeptSecret(path, notSecrets) && holdsSecrets(root, path));
  const tracked = git && paths.length > 0 ? await git.entries('git ls-files -z -- "$@"', { args: paths }) : [];
  return paths.filter((path) => !tracked.includes(path));
}

/**
 * The secrets in the project's secrets files, so that they can be masked if a test prints them. A value that also
 * stands in a template such as `.env.example` is public.
 */
function secretsOfProject(root: string, git: Git | undefined, notSecrets: readonly string[]): string[] {
  const paths = filesNear(root, git);
  const secretsIn = (accepts: (path: string) => boolean): string[] =>
    paths.filter(accepts).flatMap((path) => secretsInFile(readText(root, path) ?? ''));
  const published = new Set(secretsIn(isSecretsTemplate));
  return secretsIn((path) => isKeptSecret(path, notSecrets)).filter((value) => !published.has(value));
}

/** All that is to be masked. A value made of plain words that the code uses too is left, or the code would be garbled. */
export async function secretsOf(
  root: string,
  env: Environment,
  git: Git | undefined,
  { notSecrets, envFile }: Pick<Settings, 'notSecrets' | 'envFile'>,
  credentials: Environment = {},
): Promise<Secrets> {
  const file = envFile && resolve(root, envFile);
  const others = [
    ...secretsOfProject(root, git, notSecrets),
    ...secretsInFile((file && readText(dirname(file), basename(file))) || ''),
  ];
  const { wordy } = new Secrets(env, others, [], credentials);
  const script = 'git grep --no-line-number --no-column --no-color -z -I -o -F -f - -- . | tr "\\n" "\\0"';
  const found = git && wordy.length > 0 ? await git.entries(script, { input: wordy.join('\n') }) : [];
  const words = found.filter((_, index) => index % 2 === 1 && !isSecretsFile(found[index - 1] ?? ''));
  return new Secrets(env, others, [...new Set(words)], credentials);
}
