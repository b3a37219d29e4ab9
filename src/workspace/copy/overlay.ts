// An overlay that needs no privileges. It is mounted in namespaces that last as long as the engine holds them open.
import fs from 'node:fs';
import { join, relative } from 'node:path';
import { PassThrough } from 'node:stream';
import { oneLine } from '../../core/text/printable.ts';
import { runInGroup } from '../exec/process-group.ts';
import { programFor } from '../exec/programs.ts';
import type { Runner } from '../exec/runner.ts';

const TIMEOUT_MS = 10_000;

/** Each layer holds one folder of this name, and so does the mount point. */
export const COPY = 'copy';
export const [UPPER, MOUNT] = ['upper', 'mount'];

/** `volatile` spares a sync of the whole disk when it is unmounted. The paths are relative, as options cannot be quoted. */
const MOUNT_AND_WAIT = `mount -t overlay -o "lowerdir=$1,upperdir=${UPPER},workdir=work,userxattr,index=off,volatile" overlay ${MOUNT} &&
  echo "mounted $$" && read -r _`;

const isRoot = (): boolean => process.getuid?.() === 0;

/**
 * The merged files are at `mount/copy` of a folder. Outside the namespaces that is a link to one of the engine's open
 * files, which the mount hides from those inside. So one path serves the engine and its commands.
 */
export class Overlay {
  readonly #descriptors: number[];
  readonly #entry: string[];
  readonly #link: string;

  private constructor(runner: Runner, folder: string, holder: string) {
    const paths = ['ns/mnt', 'ns/user', join('root', folder, MOUNT, COPY)];
    this.#descriptors = paths.map((path) => fs.openSync(`/proc/${holder}/${path}`, 'r'));
    const [mounts, users, files = ''] = this.#descriptors.map((descriptor) => `/proc/${process.pid}/fd/${descriptor}`);
    this.#link = join(folder, MOUNT, COPY);
    fs.symlinkSync(files, this.#link);
    const program = (name: string): string => programFor(runner, name) ?? `/usr/bin/${name}`;
    // Only root may mount, so a second namespace makes the user their own self again.
    const asUser = [
      ...['--preserve-credentials', `--user=${users}`, program('unshare')],
      ...[`--map-user=${process.getuid?.()}`, `--map-group=${process.getgid?.()}`],
    ];
    this.#entry = [program('nsenter'), `--mount=${mounts}`, ...(isRoot() ? [] : asUser)];
  }

  /** Lays the `upper` of `folder` on `lower`, which must not change while it is mounted. */
  static async mount(runner: Runner, folder: string, lower: string, signal: AbortSignal): Promise<Overlay> {
    for (const part of [join(UPPER, COPY), 'work', MOUNT]) fs.mkdirSync(join(folder, part), { recursive: true });
    const [input, asRoot] = [new PassThrough(), isRoot() ? [] : ['--map-root-user']];
    let output = '';
    const holder = await new Promise<string>((resolve, reject) => {
      const onOutput = (chunk: Buffer): void => {
        output += chunk.toString();
        const pid = /^mounted (\d+)\n/m.exec(output)?.[1];
        if (pid) resolve(pid);
      };
      const args = [
        ...asRoot,
        '--mount',
        '--propagation=slave',
        '/bin/sh',
        '-c',
        MOUNT_AND_WAIT,
        'sh',
        relative(folder, lower),
      ];
      const command = { script: 'exec unshare "$@"', args, cwd: folder, env: runner.env, timeoutMs: TIMEOUT_MS };
      runInGroup({ ...command, input, signal, onOutput }).then(
        () => reject(new Error(`An overlay cannot be mounted in ${folder}: ${oneLine(output)}`)),
        reject,
      );
    });
    try {
      return new Overlay(runner, folder, holder);
    } finally {
      input.end();
    }
  }

  /** What goes before a command's arguments, for it to see the overlay. */
  entry(cwd: string): string[] {
    return [...this.#entry, '/usr/bin/env', '-C', cwd];
  }

  close(): void {
    for (const descriptor of this.#descriptors.splice(0)) fs.closeSync(descriptor);
    fs.rmSync(this.#link, { force: true });
  }
}
