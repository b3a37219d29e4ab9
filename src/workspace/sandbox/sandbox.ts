import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { isWithin } from '../../core/rules/paths.ts';
import { oneLine } from '../../core/text/printable.ts';
import { runInGroup } from '../exec/process-group.ts';
import type { Wrapper } from '../exec/runner.ts';
import { mountsOf, type SandboxSpec, type Shown, workspaceMounts } from './mounts.ts';

const PROBE_MS = 10_000;
/** Root keeps its powers inside unless they are dropped, and could unmount what hides. These only let it be root to files. */
const CAPABILITIES_OF_ROOT = ['CAP_DAC_OVERRIDE', 'CAP_FOWNER', 'CAP_CHOWN', 'CAP_SETUID', 'CAP_SETGID'];

export type NoSandbox = { problem: string; remedy: string };

/** Confines commands with bubblewrap. */
export class Sandbox {
  readonly #program: string;
  readonly #spec: SandboxSpec;
  readonly #hasNetwork: boolean;

  private constructor(program: string, spec: SandboxSpec, hasNetwork: boolean) {
    this.#program = program;
    this.#spec = spec;
    this.#hasNetwork = hasNetwork;
  }

  /** Gives a sandbox once a command has run in it, since bubblewrap may be installed and still be forbidden. */
  static async probe(spec: SandboxSpec, hasNetwork: boolean): Promise<Sandbox | NoSandbox> {
    if (process.platform !== 'linux')
      return {
        problem: 'there is a sandbox only on Linux',
        remedy: 'Run agentic-flow in a Linux container or virtual machine.',
      };
    // A program inside the project could be a model's.
    const program = (spec.env.PATH ?? '')
      .split(':')
      .filter((folder) => isAbsolute(folder) && !isWithin(folder, spec.root))
      .map((folder) => join(folder, 'bwrap'))
      .find((path) => existsSync(path));
    if (!program)
      return { problem: 'bubblewrap is not installed', remedy: 'Install it, as with "apt install bubblewrap".' };

    const scratch = mkdtempSync(join(tmpdir(), 'agentic-flow-probe-'));
    let output = '';
    try {
      const exitCode = await runInGroup({
        script: 'exec "$@"',
        args: new Sandbox(program, { ...spec, scratch }, hasNetwork).around(['/bin/sh', '-c', ':']),
        cwd: spec.root,
        env: spec.env,
        timeoutMs: PROBE_MS,
        onOutput: (chunk) => {
          output += chunk.toString();
        },
      });
      if (exitCode === 0) return new Sandbox(program, spec, hasNetwork);
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
    return {
      problem: `bubblewrap does not work here (${oneLine(output) || 'it gave no reason'})`,
      remedy: 'It needs user namespaces, which a container, or AppArmor on Ubuntu 24.04 and later, may have to allow.',
    };
  }

  /** The same confinement, with a workspace shown at the path of the project, whose `root` that is. */
  showing(workspace: Shown, root: string, scratch: string): Sandbox {
    const { checkout, seenAt } = workspace;
    const inProject = (path: string): string =>
      isWithin(path, checkout) ? seenAt + path.slice(checkout.length) : path;
    const readOnly = [...this.#spec.readOnly.map(inProject), join(seenAt, '.git')];
    return new Sandbox(this.#program, { ...this.#spec, root, scratch, readOnly, workspace }, this.#hasNetwork);
  }

  forShell(shell: SandboxSpec['shell']): Sandbox {
    return new Sandbox(this.#program, { ...this.#spec, shell }, this.#hasNetwork);
  }

  /** The workspace's mount with no confinement, for hooks and agents. */
  mountOnly(): Wrapper {
    const mounts = ['--dev-bind', '/', '/', ...workspaceMounts(this.#spec).flatMap(({ args }) => args)];
    return { around: (command) => [this.#program, ...mounts, '--chdir', this.#spec.root, '--', ...command] };
  }

  /** The arguments that run `command` inside. With a process namespace of its own, nothing that it starts outlives it. */
  around(command: readonly string[]): string[] {
    return [
      this.#program,
      ...['--unshare-pid', '--unshare-ipc', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'],
      ...(process.getuid?.() === 0 ? CAPABILITIES_OF_ROOT.flatMap((name) => ['--cap-add', name]) : []),
      ...(this.#hasNetwork ? [] : ['--unshare-net']),
      ...mountsOf(this.#spec),
      ...['--setenv', 'TMPDIR', '/tmp', '--unsetenv', 'SSH_AUTH_SOCK', '--chdir', this.#spec.root, '--'],
      ...command,
    ];
  }
}
