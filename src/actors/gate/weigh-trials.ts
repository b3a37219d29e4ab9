import { join } from 'node:path';
import type { gateEffects } from '../../../machines/gate.ts';
import type { AttemptKey } from '../../../machines/shared/vocabulary.ts';
import { isLockFile } from '../../core/gate/setups.ts';
import { advance } from '../../core/gate/standing.ts';
import { weakeningIn } from '../../core/gate/weakening.ts';
import { changeSetOf } from '../../core/patch/change-set.ts';
import { renderDiff } from '../../core/patch/render.ts';
import { headOf } from '../../core/text/page.ts';
import { list } from '../../core/text/wording.ts';
import { look } from '../../workspace/files/places.ts';
import type { Actor, Scope } from '../shared/scope.ts';
import { isClear } from '../shared/standing.ts';
import { describeFailures, evidenceOf, termsOf } from './terms.ts';

const DIFF_CHARS = 20_000;

/** The files that the task is to create, and that neither are there nor were. An attempt with no change is judged as such. */
function missingFiles({ root, store, access }: Scope, key: AttemptKey): string[] {
  const changed = changeSetOf(store.edits.of(key)).map(({ path }) => path);
  const isMissing = (path: string): boolean =>
    !changed.includes(path) && !isLockFile(path) && !look(join(root, path)) && !('denied' in access.toWrite(path));
  return changed.length > 0 ? store.tasks.get(key.task).spec.creates.filter(isMissing) : [];
}

export const weighTrials: Actor<typeof gateEffects.weighTrials> = (scope, key, step) => {
  const { store, secrets } = scope;
  const missing = missingFiles(scope, key);
  if (missing.length > 0) return { kind: 'filesMissing', detail: list(missing) };
  const trials = store.gates.trials(key);
  const terms = termsOf(scope, key, trials);
  const { edits, expectsFailure } = terms;
  const weakening = weakeningIn(evidenceOf(scope, trials, terms), terms);
  const doubted = weakening
    ? changeSetOf(store.edits.of(key)).filter(({ path }) => edits.protectedPaths.includes(path))
    : [];
  const doubt = secrets.mask(weakening?.summary ?? '');
  step.record(() =>
    store.attempts.note(key, {
      doubt,
      doubtedDiff: secrets.mask(headOf(renderDiff(doubted), DIFF_CHARS)),
      failures: describeFailures(weakening?.failures ?? []),
    }),
  );
  if (weakening) {
    const isCommandChanged = edits.definitionPaths.length + edits.hollowedPaths.length > 0;
    return { kind: 'weakened', detail: doubt, isSourceChanged: edits.isSourceChanged, isCommandChanged };
  }
  const isGreen = trials.every(
    ({ command, role, trial }) =>
      role === 'own' ||
      role === 'asTheyWere' ||
      (trial &&
        isClear(
          scope,
          advance(store.standings.get(command), trial, expectsFailure ? { task: key.task, edits } : undefined),
        )),
  );
  return { kind: isGreen && trials.some(({ role }) => role === 'suite') ? 'green' : 'red' };
};
