// The commands that show the machines.
import { once } from 'node:events';
import { badUsage } from '../../../core/errors.ts';
import { didYouMean } from '../../../core/text/similarity.ts';
import { type ChartState, chartOf } from '../../../engine/queries/chart.ts';
import { MACHINES } from '../../../engine/queries/machines.ts';
import { configOf, mermaidOf } from '../../charts/formats.ts';
import { serveInspector } from '../../inspector/server.ts';
import { isTerminal, paint, print } from '../display/output.ts';
import { interruptionBySignals, ownProgram } from '../process.ts';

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

const FORMATS = {
  svg: async (chart: ChartState) => (await import('../../charts/svg.ts')).svgOf(chart),
  mermaid: mermaidOf,
  json: (chart: ChartState) => JSON.stringify(configOf(chart), null, 2),
};

export async function graph(name: string, { format }: { format: keyof typeof FORMATS }): Promise<void> {
  const machine = MACHINES.get(name.toLowerCase().replace(/^sub_?agent$/, 'sub-agent'));
  const names = [...MACHINES.keys()];
  if (!machine)
    throw badUsage(`There is no machine "${name}".${didYouMean(name, names)} The machines are ${names.join(', ')}.`);
  print(await FORMATS[format](chartOf(machine)));
}
