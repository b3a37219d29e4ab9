import type { attemptEffects } from '../../../machines/attempt-setup.ts';
import { findingsIn } from '../../core/conversation/report.ts';
import { headOf } from '../../core/text/page.ts';
import { type Actor, inAttempt } from '../shared/scope.ts';

const FINDINGS_CHARS = 4000;

/** A reviewer that gave up has found nothing, and the task's record says that it went unreviewed. */
export const evaluateReview: Actor<typeof attemptEffects.evaluateReview> = ({ store }, { failure, ...key }, step) => {
  const said = failure ? '' : store.attempts.get(key).review;
  const findings = findingsIn(said);
  const verdict = said === '' ? 'no verdict' : findings === undefined ? 'no findings' : 'findings';
  const review =
    said === '' ? `The reviewer came to no verdict${failure ? ` (${failure.kind})` : ''}.` : (findings ?? said);
  const text = headOf(review, FINDINGS_CHARS);
  step.record(() => {
    store.attempts.note(key, { verdict, review });
    store.journal.log({ type: 'review.ended', ...inAttempt(store, key), verdict, text });
  });
  return verdict === 'findings' ? { kind: 'findings', detail: text } : { kind: 'noFindings' };
};
