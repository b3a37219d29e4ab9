import type { gateEffects } from '../../../machines/gate.ts';
import { historiesOf } from '../../patch/change-set.ts';
import { isSameState } from '../../patch/operations.ts';
import type { ListedTrial } from '../../persistence/tables/gates.ts';
import { passesOf } from '../../results/results.ts';
import { gateOf } from '../commands.ts';
import type { Actor, Scope } from '../scope.ts';
import { type GateTerms, termsOf } from './terms.ts';

function isAffected({ store }: Scope, { command, role }: ListedTrial, { edits, definitions }: GateTerms): boolean {
  const definition = definitions.get(command);
  const isRedefined = edits.definitionPaths.some(
    (path) => definition?.scripts.has(path) || definition?.packageScripts.has(path) || definition?.makefiles.has(path),
  );
  if (role === 'check' || edits.protectedPaths.length === 0) return isRedefined;
  // Where there were no tests, new configuration has none to switch off.
  const before = store.standings.get(command);
  const hadTests = before && (before.exitCode === 0 || passesOf(before.results) > 0 || before.results?.failed.length);
  return role === 'own' || !edits.isOnlyNewConfiguration || Boolean(hadTests);
}

export const listTrials: Actor<typeof gateEffects.listTrials> = (scope, key, step) => {
  const { store } = scope;
  const commands = gateOf(scope, key.task);
  const terms = termsOf(scope, key, commands);
  const again = commands
    .filter((listed) => isAffected(scope, listed, terms))
    .map((listed): ListedTrial => ({ ...listed, role: 'asTheyWere' }));
  step.record(() => store.gates.list(key, [...commands, ...again]));

  // A file that is put back only in part takes a state of its own, which must be known before it is written.
  const histories = again.length > 0 ? historiesOf(store.edits.of(key)) : [];
  for (const { path, state } of terms.edits.originals) {
    const history = histories.find((one) => one.path === path);
    if (history && !isSameState(history.before, state))
      step.record(() => store.edits.addPassingVersion(key, history, state));
  }
  return { commands: commands.length, trials: commands.length + again.length };
};
