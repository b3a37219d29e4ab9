import { accessSync, constants, statSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import { badSettings } from '../../core/errors.ts';
import { commandsIn } from '../../core/rules/commands.ts';
import { type Environment, withoutForgeTokens } from '../../core/rules/secrets.ts';
import { type AcpCommand, BUILT_IN, nameOfAgent, type Overrides, withDefaults } from '../../core/settings/settings.ts';
import { didYouMean } from '../../core/text/similarity.ts';
import { withoutContext } from '../../workspace/exec/runner.ts';
import { namedProgramAt } from '../../workspace/sandbox/tools.ts';
import { withEnvFile } from '../providers/endpoint.ts';
import type { Agent } from './agent.ts';
import { workHeadless } from './process.ts';

/** `keeps` are the places in the home folder that hold its login and its sessions. */
type Preset = AcpCommand & { npm?: string; login?: string; keeps?: string[] };

const PRESETS: Record<string, Preset> = {
  claude: {
    command: 'claude-agent-acp',
    npm: '@agentclientprotocol/claude-agent-acp',
    login: 'Set ANTHROPIC_API_KEY',
    keeps: ['.claude', '.claude.json', 'Library/Keychains'],
  },
  codex: {
    command: 'codex-acp',
    npm: '@agentclientprotocol/codex-acp',
    login: 'Run "codex login", or set OPENAI_API_KEY',
    keeps: ['.codex'],
  },
  gemini: {
    command: 'gemini',
    args: ['--acp'],
    npm: '@google/gemini-cli',
    login: 'Set GEMINI_API_KEY',
    keeps: ['.gemini'],
  },
  opencode: {
    command: 'opencode',
    args: ['acp'],
    npm: 'opencode-ai',
    login: 'Run "opencode auth login"',
    keeps: ['.local/share', '.local/state', '.config', '.cache'].map((folder) => `${folder}/opencode`),
  },
};
/** Longer than for a model, as an agent says nothing while it runs the tests, and some say nothing until the end. */
const SILENCE_SECONDS = 1800;
const ANY_LOGIN = 'Log in to it, or set its key';

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The program is found before the agent has a copy of the project to put another one in. */
function locate(root: string, { command, env: own }: AcpCommand, env: Environment): string | undefined {
  const folders = (own?.PATH ?? env.PATH ?? '').split(':').filter(isAbsolute);
  return (command.includes('/') ? [resolve(root, command)] : folders.map((folder) => join(folder, command))).find(
    isProgram,
  );
}

/** The outside agent that the settings name, if they name one. Nothing is started, and the protocol's SDK is not loaded yet. */
export function chooseAgent(root: string, overrides: Overrides, own: Environment): Agent | undefined {
  const {
    agent,
    agentCommand,
    agents,
    agentModel: model,
    agentMode: mode,
    effort,
    agentDenies: denies,
  } = withDefaults(overrides);
  const name = nameOfAgent(overrides);
  if (agent && agentCommand) throw badSettings('Give --agent or --agent-command, but not both.');
  if (name === undefined) return undefined;
  const env = withoutForgeTokens(withEnvFile(root, overrides, own), overrides.passEnv ?? []);
  const agentThat = (
    { login = ANY_LOGIN, keeps = [] }: Partial<Preset>,
    words: string[],
    work: Agent['work'],
  ): Agent => ({
    name,
    login,
    needs: { programs: words.filter(isAbsolute).flatMap(namedProgramAt), writable: keeps.map((path) => `~/${path}`) },
    silenceMs: (overrides.modelTimeout ?? SILENCE_SECONDS) * 1000,
    work: (assignment) => work({ ...assignment, env: { ...withoutContext(env), ...assignment.env } }),
  });
  const chosen = { AGENTIC_FLOW_MODEL: model, AGENTIC_FLOW_EFFORT: effort, AGENTIC_FLOW_MODE: mode };
  if (agentCommand)
    return agentThat(
      {},
      commandsIn(agentCommand)
        .flat()
        .map((word) => word.replace(/^(~|\$HOME)(?=\/)/, () => env.HOME ?? '~')),
      (assignment) => workHeadless(agentCommand, { ...assignment, env: { ...assignment.env, ...chosen } }),
    );

  const known = new Map<string, Preset>(Object.entries({ ...PRESETS, ...agents }));
  const [preset, names] = [known.get(name), [...known.keys(), BUILT_IN]];
  if (!preset)
    throw badSettings(
      `There is no agent "${name}".${didYouMean(name, names)} Choose from ${names.join(', ')}, or add it to the setting "agents".`,
    );
  const command = locate(root, preset, env);
  if (!command)
    throw badSettings(
      `The agent ${name} needs the program ${preset.command}, which was not found.${preset.npm ? ` Install it with "npm install --global ${preset.npm}".` : ''}`,
    );
  return agentThat(preset, [command, ...(preset.args ?? [])], async (assignment) =>
    (await import('./acp.ts')).workOverAcp({ ...preset, command }, { model, effort, mode, denies }, assignment),
  );
}
