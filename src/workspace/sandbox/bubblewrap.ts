import { dirname, join, relative } from 'node:path';
import { type Backend, outermostFirst, type Rule } from './backend.ts';

/** Root keeps its powers inside unless they are dropped, and could unmount what hides. These only let it be root to files. */
const CAPABILITIES_OF_ROOT = ['CAP_DAC_OVERRIDE', 'CAP_FOWNER', 'CAP_CHOWN', 'CAP_SETUID', 'CAP_SETGID'];

function mountOf({ path, access, source = path, overlay, link }: Rule): string[] {
  if (link) return ['--symlink', relative(dirname(path), link), path];
  if (overlay) return ['--overlay-src', source, '--overlay', join(overlay, 'upper'), join(overlay, 'work'), path];
  return access === 'none' ? ['--tmpfs', path] : [access === 'read' ? '--ro-bind-try' : '--bind-try', source, path];
}

/** Starts from an empty file system. With a process namespace of its own, nothing that a command starts outlives it. */
export const bubblewrap = (program: string, hasOverlays: boolean): Backend => ({
  name: 'Bubblewrap',
  level: 'full',
  hasOverlays,
  around: ({ rules, cwd, hasOwnNetwork }, command) => [
    program,
    ...['--unshare-pid', '--unshare-ipc', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'],
    ...(process.getuid?.() === 0 ? CAPABILITIES_OF_ROOT.flatMap((name) => ['--cap-add', name]) : []),
    ...(hasOwnNetwork ? ['--unshare-net'] : []),
    ...['--dev', '/dev', '--proc', '/proc'],
    ...['/tmp', '/var/tmp'].flatMap((path) => ['--perms', '1777', '--tmpfs', path]),
    ...outermostFirst(rules).flatMap(mountOf),
    ...['--chdir', cwd, '--', ...command],
  ],
});
