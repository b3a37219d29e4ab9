import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { parseEnv } from 'node:util';
import { AgenticFlowError, badSettings, messageOf } from '../../core/errors.ts';
import { isLoopback } from '../../core/rules/hosts.ts';
import type { Environment } from '../../core/rules/secrets.ts';
import { type Overrides, type Settings, splitEffort, VARIABLE } from '../../core/settings/settings.ts';
import { requiredText } from '../../core/text/encoding.ts';
import { didYouMean } from '../../core/text/similarity.ts';
import type { Endpoint } from './model.ts';
import { PROVIDERS, type Provider, providerNamed, SDKS } from './providers.ts';

// The variables that models and agents are given: the process's own, those of --env-file, and `${NAME}` in settings.

const LABEL_NAME = /(^|_)(user|(user|log|host)?name|home|pwd|team|project|org|email|region|env|version)(_id)?$/i;
const TOKEN = /^(?=.*\d)[\w+=-]{20,}$/;

const isLabel = (name: string, value = ''): boolean => LABEL_NAME.test(name) && !TOKEN.test(value);

function readEnvFile(root: string, path: string): Environment {
  try {
    return { ...parseEnv(requiredText(readFileSync(resolve(root, path)))) };
  } catch (error) {
    throw badSettings(`The environment file ${path} cannot be read: ${messageOf(error)}`);
  }
}

/** A variable that is set already wins over the file's. */
export const withEnvFile = (root: string, { envFile }: Overrides, env: Environment): Environment =>
  envFile === undefined
    ? env
    : { ...readEnvFile(root, envFile), ...Object.fromEntries(Object.entries(env).filter(([, value]) => value)) };

/** Puts each variable's value in the place of its `${NAME}`, at any depth. */
function expanded<Fields extends object>(fields: Fields, env: Environment): Fields {
  const valueOfVariable = (_: string, name: string): string => {
    if (!env[name])
      throw new AgenticFlowError('NO_KEY', `The setting "headers" or "body" needs the variable ${name}. Set it.`);
    return env[name];
  };
  return JSON.parse(JSON.stringify(fields), (_, value) =>
    typeof value === 'string' ? value.replace(VARIABLE, valueOfVariable) : value,
  );
}

/** What is for the model alone, as variables. Those that headers and body fields take count as keys, unless they are labels. */
export function credentialsOf(root: string, overrides: Overrides, env: Environment): Environment {
  const all = withEnvFile(root, overrides, env);
  const names = Array.from(
    JSON.stringify([overrides.headers, overrides.body]).matchAll(VARIABLE),
    ([, name = '']) => name,
  );
  return {
    ...all,
    ...Object.fromEntries(
      names.filter((name) => !isLabel(name, all[name])).map((name) => [`${name}_API_KEY`, all[name]]),
    ),
  };
}

const DEFAULT_MODELS = {
  ANTHROPIC_API_KEY: 'anthropic/claude-sonnet-5-5',
  OPENAI_API_KEY: 'openai/gpt-5.6-terra',
  ANTHROPIC_AUTH_TOKEN: 'anthropic/claude-sonnet-5-5',
};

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
  if (url?.username || url?.password || [...(url?.searchParams.keys() ?? [])].some((key) => key !== 'api-version')) {
    throw badSettings(
      'The base URL is stored, so it must not hold a user name, a password, or a query other than api-version. Put the key in the environment.',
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

function providerOf(model: string): { provider: Provider; name: string } {
  const [id = '', ...rest] = model.split('/');
  const [provider, name, known] = [providerNamed(id), rest.join('/'), [...Object.keys(PROVIDERS), 'scripted']];
  if (name === '')
    throw badSettings(`The model "${model}" is not of the form PROVIDER/NAME. The providers are ${known.join(', ')}.`);
  if (provider) return { provider, name };
  throw badSettings(
    `Unknown provider "${id}".${didYouMean(id, known)} The providers are ${known.join(', ')}. For any other that speaks Chat Completions, pass --model openai-compatible/${name} --base-url URL.`,
  );
}

function keyOf(
  model: string,
  { keyVariables, needsKey }: Provider,
  env: Environment,
): Pick<Endpoint, 'apiKey' | 'keyVariable'> {
  const keyVariable = keyVariables.find((variable) => env[variable]) ?? keyVariables[0] ?? '';
  const apiKey = env[keyVariable] || undefined;
  if (needsKey && !apiKey)
    throw new AgenticFlowError('NO_KEY', `The model ${model} needs an API key. Set ${keyVariable}.`);
  if (apiKey && /[^\x21-\x7e]/.test(apiKey))
    throw new AgenticFlowError('NO_KEY', `${keyVariable} holds a space or a character that no key has. Set it again.`);
  return { apiKey, keyVariable };
}

function assertInstalled(model: string, sdk: string): void {
  try {
    createRequire(import.meta.url).resolve(sdk);
  } catch {
    throw badSettings(
      `The model ${model} needs the package ${sdk}. Install it beside agentic-flow, as with "npm install --global ${sdk}".`,
    );
  }
}

export function resolveEndpoint(choice: string, settings: Settings, given: Environment): Endpoint {
  const env = Object.fromEntries(Object.entries(given).map(([name, value]) => [name, value?.trim()]));
  const { model, effort = settings.effort } = splitEffort(choice);
  const { provider, name } = providerOf(model);
  const key = keyOf(model, provider, env);
  const baseUrl = settings.baseUrl ?? provider.url(env);
  if (!baseUrl) throw badSettings(`The model ${model} needs ${provider.urlAdvice}.`);
  const sdk = SDKS[provider.protocol];
  if (sdk) assertInstalled(model, sdk);
  if (provider.protocol === 'vertex' && !(env.ANTHROPIC_VERTEX_PROJECT_ID || env.GOOGLE_CLOUD_PROJECT))
    throw badSettings(`The model ${model} needs a Google Cloud project. Set ANTHROPIC_VERTEX_PROJECT_ID.`);

  const own = {
    ...(baseUrl === PROVIDERS.openai?.url({}) && {
      'OpenAI-Organization': env.OPENAI_ORG_ID,
      'OpenAI-Project': env.OPENAI_PROJECT_ID,
    }),
    ...(provider.keyHeader && { [provider.keyHeader]: key.apiKey }),
  };
  const headers = Object.entries({ ...own, ...expanded(settings.headers ?? {}, env) }).flatMap(([header, value]) => {
    if (/[^\x20-\x7e]/.test(value ?? ''))
      throw badSettings(`The header ${header} holds a character that no header may.`);
    return value ? [[header, value]] : [];
  });
  // Azure's older addresses name a deployment, and serve only Chat Completions.
  const isDeployment = provider.protocol === 'responses' && baseUrl.includes('/openai/deployments/');
  return {
    provider,
    protocol: isDeployment ? 'chat' : provider.protocol,
    name,
    baseUrl: checkUrl(baseUrl, settings.allowInsecureHttp),
    ...key,
    headers: Object.fromEntries(headers),
    body: expanded(settings.body ?? {}, env),
    effort,
    maxOutputTokens: settings.maxOutputTokens,
    silenceMs: settings.modelTimeout * 1000,
    env,
  };
}
