import { statSync } from 'node:fs';
import { realPath } from '../files/places.ts';

/** `full` has mounts and a network of its own. `partial` can only deny access to files. */
export type Level = 'full' | 'partial' | 'off';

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

export type Launch = { rules: readonly Rule[]; cwd: string; hasOwnNetwork: boolean };

/** A program that confines others. `around` gives the arguments that run a command under it. */
export type Backend = {
  name: string;
  level: Exclude<Level, 'off'>;
  hasOverlays: boolean;
  around(launch: Launch, command: readonly string[]): string[];
};

export const outermostFirst = (rules: readonly Rule[]): Rule[] =>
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
