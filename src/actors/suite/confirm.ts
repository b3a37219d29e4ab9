import type { suiteEffects } from '../../../machines/suite.ts';
import { list } from '../../core/text/wording.ts';
import { gatesInPlace } from '../../workspace/in-place.ts';
import { confirmTasks, hasGate, requiredOf } from '../shared/baseline.ts';
import { digestOfUserChanges, relevantUserChanges } from '../shared/ownership.ts';
import type { Actor, CommandScope, RunScope } from '../shared/scope.ts';
import { regressionIn, stillOpen } from './regression.ts';
import { updateBaselines, withSuitesWorkspace } from './run-suite.ts';

/** With no suite, the tasks' own commands make one, provided that every task that was carried out has one. */
export function closingCommands(scope: RunScope): string[] {
  if (hasGate(scope)) return requiredOf(scope);
  const done = scope.store.tasks.all().filter(({ status }) => status === 'completed' || status === 'provisional');
  const own = done.flatMap(({ spec }) => spec.tests);
  const isUntested = done.some(({ spec, attempts }) => attempts > 0 && spec.kind === 'edit' && spec.tests.length === 0);
  return own.length === 0 || isUntested ? [] : [...new Set([...own, ...scope.settings.checks])];
}

/** Whether the run's result is a commit, so that the user's uncommitted files are no part of it. Workers never see those. */
export const endsInACommit = ({
  git,
  settings,
  workers,
}: Pick<CommandScope, 'git' | 'settings' | 'workers'>): boolean => git !== undefined && settings.commit && !workers;

export const confirmSuite: Actor<typeof suiteEffects.confirmSuite, CommandScope> = async (
  scope,
  { isSecondTry, withUncommittedWork, regression: earlier },
  step,
) => {
  const { store } = scope;
  const commands = closingCommands(scope);
  if (commands.length === 0) {
    const message = 'No task is left, but the project has no test command, so nothing shows that the work is done.';
    return { kind: 'untested', reason: { code: 'NO_TEST_COMMAND', message } };
  }
  const isBare = endsInACommit(scope) && !withUncommittedWork && !gatesInPlace(scope);
  return withSuitesWorkspace(scope, isBare ? 'bare' : 'all', step.signal, async (workspaceScope) => {
    const theirs = endsInACommit(scope) ? relevantUserChanges(workspaceScope) : [];
    const red = await updateBaselines(
      workspaceScope,
      commands,
      { isSecondTry, work: isBare ? '' : digestOfUserChanges(workspaceScope) },
      step,
    );
    const regression = isSecondTry ? stillOpen(scope, earlier, red) : regressionIn(scope, commands, red);
    if (red.length > 0) return { kind: 'red', hasUncommittedWork: isBare && theirs.length > 0, regression };
    step.record(() => {
      confirmTasks(store);
      store.run.set({ ...store.run.get(), passesOnlyWith: withUncommittedWork ? theirs : [] });
      const message = `The suite has run only in your checkout, with your uncommitted changes to ${list(theirs)}. Nothing shows that it passes without them.`;
      if (gatesInPlace(scope) && theirs.length > 0) store.journal.log({ type: 'warning', message });
      const repair = store.tasks.repair();
      if (repair && ['pending', 'failed'].includes(repair.status))
        store.tasks.setStatus(repair.key, 'skipped', { note: 'no longer needed, as the suite is green' });
    });
    return { kind: 'green' };
  });
};
