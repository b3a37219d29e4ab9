import { advance, type Debtor, type Standing } from '../../core/gate/standing.ts';
import { isGreen, knownBy, type Trial } from '../../core/gate/trial.ts';
import { passesOf } from '../../core/results/results.ts';
import type { Store } from '../../persistence/run/store.ts';
import type { Tested } from '../../persistence/run/tables/gates.ts';
import { positionOf } from '../../workspace/git/status.ts';
import { suiteOf } from './commands/list.ts';
import type { Scope } from './scope.ts';

/** Whether a command is one that the run's own tasks have brought into the project. */
export const isFound = (scope: Scope, command: string): boolean =>
  scope.run.suite.length === 0 && suiteOf(scope).includes(command);

/** A test command that a model has written shows nothing by exiting 0, if its runner says that there were no tests. */
export function trialOf(scope: Scope, command: string, { exitCode, results }: Trial): Trial {
  const isEmpty = exitCode === 0 && results !== null && passesOf(results) === 0 && isFound(scope, command);
  return { exitCode: isEmpty ? 1 : exitCode, results };
}

/** A command that has never run is taken for red if it is new to the project, and must pass if it is new to the settings. */
export const standingOf = (scope: Scope, command: string): Standing =>
  scope.store.standings.get(command) ?? { exitCode: isFound(scope, command) ? 1 : 0, results: null, owed: [] };

export const isClear = ({ settings }: Scope, standing: Standing): boolean =>
  standing.owed.length === 0 && isGreen(standing, knownBy(settings.knownFailures));

export const headOf = async ({ git }: Pick<Scope, 'git'>): Promise<string | null> =>
  git ? (await positionOf(git)).head : null;

/** Gives the write that makes a trial the standing of its command. */
export function keeping(
  scope: Scope,
  command: string,
  trial: Trial,
  { debtor, ...tested }: Tested & { debtor?: Debtor },
): { standing: Standing; write: () => void } {
  const standing = advance(scope.store.standings.get(command), trial, debtor);
  const origin = { isFound: isFound(scope, command), ...tested };
  return { standing, write: () => scope.store.standings.set(command, standing, origin) };
}

/** The suite is green, so the tasks that were waiting for that are completed. */
export function confirmTasks({ tasks }: Store): void {
  for (const key of tasks.unconfirmed())
    tasks.setStatus(key, 'completed', { note: 'confirmed by a later green suite' });
}
