// Opens a session of an agent, in the mode and with the model that the user wants.
import { type ClientContext, RequestError } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import type { Assignment, Choices } from './agent.ts';

export const AUTH_REQUIRED = RequestError.authRequired().code;

export const Greeting = z.object({
  protocolVersion: z.unknown(),
  agentInfo: z.object({ name: z.string() }).catch({ name: '' }),
  authMethods: z.array(z.object({ id: z.string() })).catch([]),
  agentCapabilities: z
    .object({
      loadSession: z.boolean().catch(false),
      sessionCapabilities: z.object({ resume: z.unknown().optional() }).catch({}),
    })
    .catch({ loadSession: false, sessionCapabilities: {} }),
});
type Greeting = z.infer<typeof Greeting>;

const Value = z.object({ value: z.string() });
/** An option's values may come in groups. */
const Values = z.array(
  z.union([
    Value.transform(({ value }) => [value]),
    z.object({ options: z.array(Value) }).transform(({ options }) => options.map(({ value }) => value)),
  ]),
);
const Options = z
  .array(z.object({ id: z.string(), category: z.string().catch(''), options: Values.catch([]) }))
  .catch([]);
const Offer = z
  .object({
    configOptions: Options,
    modes: z
      .object({ currentModeId: z.string(), availableModes: z.array(z.object({ id: z.string() })) })
      .optional()
      .catch(undefined),
    models: z.unknown().optional(),
  })
  .catch({ configOptions: [] });
type Offer = z.infer<typeof Offer>;

const Opened = z.object({ sessionId: z.string() });

/** A choice of the user's that the agent does not offer. */
export class BadChoice extends Error {}

/** Claude looks some sites up without asking, unless it has no tool for that. */
const metaFor = ({ denies }: Choices): object =>
  denies.includes('fetch')
    ? { _meta: { claudeCode: { options: { disallowedTools: ['WebFetch', 'WebSearch'] } } } }
    : {};

/** The agents' modes that ask before a denied kind of tool is used. Codex writes and runs without asking in `workspace-write`. */
function askingModesFor({ denies }: Choices): string[] {
  const mayWork = denies.every((kind) => kind === 'fetch' || kind === 'switch_mode');
  return denies.length === 0 ? [] : ['default', 'ask', ...(mayWork ? ['workspace-write'] : []), 'read-only'];
}

async function configure(
  agent: ClientContext,
  sessionId: string,
  offer: Offer,
  choices: Choices,
  { observer }: Assignment,
): Promise<void> {
  let options = offer.configOptions;
  const optionOf = (category: string): { id: string; values: string[] } | undefined => {
    const option = options.find((one) => one.category === category || one.id === category);
    return option && { id: option.id, values: option.options.flat() };
  };
  const choose = async (
    what: string,
    value: string,
    offered: readonly string[],
    set: () => Promise<unknown>,
  ): Promise<void> => {
    const answer = await set().catch((error: unknown) => {
      if (!(error instanceof RequestError)) throw error;
      throw new BadChoice(
        `does not take the ${what} "${value}"${offered.length > 0 ? `. It offers ${offered.join(', ')}` : ` (${error.message})`}`,
      );
    });
    // Which efforts there are depends on the model.
    const { configOptions } = Offer.parse(answer);
    options = configOptions.length > 0 ? configOptions : options;
  };
  const setOption = async (what: string, category: string, value: string): Promise<boolean> => {
    const option = optionOf(category);
    if (option)
      await choose(what, value, option.values, () =>
        agent.request('session/set_config_option', { sessionId, configId: option.id, value }),
      );
    return option !== undefined;
  };
  const ignored = (what: string): void =>
    observer.warned(`offers no choice of ${what}, so that setting has no effect on it`);

  const { model, effort } = choices;
  if (model && !(await setOption('model', 'model', model))) {
    if (offer.models)
      await choose('model', model, [], () => agent.request('session/set_model', { sessionId, modelId: model }));
    else ignored('model');
  }
  if (effort && !(await setOption('effort', 'thought_level', effort))) ignored('effort');
  const modes = offer.modes?.availableModes.map(({ id }) => id) ?? optionOf('mode')?.values ?? [];
  const modeId = choices.mode ?? askingModesFor(choices).find((one) => modes.includes(one));
  if (modeId === undefined || modeId === offer.modes?.currentModeId) return;
  if (offer.modes) await choose('mode', modeId, modes, () => agent.request('session/set_mode', { sessionId, modeId }));
  else if (!(await setOption('mode', 'mode', modeId))) ignored('mode');
}

/** Gives the session's id, and whether it is the earlier one. If that cannot be resumed after all, a new one is opened. */
export async function openSession(
  agent: ClientContext,
  { agentCapabilities, authMethods }: Greeting,
  choices: Choices,
  assignment: Assignment,
): Promise<{ sessionId: string; isResumed: boolean }> {
  const { root, earlier, env, observer } = assignment;
  const place = { cwd: root, mcpServers: [], ...metaFor(choices) };
  const resuming = agentCapabilities.sessionCapabilities.resume
    ? 'session/resume'
    : agentCapabilities.loadSession
      ? 'session/load'
      : undefined;
  const resumed =
    earlier && resuming
      ? await agent.request(resuming, { ...place, sessionId: earlier.session }).then(
          (offer) => ({ ...Object(offer), sessionId: earlier.session }),
          () => undefined,
        )
      : undefined;
  const opened =
    resumed ??
    (await agent.request('session/new', place).catch(async (error: unknown) => {
      // Codex uses a key from the environment only when it is told to.
      const hasKey = authMethods.some(({ id }) => id === 'api-key') && Boolean(env.CODEX_API_KEY || env.OPENAI_API_KEY);
      if (!(error instanceof RequestError && error.code === AUTH_REQUIRED && hasKey)) throw error;
      await agent.request('authenticate', { methodId: 'api-key' });
      return agent.request('session/new', place);
    }));
  const { sessionId } = Opened.parse(opened);
  await configure(agent, sessionId, Offer.parse(opened), choices, assignment);
  if (resuming) observer.opened(sessionId);
  return { sessionId, isResumed: resumed !== undefined };
}
