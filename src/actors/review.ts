// The closing reviews: which is due, what its reviewer is shown, and what it has found.
import { readdirSync } from 'node:fs';
import { CLOSING_REVIEW, type reviewEffects } from '../../machines/review.ts';
import type { AttemptKey } from '../../machines/shared/keys.ts';
import { findingItemsIn } from '../core/conversation/report.ts';
import { isLockFile } from '../core/gate/setups.ts';
import { renderDiff } from '../core/patch/render.ts';
import { isApproved, type PlanTask } from '../core/plan/plan.ts';
import { plainText } from '../core/text/encoding.ts';
import { headOf } from '../core/text/excerpt.ts';
import { oneLine } from '../core/text/printable.ts';
import { list } from '../core/text/wording.ts';
import { renderPrompt } from '../llm/prompts.ts';
import type { Layout } from '../persistence/layout.ts';
import type { Store } from '../persistence/run/store.ts';
import { documentsBeside } from '../workspace/files/documents.ts';
import { readText } from '../workspace/files/files.ts';
import { statAt } from '../workspace/files/places.ts';
import { reviewOf } from './attempt/conclude.ts';
import type { Actor, CommandScope } from './shared/scope.ts';

/** The name of the review that compares the work with the plan. A user's are named after their files. */
const BUILT_IN_REVIEW = 'plan';
const MAX_OWN_REVIEWS = 10;

function ownReviews({ reviews }: Layout): string[] {
  const files = statAt(reviews)?.isDirectory() ? readdirSync(reviews) : [];
  return files
    .filter((file) => /\.md$/i.test(file) && readText(reviews, file)?.trim())
    .sort()
    .slice(0, MAX_OWN_REVIEWS);
}

/** The attempts whose changes stand, oldest first. */
const landedIn = ({ attempts, edits }: Store): ReturnType<Store['attempts']['passedSince']> =>
  attempts.passedSince(0).filter((key) => attempts.get(key).purpose !== 'rewind' && edits.pathsOf(key).length > 0);

/** Work on a finding or a repair makes no review due again, so reviews cannot go on for ever. */
export function dueReview({
  root,
  store,
  layout,
  run,
}: Pick<CommandScope, 'root' | 'store' | 'layout' | 'run'>): string | undefined {
  const isAskedFor = (spec: PlanTask): boolean => isApproved(spec) || (spec.kind === 'edit' && !spec.isFollowUp);
  const landed = landedIn(store).filter(({ task }) => isAskedFor(store.tasks.get(task).spec));
  // A lone task's own reviewer has seen all that there is.
  const hasMoreToSee = landed.length > 1 || documentsBeside(root, run.source).length > 0;
  const seenAtMs = new Map(
    store.attempts.closingReviews().map(({ reviewName, startedAtMs }) => [reviewName, startedAtMs]),
  );
  return [...(hasMoreToSee ? [BUILT_IN_REVIEW] : []), ...ownReviews(layout)].find((name) =>
    landed.some(({ endedAtMs }) => endedAtMs > (seenAtMs.get(name) ?? 0)),
  );
}

/** The first message to the reviewer of a whole run. What does not fit, it can read for itself. */
export function closingBrief(
  { root, store, layout, run, settings, access }: CommandScope,
  key: AttemptKey,
  roomChars: number,
): string {
  const share = (part: number): number => Math.floor(roomChars * part);
  const { reviewName } = store.attempts.get(key);
  const changes = store.edits.landed();
  const documents = documentsBeside(root, run.source).filter((path) => !('denied' in access.toRead(path)));
  const tasks = store.tasks
    .summaries()
    .map(
      ({ number, title, status, evidence }) =>
        `${number}. ${oneLine(title, 80)}: ${status}${evidence ? `, evidence ${evidence}` : ''}`,
    );
  return renderPrompt('closing-review', {
    question: reviewName === BUILT_IN_REVIEW ? '' : headOf(readText(layout.reviews, reviewName) ?? '', share(0.15)),
    plan: headOf(plainText(store.run.planBytes()) ?? '', share(0.2)),
    documents: documents.map((path) => ({
      path,
      text: headOf(readText(root, path) ?? '', share(0.2 / documents.length)),
    })),
    tasks: headOf(tasks.join('\n'), share(0.05)),
    paths: list(
      changes.map(({ path }) => path),
      200,
    ),
    diff: renderDiff(
      changes.filter(({ path }) => !isLockFile(path)),
      share(0.4),
    ),
    maxTurns: settings.maxTurns,
  });
}

const openReview: Actor<typeof reviewEffects.openReview, CommandScope> = (scope, _, step) => {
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

const closeReview: Actor<typeof reviewEffects.closeReview, CommandScope> = (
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
  const { verdict, review, text } = reviewOf(said, failure);
  step.record(() => {
    store.attempts.note(key, { verdict, review });
    store.journal.log({ type: 'closingReview.ended', name, verdict, text });
  });
  return {
    findings:
      verdict === 'findings' ? findingItemsIn(review).map((item) => secrets.mask(`Review finding: ${item}`)) : [],
  };
};

export const reviewActors = { openReview, closeReview };
