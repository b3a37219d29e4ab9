// What follows the gate, short of landing: a request for proof, the review, or the end of the change.
import type { attemptEffects } from '../../../machines/attempt-setup.ts';
import type { Failure } from '../../../machines/shared/vocabulary.ts';
import { findingsIn } from '../../core/conversation/report.ts';
import { passesOf } from '../../core/results/results.ts';
import { headOf } from '../../core/text/excerpt.ts';
import { list } from '../../core/text/wording.ts';
import { renderPrompt } from '../../llm/prompts.ts';
import type { ReviewVerdict } from '../../persistence/run/tables/attempts.ts';
import { modifiedExternally } from '../../workspace/checkout.ts';
import { ownsCheckout } from '../commands/in-checkout.ts';
import { mayEndRed } from '../gate/checks.ts';
import { type Actor, type CommandScope, inAttempt, type RunScope } from '../shared/scope.ts';

/** With fewer replies left, the question could cost an attempt that has passed. */
const NEEDED_TURNS = 6;

const askForProof: Actor<typeof attemptEffects.askForProof, RunScope> = ({ store, settings }, key, step) => {
  const turn = store.messages.repliesBy(key, 'author');
  const hasTests = store.gates
    .checks(key)
    .some(({ role, result }) => role === 'suite' && passesOf(result?.results ?? null) > 0);
  const conversation = store.messages.nextNumber(key, 'author') - 1;
  if (!conversation || !hasTests || mayEndRed(store, key) || turn + NEEDED_TURNS > settings.maxTurns)
    return { kind: 'notAsked' };
  step.record(() => store.messages.add({ ...key, conversation }, { role: 'note', text: renderPrompt('unproven') }));
  return { kind: 'asked', continuation: { conversation, turn } };
};

const FINDINGS_CHARS = 4000;

/** A reviewer that gave up has found nothing, and the record says that the work went unreviewed. `text` is the short form. */
export function reviewOf(
  report: string,
  failure: Failure | null,
): { verdict: ReviewVerdict; review: string; text: string } {
  const said = failure ? '' : report;
  const findings = findingsIn(said);
  const verdict = said === '' ? 'no verdict' : findings === undefined ? 'no findings' : 'findings';
  const review =
    said === '' ? `The reviewer came to no verdict${failure ? ` (${failure.kind})` : ''}.` : (findings ?? said);
  return { verdict, review, text: headOf(review, FINDINGS_CHARS) };
}

const evaluateReview: Actor<typeof attemptEffects.evaluateReview> = ({ store }, { failure, ...key }, step) => {
  const { verdict, review, text } = reviewOf(store.attempts.get(key).review, failure);
  step.record(() => {
    store.attempts.note(key, { verdict, review });
    store.journal.log({ type: 'review.ended', ...inAttempt(store, key), verdict, text });
  });
  return verdict === 'findings' ? { kind: 'findings', detail: text } : { kind: 'noFindings' };
};

const discardChanges: Actor<typeof attemptEffects.discardChanges, CommandScope> = (scope, key) => {
  const { store, workspaces } = scope;
  workspaces.release(key);
  if (!ownsCheckout(scope, key)) return { kind: 'discarded' };
  const hasInstalled = store.gates.setups(key).size > 0;
  const theirs = hasInstalled || store.gates.checks(key).length > 0 ? modifiedExternally(scope, key) : [];
  if (theirs.length === 0) return { kind: hasInstalled ? 'needsSetup' : 'discarded' };
  const { number } = store.tasks.get(key.task);
  return {
    kind: 'keptFiles',
    detail: `You changed ${list(theirs)} while task ${number} was tested in your checkout. That is left as it is, and may still hold the task's edits. Commit or discard it. The task then starts afresh, at no cost in attempts.`,
  };
};

export const conclusionActors = { askForProof, evaluateReview, discardChanges };
