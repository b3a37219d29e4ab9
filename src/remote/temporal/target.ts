import { createRequire } from 'node:module';
import { badSettings, messageOf } from '../../core/errors.ts';
import type { Environment } from '../../core/rules/secrets.ts';
import type { Overrides } from '../../core/settings/settings.ts';

const PACKAGES = {
  coordinator: ['client', 'envconfig'],
  worker: ['worker', 'workflow', 'activity', 'envconfig'],
};
const ADDRESS = /^([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?$/i;

type ConnectionOptions = import('@temporalio/envconfig').ClientConnectConfig['connectionOptions'];
export type TemporalTarget = { address: string; namespace: string; taskQueue: string; connection: ConnectionOptions };

function isInstalled(name: string): boolean {
  try {
    return Boolean(createRequire(import.meta.url).resolve(name));
  } catch {
    return false;
  }
}

/** Where Temporal is: by the flags, and then by its own variables and profiles. Nothing is sent. */
export async function findTarget(
  role: keyof typeof PACKAGES,
  overrides: Overrides,
  env: Environment,
): Promise<TemporalTarget> {
  const missing = PACKAGES[role].map((name) => `@temporalio/${name}`).filter((name) => !isInstalled(name));
  if (missing.length > 0)
    throw badSettings(
      `Temporal's packages are not installed. Put them beside agentic-flow, as with "npm install --global ${missing.join(' ')}".`,
    );
  const { loadClientConnectConfig } = await import('@temporalio/envconfig');
  const overrideEnvVars = Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value ? [[name, value]] : [])),
  );
  let usual: ReturnType<typeof loadClientConnectConfig>;
  try {
    usual = loadClientConnectConfig({ overrideEnvVars });
  } catch (error) {
    throw badSettings(`Temporal's settings cannot be read: ${messageOf(error)}`);
  }
  const address = overrides.temporal ?? usual.connectionOptions.address ?? '';
  if (!ADDRESS.test(address)) throw badSettings(`--temporal needs the server's host and port, such as 127.0.0.1:7233.`);
  return {
    address,
    namespace: overrides.namespace ?? usual.namespace ?? 'default',
    taskQueue: overrides.taskQueue ?? (env.TEMPORAL_TASK_QUEUE || 'agentic-flow'),
    connection: { ...usual.connectionOptions, address },
  };
}
