import { join } from 'node:path';
import { statAt } from '../files/places.ts';
import type { Git } from './git.ts';

/** The folders in which git-crypt and transcrypt keep their keys. They look for them in each worktree's own git folder. */
const NAMES = ['git-crypt', 'crypt'];

/** Where the checkout's filters have their keys. */
export const filterKeysOf = ({ folder, commonFolder }: Git): string[] =>
  NAMES.flatMap((name) => [join(folder, name), join(commonFolder, name)].find((path) => statAt(path)) ?? []);
