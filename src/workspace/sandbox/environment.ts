import { join } from 'node:path';
import type { Environment } from '../../core/rules/secrets.ts';
import { statAt } from '../files/places.ts';
import type { Relayed } from './network.ts';
import { MOVED, STALE_VARIABLES } from './places.ts';
import type { SandboxSpec, Use } from './spec.ts';

/** What an outside agent needs in order to reach its model. */
const PROVIDERS_VARIABLE =
  /^(ANTHROPIC|CLAUDE|OPENAI|AZURE_OPENAI|CODEX|GEMINI|GOOGLE_(API|GENERATIVE)|OPENROUTER|OPENCODE|DEEPSEEK|MISTRAL|GROQ|XAI|AWS_BEARER_TOKEN)_/;

/** The variables that a confined command has, of those that it was `given`. */
export function environmentFor(
  { backend, withheld, view }: SandboxSpec,
  { kind }: Use,
  given: Environment,
  { home, folder, relayed }: { home: string; folder: string; relayed: Relayed | undefined },
): Environment {
  const isKept = ([name, value]: [string, string | undefined]): boolean =>
    !(name in MOVED || STALE_VARIABLES.includes(name)) &&
    (withheld[name] !== value || (kind === 'agent' && PROVIDERS_VARIABLE.test(name)));
  const TMPDIR = backend.level === 'full' ? '/tmp' : folder;
  // The JVM reads neither HOME nor TMPDIR.
  const java = [`"-Duser.home=${home}"`, `-Djava.io.tmpdir=${TMPDIR}`, ...(relayed?.javaOptions ?? [])];
  // pnpm would move its store into the project, as no hard link can be made across two mounts.
  const store = statAt(join(view.files, 'pnpm-lock.yaml')) && join(home, '.local/share/pnpm/store');
  return {
    ...Object.fromEntries(Object.entries(given).filter(isKept)),
    ...relayed?.env,
    ...(store && { npm_config_store_dir: store, pnpm_config_store_dir: store }),
    // Poetry would make one more environment in the home folder for each workspace.
    ...(!backend.hasOverlays && { POETRY_VIRTUALENVS_IN_PROJECT: 'true' }),
    // The user's gems are read-only, so Bundler installs beside them. An empty entry stands for the usual places.
    GEM_HOME: join(home, '.cache/gems'),
    ...(given.GEM_HOME && { GEM_PATH: `${given.GEM_HOME}:${given.GEM_PATH ?? ''}` }),
    JAVA_TOOL_OPTIONS: [given.JAVA_TOOL_OPTIONS ?? [], java].flat().join(' '),
    HOME: home,
    TMPDIR,
  };
}
