// Which closing reviews a run has, and which of them is due.
import { readdirSync } from 'node:fs';
import { isApproved } from '../../core/plan/plan.ts';
import type { Layout } from '../../persistence/layout.ts';
import type { Store } from '../../persistence/run/store.ts';
import { documentsBeside } from '../../workspace/files/documents.ts';
import { readText } from '../../workspace/files/files.ts';
import { statAt } from '../../workspace/files/places.ts';
import type { CommandScope } from '../shared/scope.ts';

/** The name of the review that compares the work with the plan. A user's are named after their files. */
export const BUILT_IN_REVIEW = 'plan';
const MAX_OWN_REVIEWS = 10;

function ownReviews({ reviews }: Layout): string[] {
  const files = statAt(reviews)?.isDirectory() ? readdirSync(reviews) : [];
  return files
    .filter((file) => /\.md$/i.test(file) && readText(reviews, file)?.trim())
    .sort()
    .slice(0, MAX_OWN_REVIEWS);
}

/** The attempts whose changes stand, oldest first. */
export const landedIn = ({ attempts, edits }: Store): ReturnType<Store['attempts']['passedSince']> =>
  attempts.passedSince(0).filter((key) => attempts.get(key).purpose !== 'rewind' && edits.pathsOf(key).length > 0);

/** Work on a finding or a repair makes no review due again, so reviews cannot go on for ever. */
export function dueReview({
  root,
  store,
  layout,
  run,
}: Pick<CommandScope, 'root' | 'store' | 'layout' | 'run'>): string | undefined {
  const landed = landedIn(store).filter(({ task }) => isApproved(store.tasks.get(task).spec));
  // A lone task's own reviewer has seen all that there is.
  const hasMoreToSee = landed.length > 1 || documentsBeside(root, run.source).length > 0;
  const seenAtMs = new Map(
    store.attempts.closingReviews().map(({ reviewName, startedAtMs }) => [reviewName, startedAtMs]),
  );
  return [...(hasMoreToSee ? [BUILT_IN_REVIEW] : []), ...ownReviews(layout)].find((name) =>
    landed.some(({ endedAtMs }) => endedAtMs > (seenAtMs.get(name) ?? 0)),
  );
}
