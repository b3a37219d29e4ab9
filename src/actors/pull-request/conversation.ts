// What writers have said, and our one reply to each thread.
import { answerIn } from '../../core/conversation/report.ts';
import { answeredBy, type Comment, markerFor, requestIn } from '../../core/pull-request/comments.ts';
import { headOf } from '../../core/text/excerpt.ts';
import { inlineText } from '../../core/text/markdown.ts';
import { oneLine } from '../../core/text/printable.ts';
import { renderPrompt } from '../../llm/prompts.ts';
import type { Feedback } from '../../persistence/run/tables/pull-request.ts';
import type { Task } from '../../persistence/run/tables/tasks.ts';
import { isContainedIn } from '../../workspace/git/merge.ts';
import { openedIn, type PullRequestActor, type PullRequestScope, tell } from './scope.ts';
import { tasksByFeedback } from './tasks.ts';

const REQUEST_CHARS = 10_000;
const EARLIER_REQUESTS = 10;
const REASON_CHARS = 1000;

async function writersAmong({ forge }: PullRequestScope, comments: readonly Comment[]): Promise<Set<string>> {
  const writers = new Set<string>();
  for (const author of new Set(comments.map(({ author }) => author)))
    if (author !== '' && (await forge.isWriter(author))) writers.add(author);
  return writers;
}

/** A stranger's copy of a marker answers nothing. An app's token is no writer, but it has opened the pull request. */
async function answeredAmong(scope: PullRequestScope, comments: readonly Comment[]): Promise<Set<string>> {
  const { author: own } = openedIn(scope.store);
  const marked = comments.filter((comment) => answeredBy(comment).length > 0);
  const others = marked.filter(({ author }) => author !== own);
  const trusted = new Set([own, ...(await writersAmong(scope, others))]);
  return new Set(marked.filter(({ author }) => trusted.has(author)).flatMap(answeredBy));
}

function feedbackOf({ store, git }: PullRequestScope, thread: readonly (Comment & { request: string })[]): Feedback[] {
  const last = thread.at(-1);
  if (!last) return [];
  const { id, place, kind } = last;
  const text = renderPrompt('feedback-comments', {
    title: oneLine(thread[0]?.request ?? '', 100),
    place: place && {
      path: oneLine(git.inProject(place.path), 500),
      lines: place.line && (place.firstLine ? `lines ${place.firstLine} to ${place.line}` : `line ${place.line}`),
      isRemoved: place.isRemoved,
      commit: place.commit.slice(0, 12),
    },
    isReview: kind === 'review',
    earlier: store.pullRequest.requestsIn(last.thread).slice(-EARLIER_REQUESTS),
    requests: thread.map(({ request }) => request),
  });
  const answers = thread.map((comment) => comment.id);
  return [{ kind: 'comments', id, subject: last.thread, text, last: { ...last, text: '' }, answers }];
}

/** Each comment is read once. `store` notes that, so that no later edit and no later right to write changes what was heard. */
export async function readComments(scope: PullRequestScope): Promise<{ feedback: Feedback[]; store: () => void }> {
  const { store, forge, secrets } = scope;
  const { number } = openedIn(store);
  const comments = await forge.comments(number);
  const unread = comments.filter((comment) => !store.pullRequest.hasRead(comment));
  const asking = unread.filter((comment) => requestIn(comment) !== '');
  const writers = await writersAmong(scope, asking);
  const ofWriters = asking.filter(({ author }) => writers.has(author));
  const answered = ofWriters.length > 0 ? await answeredAmong(scope, comments) : new Set();
  const resolved = ofWriters.some(({ kind }) => kind === 'inline') ? await forge.resolvedAmong(number, ofWriters) : [];
  const heard = ofWriters
    .filter(({ id }) => !answered.has(id) && !resolved.some((one) => one.id === id))
    .map((comment) => ({
      ...comment,
      request: headOf(secrets.mask(requestIn(comment)), REQUEST_CHARS).toWellFormed(),
    }));
  const threads = [...new Set(heard.map(({ thread }) => thread))];
  return {
    feedback: threads.flatMap((thread) =>
      feedbackOf(
        scope,
        heard.filter((comment) => comment.thread === thread),
      ),
    ),
    store() {
      for (const comment of unread)
        store.pullRequest.noteRead(comment, heard.find(({ id }) => id === comment.id)?.request ?? '');
      for (const author of new Set(asking.flatMap(({ author }) => (writers.has(author) ? [] : author))))
        tell(scope, 'noted', `${oneLine(author, 60)} may not write to the repository, and is not heard.`);
    },
  };
}

/** What came of a task, once that is certain and on origin. */
async function outcomeOf({ store, git }: PullRequestScope, task: Task): Promise<string | undefined> {
  const { key, status, note, reason } = task;
  if (status === 'pending' || status === 'in progress') return undefined;
  const commit = store.attempts.committed().findLast((attempt) => attempt.task === key)?.commitId;
  if (commit && !(await isContainedIn(git, commit, store.pullRequest.get().pushed))) return undefined;
  if (commit)
    return `Changed in ${commit}${status === 'provisional' ? `, provisionally: ${inlineText(note ?? '', REASON_CHARS)}` : ''}.`;
  const last = store.attempts.of(key).at(-1);
  const why = reason?.message ?? (last?.outcome === 'passed' ? answerIn(last.report) : '');
  return `Nothing was changed: ${inlineText(why || note || `the task was ${status}.`, REASON_CHARS)}`;
}

export const reply: PullRequestActor<'reply'> = async (scope) => {
  const { store, forge, secrets } = scope;
  const [{ number }, tasks] = [openedIn(store), tasksByFeedback(store)];
  let comments: Comment[] | undefined;
  let answered: Set<string> | undefined;
  for (const feedback of store.pullRequest.feedback()) {
    const task = tasks.get(feedback.id);
    if (feedback.kind !== 'comments' || feedback.stage !== 'added' || !task) continue;
    const outcome = await outcomeOf(scope, task);
    if (outcome === undefined) continue;
    const { id, last, answers } = feedback;
    comments ??= await forge.comments(number);
    answered ??= await answeredAmong(scope, comments);
    const isDeleted = last.kind === 'inline' && !comments.some(({ thread }) => thread === last.thread);
    const parts = [last.kind === 'inline' ? '' : `In reply to ${last.url}`, secrets.mask(outcome), markerFor(answers)];
    if (!answered.has(id) && !isDeleted) await forge.reply(number, last, parts.filter(Boolean).join('\n\n'));
    store.pullRequest.journal.commit(() => {
      store.pullRequest.advance(feedback, 'answered');
      if (!isDeleted) tell(scope, 'replied', `Replied to ${oneLine(last.author, 60)} for task ${task.number}.`);
    });
  }
  return { kind: 'done' };
};
