// The providers that --model knows. One that speaks a known protocol needs only a row here.
import type { Environment } from '../../core/rules/secrets.ts';

export type Provider = {
  protocol: 'messages' | 'responses' | 'chat' | 'bedrock' | 'vertex';
  /** The first that is set gives the key. One whose name ends in `_TOKEN` is sent as a bearer token. */
  keyVariables: string[];
  needsKey: boolean;
  /** A header that carries the key, besides the protocol's own. */
  keyHeader?: string;
  url: (env: Environment) => string | undefined;
  /** What is to be set if there is no URL. */
  urlAdvice?: string;
  /** Its name in the price list. Any other is looked up by its URL. */
  priceId?: string;
  /** How Chat Completions asks it for an effort, if not by `reasoning_effort`. */
  effortFields?: (effort: string) => object;
};

const VERTEX_HOSTS: Partial<Record<string, string>> = {
  global: 'aiplatform',
  us: 'aiplatform.us.rep',
  eu: 'aiplatform.eu.rep',
};

export const awsRegionOf = (env: Environment): string => env.AWS_REGION || env.AWS_DEFAULT_REGION || 'us-east-1';
export const googleRegionOf = (env: Environment): string => env.CLOUD_ML_REGION || 'global';

export const PROVIDERS: Record<string, Provider> = {
  anthropic: {
    protocol: 'messages',
    keyVariables: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'],
    needsKey: true,
    url: (env) => env.ANTHROPIC_BASE_URL || 'https://api.anthropic.com',
    priceId: 'anthropic',
  },
  openai: {
    protocol: 'responses',
    keyVariables: ['OPENAI_API_KEY'],
    needsKey: true,
    url: (env) => env.OPENAI_BASE_URL || 'https://api.openai.com/v1',
    priceId: 'openai',
  },
  openrouter: {
    protocol: 'chat',
    keyVariables: ['OPENROUTER_API_KEY'],
    needsKey: true,
    url: () => 'https://openrouter.ai/api/v1',
    priceId: 'openrouter',
    effortFields: (effort) => ({ reasoning: { effort } }),
  },
  gemini: {
    protocol: 'chat',
    keyVariables: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
    needsKey: true,
    url: () => 'https://generativelanguage.googleapis.com/v1beta/openai',
    priceId: 'google',
  },
  azure: {
    protocol: 'responses',
    keyVariables: ['AZURE_OPENAI_API_KEY'],
    needsKey: true,
    keyHeader: 'api-key',
    url: (env) =>
      env.AZURE_OPENAI_BASE_URL || env.AZURE_OPENAI_ENDPOINT?.replace(/^(\w+:\/\/[^/]+)\/?$/, '$1/openai/v1'),
    urlAdvice: 'AZURE_OPENAI_ENDPOINT, such as https://RESOURCE.openai.azure.com',
    priceId: 'azure',
  },
  bedrock: {
    protocol: 'bedrock',
    keyVariables: ['AWS_BEARER_TOKEN_BEDROCK'],
    needsKey: false,
    url: (env) => env.ANTHROPIC_BEDROCK_BASE_URL || `https://bedrock-runtime.${awsRegionOf(env)}.amazonaws.com`,
    priceId: 'aws',
  },
  vertex: {
    protocol: 'vertex',
    keyVariables: ['CLOUDSDK_AUTH_ACCESS_TOKEN'],
    needsKey: false,
    url: (env) =>
      env.ANTHROPIC_VERTEX_BASE_URL ||
      `https://${VERTEX_HOSTS[googleRegionOf(env)] ?? `${googleRegionOf(env)}-aiplatform`}.googleapis.com/v1`,
    priceId: 'google',
  },
  ollama: {
    protocol: 'chat',
    keyVariables: ['OLLAMA_API_KEY'],
    needsKey: false,
    url: () => 'http://127.0.0.1:11434/v1',
  },
  'openai-compatible': {
    protocol: 'chat',
    keyVariables: ['OPENAI_COMPATIBLE_API_KEY', 'OPENAI_API_KEY'],
    needsKey: false,
    url: (env) => env.OPENAI_BASE_URL,
    urlAdvice: '--base-url, such as http://127.0.0.1:8000/v1',
  },
};

export const providerNamed = (name: string): Provider | undefined =>
  Object.hasOwn(PROVIDERS, name) ? PROVIDERS[name] : undefined;

/** These are optional peers, so that a default install does without them. */
export const SDKS: Partial<Record<Provider['protocol'], string>> = {
  bedrock: '@anthropic-ai/bedrock-sdk',
  vertex: '@anthropic-ai/vertex-sdk',
};
