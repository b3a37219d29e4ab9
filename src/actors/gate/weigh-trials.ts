import type { gateEffects } from '../../../machines/gate.ts';
import { advance } from '../../gate/standing.ts';
import { weakeningIn } from '../../gate/weakening.ts';
import { changeSetOf } from '../../patch/change-set.ts';
import { renderDiff } from '../../patch/render.ts';
import { headOf } from '../../text/page.ts';
import type { Actor } from '../scope.ts';
import { isClear } from '../standing.ts';
import { describeFailures, evidenceOf, termsOf } from './terms.ts';

const DIFF_CHARS = 20_000;

export const weighTrials: Actor<typeof gateEffects.weighTrials> = (scope, key, step) => {
  const { store, secrets } = scope;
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
