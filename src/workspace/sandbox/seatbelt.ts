import { dirname } from 'node:path';
import { type Backend, type Launch, outermostFirst, type Rule } from './backend.ts';

/** A profile that denies by default breaks Chromium, so this one names where a user's files lie. */
const USERS_FILES = ['/Users', '/Volumes', '/private/tmp', '/private/var/tmp', '/private/var/root'];
/** Apple's own tools write to the second, whatever TMPDIR says. */
const ALWAYS_WRITABLE = ['/dev', '/private/var/folders'];

const quoted = (path: string): string => `"${path.replace(/["\\]/g, '\\$&')}"`;
const above = (path: string): string[] => (path === '/' ? [] : [dirname(path), ...above(dirname(path))]);

const linesOf = ({ path, access }: Rule): string[] => [
  `(${access === 'none' ? 'deny' : 'allow'} file-read-data (subpath ${quoted(path)}))`,
  `(${access === 'write' ? 'allow' : 'deny'} file-write* (subpath ${quoted(path)}))`,
];

/** The last line that matches decides. The folders above the workspace can be listed, or no program would know where it is. */
export const profileOf = ({ rules, cwd }: Launch): string =>
  [
    '(version 1)',
    '(allow default)',
    '(deny file-write*)',
    ...outermostFirst([
      ...USERS_FILES.map((path): Rule => ({ path, access: 'none' })),
      ...ALWAYS_WRITABLE.map((path): Rule => ({ path, access: 'write' })),
      ...rules,
    ]).flatMap(linesOf),
    ...above(cwd).map((path) => `(allow file-read-data (literal ${quoted(path)}))`),
  ].join('\n');

export const seatbelt: Backend = {
  name: 'Seatbelt',
  level: 'partial',
  hasOverlays: false,
  around: (launch, command) => ['/usr/bin/sandbox-exec', '-p', profileOf(launch), ...command],
};
