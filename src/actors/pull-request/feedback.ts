// All that calls for a task: comments, failed checks and conflicts.
import { headOf } from '../../core/text/excerpt.ts';
import { oneLine, printable } from '../../core/text/printable.ts';
import { fenced, list } from '../../core/text/wording.ts';
import type { Check } from '../../forge/forge.ts';
import { renderPrompt } from '../../llm/prompts.ts';
import type { Feedback } from '../../persistence/run/tables/pull-request.ts';
import { isContainedIn, mergeOf } from '../../workspace/git/merge.ts';
import { readComments } from './conversation.ts';
import { type PullRequestActor, type PullRequestScope, tell } from './scope.ts';
import { hasWork, isPlanDone, isStuck, skip, tasksByFeedback } from './tasks.ts';

const SHOWN_CHECKS = 10;
const LOGS_CHARS = 24_000;
const SUMMARY_CHARS = 1000;

const namesOf = (checks: readonly Check[]): string[] => [...new Set(checks.map(({ name }) => name))].sort();
const failedAmong = (checks: readonly Check[]): Check[] => checks.filter(({ state }) => state === 'failed');

/** The jobs of a matrix fail for one cause, so the checks that have failed on a commit make one task. */
async function checksFeedback({ store, secrets }: PullRequestScope, failed: readonly Check[]): Promise<Feedback[]> {
  const head = store.pullRequest.get().tips.branch;
  const taken = store.pullRequest
    .feedback()
    .flatMap((one) => (one.kind === 'checks' && one.head === head && one.stage !== 'read' ? one.names : []));
  const fresh = failed.filter(({ name }) => !taken.includes(name));
  if (fresh.length === 0) return [];
  const [names, shown] = [namesOf(fresh), fresh.slice(0, SHOWN_CHECKS)];
  const checks: string[] = [];
  for (const { name, summary, log } of shown) {
    const end = secrets.mask(printable(await log())).slice(-LOGS_CHARS / shown.length);
    const parts = [oneLine(name), headOf(secrets.mask(printable(summary)), SUMMARY_CHARS), end.trim()];
    checks.push(fenced(parts.filter(Boolean).join('\n\n').toWellFormed(), 'text'));
  }
  const text = renderPrompt('feedback-checks', {
    names: list(
      names.map((name) => oneLine(name, 40)),
      3,
    ),
    checks,
  });
  return [{ kind: 'checks', id: `checks-${head}-${taken.length}`, subject: 'checks', text, head, names }];
}

/** What others have pushed has to be merged before anything more can be. The base is merged only if it conflicts. */
async function mergeFeedback({ store, git }: PullRequestScope, signal: AbortSignal): Promise<Feedback[]> {
  const { isDiverged, tips, branch, base } = store.pullRequest.get();
  const conflicts = isDiverged ? [] : (await mergeOf(git, tips.branch, tips.base, signal)).conflicts;
  if (!isDiverged && conflicts.length === 0) return [];
  const [commit, name] = isDiverged ? [tips.branch, branch] : [tips.base, base];
  const text = renderPrompt('feedback-merge', {
    name,
    conflicts: list(
      conflicts.map((path) => `\`${path}\``),
      20,
    ),
  });
  return [{ kind: 'merge', id: `merge-${commit}`, subject: `merge ${name}`, text, commit }];
}

/** Whether nobody needs the task for this feedback any more. */
async function isMoot(
  { store, git }: PullRequestScope,
  feedback: Feedback,
  checks: readonly Check[],
): Promise<boolean> {
  const { isDiverged, tips } = store.pullRequest.get();
  if (feedback.kind === 'merge') return !isDiverged && isContainedIn(git, feedback.commit, tips.branch);
  const own = feedback.kind === 'checks' ? checks.filter(({ name }) => feedback.names.includes(name)) : [];
  return own.length > 0 && own.every(({ state }) => state === 'passed');
}

export const readFeedback: PullRequestActor<'readFeedback'> = async (scope, _, step) => {
  const { store, forge } = scope;
  const { tips, base, branch, isDiverged, failingOnBase: reported } = store.pullRequest.get();
  const comments = await readComments(scope);
  const checks = await forge.checks(tips.branch);
  const failed = failedAmong(checks);
  const onBase = failed.length > 0 ? namesOf(failedAmong(await forge.checks(tips.base))) : [];
  const failingOnBase = namesOf(failed).filter((name) => onBase.includes(name));

  const isReady = isPlanDone(store) && !hasWork(store);
  const own = isDiverged ? [] : failed.filter(({ name }) => !onBase.includes(name));
  const found = isReady ? [...(await mergeFeedback(scope, step.signal)), ...(await checksFeedback(scope, own))] : [];
  const [stored, tasks] = [store.pullRequest.feedback(), tasksByFeedback(store)];
  const due = [
    ...stored.filter(({ kind, stage }) => kind === 'comments' && stage === 'read'),
    ...comments.feedback,
    // A rebuilt store has lost its feedback, but not the tasks for it.
    ...found.filter(({ id }) => !tasks.has(id)),
  ];
  const moot: number[] = [];
  for (const feedback of isReady ? stored : []) {
    const task = tasks.get(feedback.id);
    if (task && isStuck(task) && (await isMoot(scope, feedback, checks))) moot.push(task.key);
  }

  step.record(() => {
    comments.store();
    store.pullRequest.addFeedback(due);
    store.pullRequest.note({ failingOnBase });
    for (const task of moot) skip(store, task);
    const news = failingOnBase.filter((name) => !reported.includes(name)).map((name) => oneLine(name, 60));
    if (news.length > 0) tell(scope, 'noted', `${list(news)} fails on ${base} too, and is left alone.`);
  });
  if (isReady && due.length > 0) return { kind: 'feedback', hasWork: false };
  const merge = isReady && isDiverged ? tasks.get(`merge-${tips.branch}`) : undefined;
  if (merge && !isStuck(merge))
    return {
      kind: 'blocked',
      message: `Nothing more can be pushed until you merge origin's ${branch} into yours, and push that.`,
    };
  return { kind: 'nothing', hasWork: moot.length > 0 };
};
