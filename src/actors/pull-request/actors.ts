import type { pullRequestEffects } from '../../../machines/pull-request.ts';
import { duration } from '../../core/text/wording.ts';
import { sleepUntil } from '../shared/waits.ts';
import { push, takeIn } from './branch.ts';
import { reply } from './conversation.ts';
import { describe, findPullRequest, openPullRequest } from './description.ts';
import { readFeedback } from './feedback.ts';
import { openedIn, type PullRequestActor, tell, troubleAsOutcome } from './scope.ts';
import { addTasks, work } from './tasks.ts';

/** The problem is stored first, as the notification holds the run's status. */
const notify: PullRequestActor<'notify'> = async (scope, { problem }, step) => {
  const { pullRequest } = scope.store;
  pullRequest.journal.commit(() => pullRequest.note({ problem }));
  for (const warning of await scope.notify()) step.record(() => tell(scope, 'noted', warning));
};

const wait: PullRequestActor<'wait'> = (scope, { waitMs, untilMs, outage, isFirst }, { signal }) => {
  const { store } = scope;
  const deadlineMs = Math.max(Date.now() + waitMs, untilMs);
  store.pullRequest.journal.commit(() => {
    if (isFirst) tell(scope, 'watching', `Watching ${openedIn(store).url}`);
    if (outage !== null) tell(scope, 'waiting', `Trying again in ${duration(deadlineMs - Date.now())}. ${outage}`);
  });
  return sleepUntil(deadlineMs, signal);
};

export const pullRequestActors: { [Name in keyof typeof pullRequestEffects]: PullRequestActor<Name> } = {
  findPullRequest: troubleAsOutcome(findPullRequest),
  push: troubleAsOutcome(push),
  openPullRequest: troubleAsOutcome(openPullRequest),
  reply: troubleAsOutcome(reply),
  readFeedback: troubleAsOutcome(readFeedback),
  takeIn: troubleAsOutcome(takeIn),
  work: troubleAsOutcome(work),
  describe: troubleAsOutcome(describe),
  addTasks,
  notify,
  wait,
};
