import { join } from 'node:path';
import { grantArgs, launcherPath } from '@deepseek-ai/node-addon-system/landlock-run';
import { entriesOf } from '../files/listing.ts';
import { type Backend, found } from './backend.ts';

const DEVICES = ['null', 'zero', 'full', 'random', 'urandom', 'tty', 'ptmx', 'pts', 'shm'].map(
  (name) => `/dev/${name}`,
);

/** Landlock knows no exception beneath a grant, so a folder that holds one is granted in parts. */
function partsOf(path: string, hidden: readonly string[]): string[] {
  if (!hidden.some((one) => one.startsWith(`${path}/`))) return [path];
  return entriesOf(path)
    .flatMap((entry) => (entry.isSymbolicLink() ? [] : join(path, entry.name)))
    .filter((child) => !hidden.includes(child))
    .flatMap((child) => partsOf(child, hidden));
}

export const landlock: Backend = {
  name: 'Landlock',
  level: 'partial',
  hasOverlays: false,
  around({ rules }, command) {
    const having = (wanted: string): string[] => rules.flatMap(({ path, access }) => (access === wanted ? path : []));
    const readOnly = ['/proc', ...having('read').flatMap((path) => partsOf(path, having('none')))];
    const readWrite = [...DEVICES.flatMap((path) => found(path)), ...having('write')];
    return [launcherPath(), ...grantArgs({ readOnly, readWrite }), '--', ...command];
  },
};
