import { AnthropicVertex, type ClientOptions } from '@anthropic-ai/vertex-sdk';
import { askThrough } from './anthropic.ts';
import type { Adapter } from './model.ts';
import { googleRegionOf } from './providers.ts';

/** The SDK asks an auth client for nothing but these headers. */
const bearing = (token: string): ClientOptions['authClient'] =>
  ({ getRequestHeaders: async () => new Headers({ Authorization: `Bearer ${token}` }) }) as ClientOptions['authClient'];

/** Claude on Google's Vertex AI. With no access token, the SDK looks for Application Default Credentials. */
export const ask: Adapter = ({ apiKey: _, ...options }, endpoint, request) => {
  const { apiKey, env } = endpoint;
  const client = new AnthropicVertex({
    ...options,
    region: googleRegionOf(env),
    projectId: env.ANTHROPIC_VERTEX_PROJECT_ID || env.GOOGLE_CLOUD_PROJECT,
    authClient: apiKey ? bearing(apiKey) : undefined,
    streamIdleTimeout: null,
  });
  return askThrough(client, endpoint, request);
};
