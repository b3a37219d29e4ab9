import { AgenticFlowError, badSettings } from '../../core/errors/error.ts';
import { isLoopback } from '../../core/rules/hosts.ts';
import type { Environment } from '../../core/rules/secrets.ts';
import type { Settings } from '../../core/settings/settings.ts';
import { didYouMean } from '../../core/text/similarity.ts';
import type { Endpoint } from './model.ts';

type Provider = { keyVariables: string[]; needsKey: boolean; urlVariable?: string; url?: string };

const PROVIDERS: Record<Endpoint['provider'], Provider> = {
  anthropic: {
    keyVariables: ['ANTHROPIC_API_KEY'],
    needsKey: true,
    urlVariable: 'ANTHROPIC_BASE_URL',
    url: 'https://api.anthropic.com',
  },
  openai: {
    keyVariables: ['OPENAI_API_KEY'],
    needsKey: true,
    urlVariable: 'OPENAI_BASE_URL',
    url: 'https://api.openai.com/v1',
  },
  'openai-compatible': {
    keyVariables: ['OPENAI_COMPATIBLE_API_KEY', 'OPENAI_API_KEY'],
    needsKey: false,
    urlVariable: 'OPENAI_BASE_URL',
  },
  ollama: { keyVariables: ['OLLAMA_API_KEY'], needsKey: false, url: 'http://127.0.0.1:11434/v1' },
};

const DEFAULT_MODELS = { ANTHROPIC_API_KEY: 'anthropic/claude-sonnet-5-5', OPENAI_API_KEY: 'openai/gpt-5.6-terra' };

const isProvider = (name: string): name is Endpoint['provider'] => Object.hasOwn(PROVIDERS, name);

export const hasDefaultModel = (env: Environment): boolean =>
  Object.keys(DEFAULT_MODELS).some((variable) => env[variable]?.trim());

export function defaultModel(env: Environment): string {
  const model = Object.entries(DEFAULT_MODELS).find(([variable]) => env[variable]?.trim())?.[1];
  if (model) return model;
  throw new AgenticFlowError(
    'NO_KEY',
    'No model is chosen and no API key is set. Set ANTHROPIC_API_KEY or OPENAI_API_KEY, or name a local model, as in --model ollama/NAME.',
  );
}

function checkUrl(text: string, allowInsecureHttp: boolean): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.username || url?.password || url?.search) {
    throw badSettings(
      'The base URL is stored, so it must not hold a user name, a password or a query. Put the key in the environment.',
    );
  }
  if (!url || !['http:', 'https:'].includes(url.protocol))
    throw badSettings(`The base URL "${text}" does not start with https:// or http://.`);
  if (url.protocol === 'http:' && !isLoopback(url) && !allowInsecureHttp) {
    throw badSettings(
      `The base URL ${text} would send your key and your code unencrypted. Use https, or set "allowInsecureHttp": true in .agentic/config.json.`,
    );
  }
  return text;
}

export function resolveEndpoint(model: string, settings: Settings, env: Environment): Endpoint {
  const [provider = '', ...rest] = model.split('/');
  const name = rest.join('/');
  const known = [...Object.keys(PROVIDERS), 'scripted'];
  if (name === '')
    throw badSettings(`The model "${model}" is not of the form PROVIDER/NAME. The providers are ${known.join(', ')}.`);
  if (!isProvider(provider)) {
    throw badSettings(
      `Unknown provider "${provider}".${didYouMean(provider, known)} The providers are ${known.join(', ')}.`,
    );
  }

  const { keyVariables, needsKey, urlVariable, url } = PROVIDERS[provider];
  const keyVariable = keyVariables.find((variable) => env[variable]?.trim()) ?? keyVariables[0] ?? '';
  const apiKey = env[keyVariable]?.trim() || undefined;
  if (needsKey && !apiKey)
    throw new AgenticFlowError('NO_KEY', `The model ${model} needs an API key. Set ${keyVariable}.`);
  if (apiKey && /[^\x21-\x7e]/.test(apiKey)) {
    throw new AgenticFlowError('NO_KEY', `${keyVariable} holds a space or a character that no key has. Set it again.`);
  }
  const baseUrl = settings.baseUrl ?? ((urlVariable && env[urlVariable]?.trim()) || url);
  if (!baseUrl) throw badSettings(`The model ${model} needs --base-url, such as http://127.0.0.1:8000/v1.`);

  const account = { 'OpenAI-Organization': env.OPENAI_ORG_ID, 'OpenAI-Project': env.OPENAI_PROJECT_ID };
  const headers = Object.entries(baseUrl === PROVIDERS.openai.url ? account : {}).flatMap(([header, value]) =>
    value ? [[header, value]] : [],
  );
  return {
    provider,
    name,
    baseUrl: checkUrl(baseUrl, settings.allowInsecureHttp),
    apiKey,
    keyVariable,
    headers: Object.fromEntries(headers),
    silenceMs: settings.modelTimeout * 1000,
  };
}
