import { join } from 'node:path';
import { isSecretsFile, isSecretsTemplate } from '../rules/paths.ts';
import { secretsInFile } from '../rules/secrets.ts';
import { readText } from './files.ts';
import { entriesOf, isGenerated } from './listing.ts';

const MAX_FOLDERS = 300;

/**
 * The secrets in the project's secrets files, so that they can be masked if a test prints them. A value that also
 * stands in a template such as `.env.example` is public.
 */
export function secretsOfProject(root: string): string[] {
  const paths: string[] = [];
  const folders = [''];
  for (const folder of folders) {
    for (const entry of entriesOf(join(root, folder))) {
      const path = folder + entry.name;
      if (!entry.isDirectory()) paths.push(path);
      else if (folders.length < MAX_FOLDERS && (!isGenerated(entry.name) || isSecretsFile(`${path}/`)))
        folders.push(`${path}/`);
    }
  }
  const secretsIn = (accepts: (path: string) => boolean): string[] =>
    paths.filter(accepts).flatMap((path) => secretsInFile(readText(root, path) ?? ''));
  const published = new Set(secretsIn(isSecretsTemplate));
  return secretsIn(isSecretsFile).filter((value) => !published.has(value));
}
