import { join } from 'node:path';
import type { gateEffects } from '../../../machines/gate.ts';
import type { AttemptKey } from '../../../machines/shared/vocabulary.ts';
import { advance } from '../../core/gate/baseline.ts';
import { isLockFile } from '../../core/gate/setups.ts';
import { weakeningIn } from '../../core/gate/weakening.ts';
import { changeSetOf } from '../../core/patch/change-set.ts';
import { renderDiff } from '../../core/patch/render.ts';
import { headOf } from '../../core/text/page.ts';
import { list } from '../../core/text/wording.ts';
import { statAt } from '../../workspace/files/places.ts';
import { isBaselineGreen } from '../shared/baseline.ts';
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
  const weakening = weakeningIn(comparisonsOf(scope, checks, rules), rules);
  const suspect = weakening
    ? changeSetOf(store.edits.of(key)).filter(({ path }) => edits.protectedPaths.includes(path))
    : [];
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
  const isGreen = checks.every(
    ({ command, role, result }) =>
      role === 'own' ||
      role === 'withOriginalTests' ||
      (result &&
        isBaselineGreen(
          scope,
          advance(store.baselines.get(command), result, expectsFailure ? { task: key.task, edits } : undefined),
        )),
  );
  return { kind: isGreen && checks.some(({ role }) => role === 'suite') ? 'green' : 'noWorseThanBaseline' };
};
