// How the command starts itself again, in another process.
import { realpathSync } from 'node:fs';

export const ownProgram = (): string => realpathSync(process.argv[1] ?? '');

/** The flags that Commander has read, written out again. */
export const flagsOf = (settings: object): string[] =>
  Object.entries(settings).flatMap(([setting, value]) => {
    const name = setting.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    if (value === undefined) return [];
    return typeof value === 'boolean' ? `--${value ? '' : 'no-'}${name}` : `--${name}=${value}`;
  });
