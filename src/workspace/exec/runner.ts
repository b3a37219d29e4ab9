import { join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { type Environment, type Secrets, withoutForgeTokens } from '../../core/rules/secrets.ts';
import { Excerpt, LineSplitter } from '../../core/text/excerpt.ts';
import { clip, printable } from '../../core/text/printable.ts';
import { list } from '../../core/text/wording.ts';
import { runInGroup } from './process-group.ts';

const KEPT_OUTPUT_CHARS = 200_000;
const KEPT_LINE_CHARS = 4000;

/** These would point a command at the repository, or the test runner, that started agentic-flow. */
const INHERITED_CONTEXT = /^(GIT_(DIR|WORK_TREE|INDEX_FILE|PREFIX|\w+_PATHSPECS)|NODE_TEST_CONTEXT)$/;

export const withoutContext = (env: Environment): Environment =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !INHERITED_CONTEXT.test(name)));

/** Has `start` run a command in a sandbox. `blocked` are the hosts that it was kept from. */
export type Wrapper = (
  command: readonly string[],
  env: Environment,
  start: (args: readonly string[], env: Environment) => Promise<number | null>,
) => Promise<{ exitCode: number | null; blocked: string[] }>;

export const UNCONFINED: Wrapper = async (command, env, start) => ({
  exitCode: await start(command, env),
  blocked: [],
});

/** Gives what goes before a command's arguments, for it to start in the mount namespace of a workspace. */
export type Entry = (cwd: string) => string[];

/** `seenAt` is where commands see `root`, if that is elsewhere. `env` is added to theirs. */
export type Place = { root: string; scratch: string; seenAt?: string; env?: Environment; entry?: Entry };

type Command = {
  /** A line for `sh`. */
  line: string;
  kind: 'test' | 'setup' | 'hook' | 'shell';
  timeoutMs: number;
  signal: AbortSignal;
  env?: Environment;
  wrapper?: Wrapper;
  /** Sees each line of the output, masked and printable, also those that are not kept. */
  onLine?: (line: string) => void;
};

/** `exitCode` is null if the command ran out of time. `output` is masked, printable and of bounded length. */
export type CommandResult = { exitCode: number | null; durationMs: number; output: string; blocked?: string[] };

/** Runs the project's commands on this machine, without API keys or a forge's token. */
export class Runner {
  readonly root: string;
  readonly scratch: string;
  readonly seenAt: string;
  readonly env: Environment;
  /** For the engine's own git. All else is in a sandbox where this is needed, and that takes care of it. */
  readonly entry: Entry | undefined;
  readonly #secrets: Secrets;
  readonly #passEnv: readonly string[];

  constructor({ root, scratch, seenAt = root, env, entry }: Place, secrets: Secrets, passEnv: readonly string[]) {
    this.root = root;
    this.scratch = scratch;
    this.seenAt = seenAt;
    this.entry = entry;
    this.#secrets = secrets;
    this.#passEnv = passEnv;
    this.env = { ...withoutContext(secrets.environmentForCommands(passEnv)), ...env };
  }

  /** The same commands' world, in another folder. */
  at(place: Place): Runner {
    return new Runner(place, this.#secrets, this.#passEnv);
  }

  async run({ line, kind, timeoutMs, signal, env, wrapper = UNCONFINED, onLine }: Command): Promise<CommandResult> {
    const excerpt = new Excerpt(KEPT_OUTPUT_CHARS);
    // More of a line is held than is kept, so that a key is masked before a cut could leave half of it.
    const lines = new LineSplitter(KEPT_LINE_CHARS * 2, (text) => {
      const lastDrawn = text.slice(text.lastIndexOf('\r') + 1);
      const safe = clip(this.#secrets.mask(printable(lastDrawn)), KEPT_LINE_CHARS);
      excerpt.add(safe);
      onLine?.(safe);
    });
    const decoder = new StringDecoder();
    const startedMs = performance.now();
    // Under CI, test runners neither watch for changes nor ask questions.
    const variables = withoutForgeTokens({ CI: 'true', ...this.env, ...env }, this.#passEnv);
    const { exitCode, blocked } = await wrapper(['/bin/sh', '-c', line], variables, (args, confined) =>
      runInGroup({
        script: 'exec "$@"',
        args,
        cwd: this.root,
        env: confined,
        timeoutMs,
        signal,
        followsEscapes: kind === 'shell',
        mark: join(this.scratch, kind),
        onOutput: (chunk) => lines.write(decoder.write(chunk)),
      }),
    );
    lines.end();
    const hosts = blocked.map((host) => this.#secrets.mask(host));
    if (hosts.length > 0) excerpt.add(`The sandbox blocked ${list(hosts, 5)}. Only the user can open that.`);
    const durationMs = Math.round(performance.now() - startedMs);
    return { exitCode, durationMs, output: excerpt.toString(), blocked: hosts };
  }
}
