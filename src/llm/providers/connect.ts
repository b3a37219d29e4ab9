import { resolve } from 'node:path';
import { type Environment, Secrets } from '../../core/rules/secrets.ts';
import { type Settings, splitEffort } from '../../core/settings/settings.ts';
import { defaultModel, resolveEndpoint } from './endpoint.ts';
import { credentialsOf, withEnvFile } from './environment.ts';
import { type Model, NO_TOKENS, type Tokens } from './model.ts';
import { quote } from './prices.ts';
import { scriptedModel } from './scripted.ts';

const SCRIPTED = 'scripted/';

export type Connection = {
  /** As `--model` takes it. */
  name: string;
  baseUrl: string | undefined;
  /** The variable that its key is from, if it has one. */
  keyVariable?: string;
  /** Unset for one that only stands in, as nothing is to ask it. */
  isConnected: boolean;
  ask: Model;
  /** Null if the price is not known. */
  costUsd(tokens: Tokens): Promise<number | null>;
  contextTokens(): Promise<number | undefined>;
};

/** Checks the model's settings and key. Nothing is sent, and no SDK is loaded, until the first request. */
export function connect(root: string, settings: Settings, own: Environment): Connection {
  const env = withEnvFile(root, settings, own);
  const name = settings.model ?? defaultModel(env);
  const pricing = (baseUrl: string | undefined): Pick<Connection, 'costUsd' | 'contextTokens'> => ({
    costUsd: async (tokens) => (await quote(name, { ...settings, baseUrl }, tokens))?.usd ?? null,
    contextTokens: async () => (await quote(name, { ...settings, baseUrl }, NO_TOKENS))?.contextTokens,
  });
  if (name.startsWith(SCRIPTED)) {
    const ask = scriptedModel(resolve(root, splitEffort(name).model.slice(SCRIPTED.length)));
    return { name, baseUrl: undefined, isConnected: true, ask, ...pricing(undefined) };
  }
  const endpoint = resolveEndpoint(name, settings, env);
  const secrets = new Secrets(credentialsOf(root, settings, own));
  let remote: Promise<Model> | undefined;
  return {
    name,
    baseUrl: endpoint.baseUrl,
    keyVariable: endpoint.apiKey && endpoint.keyVariable,
    isConnected: true,
    ask: async (request) => {
      remote ??= import('./remote.ts').then(({ remoteModel }) => remoteModel(endpoint, secrets));
      return (await remote)(request);
    },
    ...pricing(endpoint.baseUrl),
  };
}
