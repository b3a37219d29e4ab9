import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { badSettings } from '../../../core/errors/error.ts';
import { layoutFor } from '../../../engine/project/project.ts';
import { serveOnHttp, serveOnStdio } from '../../mcp/serve.ts';
import { print } from '../display/output.ts';
import { interruptionBySignals } from '../interruption.ts';

const TOKEN = 'AGENTIC_FLOW_MCP_TOKEN';

type Flags = { http?: boolean; port?: number; project?: string };

const flagOf = ([setting, value]: [string, unknown]): string =>
  `--${setting.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}=${value}`;

/** Takes the token out of the environment, which the project's tests would inherit. */
function takeToken(): string | undefined {
  const token = process.env[TOKEN] || undefined;
  delete process.env[TOKEN];
  if (token === undefined || /^[\w-]{32,200}$/.test(token)) return token;
  throw badSettings(`${TOKEN} must be 32 to 200 letters, digits, hyphens or underscores.`);
}

export async function mcp({ http, port, project, ...settings }: Flags): Promise<void> {
  const scope = {
    layout: layoutFor({ cwd: project }),
    program: realpathSync(process.argv[1] ?? ''),
    runFlags: Object.entries(settings).map(flagOf),
  };
  const token = takeToken();
  process.chdir(scope.layout.root);
  if (!http && port === undefined) return void serveOnStdio(scope);
  const signal = interruptionBySignals();
  const server = await serveOnHttp(scope, { port, token });
  print(token ? server.url.replace(`${token}/`, '') : server.url);
  if (!signal.aborted) await once(signal, 'abort');
  await server.close();
}
