import { AnthropicBedrock } from '@anthropic-ai/bedrock-sdk';
import { askThrough } from './anthropic.ts';
import { type Adapter, withoutEnvironment } from './model.ts';
import { awsRegionOf } from './providers.ts';

/** Claude on Amazon Bedrock. With neither a Bedrock key nor AWS keys, the SDK looks for a profile or a role. */
export const ask: Adapter = (options, endpoint, request) => {
  const { apiKey, env } = endpoint;
  const {
    AWS_ACCESS_KEY_ID: awsAccessKey,
    AWS_SECRET_ACCESS_KEY: awsSecretKey,
    AWS_SESSION_TOKEN: awsSessionToken,
  } = env;
  const common = { ...options, apiKey, awsRegion: awsRegionOf(env), streamIdleTimeout: null };
  const client = withoutEnvironment(() =>
    awsAccessKey && awsSecretKey
      ? new AnthropicBedrock({ ...common, awsAccessKey, awsSecretKey, awsSessionToken })
      : new AnthropicBedrock(common),
  );
  return askThrough(client, endpoint, request);
};
