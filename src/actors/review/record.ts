import { CLOSING_REVIEW, type reviewEffects } from '../../../machines/review.ts';
import { findingItemsIn } from '../../core/conversation/report.ts';
import { verdictOf } from '../attempt/evaluate-review.ts';
import type { Actor, CommandScope } from '../shared/scope.ts';
import { BUILT_IN_REVIEW, dueReview, landedIn } from './reviews.ts';

export const openReview: Actor<typeof reviewEffects.openReview, CommandScope> = (scope, _, step) => {
  const { tasks, attempts, journal } = scope.store;
  const [key, name] = [attempts.nextKey(CLOSING_REVIEW), dueReview(scope) ?? BUILT_IN_REVIEW];
  // A clock that has been set back must not keep the review due.
  const startedAtMs = Math.max(Date.now(), landedIn(scope.store).at(-1)?.endedAtMs ?? 0);
  step.record(() => {
    tasks.addUnlisted(CLOSING_REVIEW, 'The closing review');
    tasks.count(CLOSING_REVIEW, { attempts: 1 });
    attempts.add(key, 'review', startedAtMs);
    attempts.note(key, { reviewName: name });
    journal.log({ type: 'closingReview.started', name });
  });
  return { attempt: key.attempt };
};

export const closeReview: Actor<typeof reviewEffects.closeReview, CommandScope> = (
  { store, workspaces, secrets },
  { attempt, failure },
  step,
) => {
  const key = { task: CLOSING_REVIEW, attempt };
  workspaces.release(key);
  // It has changed nothing, so it never counts as work that has landed.
  step.record(() => store.attempts.note(key, { outcome: 'abandoned', endedAtMs: Date.now() }));
  if (failure?.kind === 'withdrawn') return { findings: [] };
  const { reviewName: name, review: said } = store.attempts.get(key);
  const { verdict, review, text } = verdictOf(said, failure);
  step.record(() => {
    store.attempts.note(key, { verdict, review });
    store.journal.log({ type: 'closingReview.ended', name, verdict, text });
  });
  return {
    findings:
      verdict === 'findings' ? findingItemsIn(review).map((item) => secrets.mask(`Review finding: ${item}`)) : [],
  };
};
