import type { AttemptKey } from '../../machines/vocabulary.ts';
import type { Setup } from '../gate/setups.ts';
import type { CommandResult } from '../workspace/runner.ts';
import type { TestResult } from '../workspace/tester.ts';
import type { Scope } from './scope.ts';

/** `worker` is null for this machine. */
type Where = { worker: string | null };

/** Where the commands run that execute a model's code. They are given the files as they are in the scope's folder. */
export type Venue = {
  test(scope: Scope, key: AttemptKey, command: string, signal: AbortSignal): Promise<TestResult & Where>;
  /** Afterwards the scope's folder holds what the set-up `writes`. */
  setUp(
    scope: Scope,
    key: AttemptKey,
    setup: Pick<Setup, 'command' | 'writes'>,
    signal: AbortSignal,
  ): Promise<CommandResult & Where>;
};

export const THIS_MACHINE: Venue = {
  test: async ({ tester }, _, command, signal) => ({ ...(await tester.test(command, signal)), worker: null }),
  setUp: async ({ tester }, _, { command }, signal) => ({ ...(await tester.setUp(command, signal)), worker: null }),
};
