import type { attemptEffects } from '../../../machines/attempt-setup.ts';
import type { Failure } from '../../../machines/shared/vocabulary.ts';
import { findingsIn } from '../../core/conversation/report.ts';
import { headOf } from '../../core/text/page.ts';
import type { Verdict } from '../../persistence/run/tables/attempts.ts';
import { type Actor, inAttempt } from '../shared/scope.ts';

const FINDINGS_CHARS = 4000;

/** A reviewer that gave up has found nothing, and the record says that the work went unreviewed. `text` is the short form. */
export function verdictOf(report: string, failure: Failure | null): { verdict: Verdict; review: string; text: string } {
  const said = failure ? '' : report;
  const findings = findingsIn(said);
  const verdict = said === '' ? 'no verdict' : findings === undefined ? 'no findings' : 'findings';
  const review =
    said === '' ? `The reviewer came to no verdict${failure ? ` (${failure.kind})` : ''}.` : (findings ?? said);
  return { verdict, review, text: headOf(review, FINDINGS_CHARS) };
}

export const evaluateReview: Actor<typeof attemptEffects.evaluateReview> = ({ store }, { failure, ...key }, step) => {
  const { verdict, review, text } = verdictOf(store.attempts.get(key).review, failure);
  step.record(() => {
    store.attempts.note(key, { verdict, review });
    store.journal.log({ type: 'review.ended', ...inAttempt(store, key), verdict, text });
  });
  return verdict === 'findings' ? { kind: 'findings', detail: text } : { kind: 'noFindings' };
};
