import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { isWithin } from '../../core/rules/paths.ts';
import type { Runner } from './runner.ts';

/** Finds a program on PATH that the engine can trust. One inside the project could be a model's. */
export const programFor = ({ env, root }: Runner, name: string): string | undefined =>
  (env.PATH ?? '')
    .split(':')
    .filter((folder) => isAbsolute(folder) && !isWithin(folder, root))
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
