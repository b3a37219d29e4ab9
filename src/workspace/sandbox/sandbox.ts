// All that can run a model's code goes through `confine`, under two rules. It sees the project and its tools, and nothing
// else of the user's. And it has the project's secrets or the internet, but never both.
import fs from 'node:fs';
import { isToolSettings } from '../../core/rules/paths.ts';
import type { Wrapper } from '../exec/runner.ts';
import type { Backend } from './backends.ts';
import { environmentFor } from './environment.ts';
import { databaseSockets, hostOf, openNetwork, registriesOf } from './network.ts';
import { Gateway, type Reach } from './proxy.ts';
import { rulesFor } from './rules.ts';
import type { SandboxSpec, Use, View } from './spec.ts';

export class Sandbox {
  readonly spec: SandboxSpec;

  constructor(spec: SandboxSpec) {
    this.spec = spec;
  }

  get level(): Backend['level'] {
    return this.spec.backend.level;
  }

  /** Whether tests may have the project's secrets files. Without a network of their own, nothing would keep those in. */
  get lendsSecrets(): boolean {
    return this.level === 'full' || this.spec.settings.network === true;
  }

  /** The secrets files that tests may need. An agent's or an editor's settings are none of the project's. */
  get projectsSecrets(): string[] {
    return this.spec.view.secretsFiles().filter((path) => !isToolSettings(path));
  }

  /** Whether tests have the project's secrets files in the internet's place. */
  get keepsTestsOffline(): boolean {
    return this.level === 'full' && typeof this.spec.settings.network !== 'boolean' && this.projectsSecrets.length > 0;
  }

  /** The same confinement, around a workspace. */
  showing(view: View): Sandbox {
    return new Sandbox({ ...this.spec, view });
  }

  /** What a command may reach from a loopback of its own. With `open` it has the machine's network instead. */
  reachOf(kind: Use['kind']): Reach | 'open' | 'none' {
    const { settings, env, root } = this.spec;
    const { network } = settings;
    if (network === true || kind === 'agent' || this.level === 'partial') return 'open';
    if (network === false) return 'none';
    const hasInternet = kind !== 'test' || !this.keepsTestsOffline;
    const listed = network === 'auto' ? [] : network.map(hostOf);
    return { hasInternet, hosts: [...listed, ...(hasInternet ? registriesOf(env, root) : [])] };
  }

  confine(use: Use): Wrapper {
    return async (command, given, start) => {
      const { backend, env, view } = this.spec;
      // The path of a socket must be short, and macOS has a long temporary folder.
      const folder = fs.realpathSync(fs.mkdtempSync('/tmp/agentic-flow-'));
      const reach = this.reachOf(use.isLikeTests ? 'test' : use.kind);
      const gateway = typeof reach === 'object' ? new Gateway(reach, env) : undefined;
      try {
        const relayed = gateway && (await openNetwork(gateway, folder, given));
        const { rules, home } = rulesFor(this.spec, use, folder);
        const sockets = reach === 'open' && this.level === 'full' ? databaseSockets() : [];
        const launch = {
          rules: [...rules, ...(relayed?.rules ?? sockets)],
          cwd: view.cwd,
          hasOwnNetwork: reach !== 'open',
        };
        const exitCode = await start(
          [...(view.entry?.('/') ?? []), ...backend.around(launch, [...(relayed?.relay ?? []), ...command])],
          environmentFor(this.spec, use, given, { home, folder, relayed }),
        );
        return { exitCode, blocked: [...(gateway?.blocked ?? [])] };
      } finally {
        gateway?.close();
        // What a command has left unwritable is for the system's cleaner.
        await fs.promises.rm(folder, { recursive: true, force: true }).catch(() => {});
      }
    };
  }
}
