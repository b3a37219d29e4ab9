// The commands that serve other programs and machines.
import { once } from 'node:events';
import { badSettings } from '../../../core/errors.ts';
import type { Overrides } from '../../../core/settings/settings.ts';
import { layoutFor } from '../../../engine/project/project.ts';
import { type WorkerOptions, work } from '../../../remote/worker/worker.ts';
import { isProject } from '../../mcp/roots.ts';
import { serveOnHttp, serveOnStdio } from '../../mcp/server.ts';
import { plain, print } from '../display/output.ts';
import { flagsOf, interruptionBySignals, ownProgram } from '../process.ts';

const TOKEN = 'AGENTIC_FLOW_MCP_TOKEN';

type Flags = Overrides & { http?: boolean; port?: number; project?: string };

/** Takes the token out of the environment, which the project's tests would inherit. */
function takeToken(): string | undefined {
  const token = process.env[TOKEN] || undefined;
  delete process.env[TOKEN];
  if (token === undefined || /^[\w-]{32,200}$/.test(token)) return token;
  throw badSettings(`${TOKEN} must be 32 to 200 letters, digits, hyphens or underscores.`);
}

export async function mcp({ http, port, project, ...settings }: Flags): Promise<void> {
  const layout = layoutFor({ cwd: project });
  const scope = {
    layout,
    followsRoots: project === undefined && !isProject(layout.root),
    program: ownProgram(),
    settings,
    runFlags: flagsOf(settings),
  };
  const token = takeToken();
  process.chdir(layout.root);
  if (!http && port === undefined) return void serveOnStdio(scope);
  const signal = interruptionBySignals();
  const server = await serveOnHttp(scope, { port, token });
  print(token ? server.url.replace(`${token}/`, '') : server.url);
  if (!signal.aborted) await once(signal, 'abort');
  await server.close();
}

export const worker = (flags: WorkerOptions): Promise<void> =>
  work(flags, { env: process.env, log: (message) => print(plain(message)), signal: interruptionBySignals() });
