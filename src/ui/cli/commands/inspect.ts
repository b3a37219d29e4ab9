import { once } from 'node:events';
import { serveInspector } from '../../inspector/server.ts';
import { isTerminal, paint, print } from '../display/output.ts';
import { interruptionBySignals } from '../interruption.ts';
import { ownProgram } from '../self.ts';

export async function inspect(flags: { port?: number; run?: string }): Promise<void> {
  const signal = interruptionBySignals();
  const server = await serveInspector({ ...flags, program: ownProgram() });
  print(
    server.url,
    ...(isTerminal ? [paint('dim', 'Whoever has this URL can read and steer the run. Ctrl-C ends it.')] : []),
  );
  if (!signal.aborted) await once(signal, 'abort');
  await server.close();
}
