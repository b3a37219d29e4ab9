import type { judgeEffects } from '../../../machines/judge.ts';
import type { AttemptKey } from '../../../machines/shared/vocabulary.ts';
import type { Ruling } from '../../core/conversation/ruling.ts';
import type { Store } from '../../persistence/run/store.ts';
import { type Actor, inAttempt, type RunScope } from '../shared/scope.ts';
import { questionOn, rulingOn } from './question.ts';

/** What has been granted is held against the attempt no longer. */
function close(store: Store, key: AttemptKey, ruling: Ruling): void {
  const { exception, subject } = store.rulings.pending(key);
  store.rulings.close(key, ruling);
  if (ruling.kind === 'granted' && exception !== 'noChange')
    store.attempts.note(key, { suspicion: '', failedTests: '' });
  store.journal.log({ type: 'ruling', ...inAttempt(store, key), exception, subject, ...ruling });
}

export const openRuling: Actor<typeof judgeEffects.openRuling, RunScope> = (scope, { exception, ...key }, step) => {
  const { store } = scope;
  const { subject, digest } = questionOn(scope, key, exception);
  const precedent = store.rulings.precedent(key, digest);
  step.record(() => {
    store.rulings.open(key, { exception, subject }, digest);
    if (precedent) close(store, key, precedent);
  });
  return precedent ?? { kind: 'new', conversation: store.messages.nextNumber(key, 'judge') };
};

export const recordRuling: Actor<typeof judgeEffects.recordRuling, RunScope> = (scope, key, step) => {
  const ruling = rulingOn(scope, key, scope.store.rulings.pending(key).reply);
  step.record(() => close(scope.store, key, ruling));
  return ruling;
};
