import { basename, join } from 'node:path';
import { statAt } from '../files/places.ts';

export const INSTALLED = new Set(['node_modules', 'vendor', 'bower_components', '.yarn', 'Pods', 'deps']);

export const isInstalled = (path: string): boolean =>
  INSTALLED.has(basename(path)) || path.endsWith('/.husky/_') || statAt(join(path, 'pyvenv.cfg')) !== undefined;
