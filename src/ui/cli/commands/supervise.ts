import { supervise as keepGoing } from '../../../engine/lifecycle/supervise.ts';
import { layoutFor } from '../../../engine/project/project.ts';
import { interruptionBySignals, ownProgram } from '../process.ts';

export async function supervise(args: string[]): Promise<void> {
  process.exitCode = await keepGoing(layoutFor({}), { program: ownProgram(), args, signal: interruptionBySignals() });
}
