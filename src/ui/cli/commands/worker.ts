import { type WorkerOptions, work } from '../../../remote/worker/worker.ts';
import { plain, print } from '../display/output.ts';
import { interruptionBySignals } from '../interruption.ts';

export const worker = (flags: WorkerOptions): Promise<void> =>
  work(flags, { env: process.env, log: (message) => print(plain(message)), signal: interruptionBySignals() });
