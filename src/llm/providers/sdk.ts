import type { Endpoint, Request } from './model.ts';

/**
 * Builds an SDK's client out of sight of the environment. Left to themselves, both SDKs read account ids and custom
 * headers from it, and send them to whichever server the base URL names.
 */
export function withoutEnvironment<Client>(create: () => Client): Client {
  const { env } = process;
  process.env = {};
  try {
    return create();
  } finally {
    process.env = env;
  }
}

/** A call's arguments as an object. Those of a call that was cut off are not JSON, and no API takes them back. */
export function argumentsOrEmpty(json: string): object {
  try {
    const value: unknown = JSON.parse(json);
    return typeof value === 'object' && value !== null && !Array.isArray(value) ? value : {};
  } catch {
    return {};
  }
}

/** Arguments to send back as text: unchanged if they are sound. */
export const soundArguments = (json: string): string => (Object.keys(argumentsOrEmpty(json)).length > 0 ? json : '{}');

/** Claude caches only up to a mark. */
export const cacheMarkOf = ({
  cache = '5m',
}: Request): { cache_control: { type: 'ephemeral'; ttl?: '1h' } } | undefined =>
  cache === 'off' ? undefined : { cache_control: { type: 'ephemeral', ...(cache === '1h' && { ttl: '1h' }) } };

/** The user's own fields win. One that is null takes ours away, and an object adds to ours. */
export function withFields<Body extends object>(body: Body, { body: fields }: Endpoint): Body {
  const isObject = (value: unknown): value is object =>
    typeof value === 'object' && value !== null && !Array.isArray(value);
  const all = new Map<string, unknown>(Object.entries(body));
  for (const [name, value] of Object.entries(fields)) {
    const ours = all.get(name);
    if (value === null) all.delete(name);
    else all.set(name, isObject(ours) && isObject(value) ? { ...ours, ...value } : value);
  }
  return Object.fromEntries(all) as Body;
}
