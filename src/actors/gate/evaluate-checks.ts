import { join } from 'node:path';
import type { gateEffects } from '../../../machines/gate.ts';
import type { AttemptKey } from '../../../machines/shared/vocabulary.ts';
import { advance } from '../../core/gate/baseline.ts';
import { whyNotDone } from '../../core/gate/not-done.ts';
import { isLockFile } from '../../core/gate/setups.ts';
import { weakeningIn } from '../../core/gate/weakening.ts';
import { changeSetOf } from '../../core/patch/change-set.ts';
import { renderDiff } from '../../core/patch/render.ts';
import { headOf } from '../../core/text/page.ts';
import { list } from '../../core/text/wording.ts';
import { statAt } from '../../workspace/files/places.ts';
import { isBaselineGreen, isRequired } from '../shared/baseline.ts';
import { buildChecksOf, isQuick } from '../shared/commands/list.ts';
import type { Actor, CommandScope } from '../shared/scope.ts';
import { comparisonsOf, describeFailures, rulesOf } from './rules.ts';

const DIFF_CHARS = 20_000;

/** The files that the task is to create, and that neither are there nor were. An attempt with no change is judged as such. */
function missingFiles(
  { root, store, access }: Pick<CommandScope, 'root' | 'store' | 'access'>,
  key: AttemptKey,
): string[] {
  const changed = changeSetOf(store.edits.of(key)).map(({ path }) => path);
  const isMissing = (path: string): boolean =>
    !changed.includes(path) && !isLockFile(path) && !statAt(join(root, path)) && !('denied' in access.toWrite(path));
  return changed.length > 0 ? store.tasks.get(key.task).spec.creates.filter(isMissing) : [];
}

export const evaluateChecks: Actor<typeof gateEffects.evaluateChecks, CommandScope> = (scope, key, step) => {
  const { store, secrets } = scope;
  const missing = missingFiles(scope, key);
  if (missing.length > 0) return { kind: 'filesMissing', detail: list(missing) };
  const checks = store.gates.checks(key);
  const rules = rulesOf(scope, key, checks);
  const { edits, expectsFailure } = rules;
  const comparisons = comparisonsOf(scope, checks, rules);
  const weakening = weakeningIn(comparisons, rules);
  const own = checks.flatMap(({ command, role }) => (role === 'own' ? command : []));
  const notDone =
    !weakening &&
    store.edits.pathsOf(key).length > 0 &&
    whyNotDone(comparisons, { own, isQuick: isQuick(scope, checks) }, rules);
  if (notDone) return { kind: 'notDone', detail: secrets.mask(notDone) };

  const shown = weakening ? [...edits.protectedPaths, ...edits.rewrittenPaths] : edits.rewrittenPaths;
  const suspect = changeSetOf(store.edits.of(key)).filter(({ path }) => shown.includes(path));
  const suspicion = secrets.mask(weakening?.summary ?? '');
  step.record(() =>
    store.attempts.note(key, {
      suspicion,
      suspectDiff: secrets.mask(headOf(renderDiff(suspect), DIFF_CHARS)),
      failedTests: describeFailures(weakening?.failures ?? []),
    }),
  );
  if (weakening) {
    const isCommandChanged = edits.definitionPaths.length + edits.neverFailingPaths.length > 0;
    return { kind: 'weakened', detail: suspicion, isSourceChanged: edits.isSourceChanged, isCommandChanged };
  }
  const debtor = expectsFailure ? { task: key.task, edits } : undefined;
  const required = checks.flatMap(({ command, role, result }) => {
    const baseline = result && advance(store.baselines.get(command), result, debtor);
    return (role === 'suite' || role === 'check') && isRequired(scope, command, baseline)
      ? { command, role, baseline }
      : [];
  });
  const isGreen =
    !isQuick(scope, checks) &&
    required.every(({ baseline }) => baseline && isBaselineGreen(scope, baseline)) &&
    required.some(({ command, role }) => role === 'suite' || buildChecksOf(scope).includes(command));
  return { kind: isGreen ? 'green' : 'noWorseThanBaseline' };
};
