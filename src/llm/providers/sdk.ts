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
