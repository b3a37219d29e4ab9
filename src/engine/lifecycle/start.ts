// All that `run` and `resume` stand for: a goal's draft, the run itself, and its pull request.
import { existsSync } from 'node:fs';
import { withDefaults } from '../../core/settings/settings.ts';
import { count } from '../../core/text/wording.ts';
import { chosenSettings } from '../project/config.ts';
import { isWatched, layoutFor, readRun } from '../project/project.ts';
import type { Status } from '../queries/status.ts';
import type { GoalRequest } from './goal.ts';
import { type ResumeRequest, type RunRequest, resumeRun, runPlan } from './run.ts';

/** The run that a request comes to, once any goal has its plan. */
export const runFor = async ({ goal, ...request }: GoalRequest): Promise<RunRequest> =>
  goal === undefined && request.issue === undefined
    ? request
    : (await import('./goal.ts')).withPlanDrafted({ ...request, goal });

/** A process that watches the pull request pushes what the run has committed. */
async function withPullRequest(request: ResumeRequest, status: Status): Promise<Status> {
  const layout = layoutFor(request);
  const isDue = readRun(
    layout,
    ({ run, pullRequest }) => run.get().overrides.pr || pullRequest.isUnderWay() || pullRequest.find()?.problem,
  );
  if (!isDue || status.state === 'interrupted' || request.signal?.aborted || isWatched(layout)) return status;
  return (await (await import('../pull-request/session.ts')).lookAfterPullRequest(request)).status;
}

/** Refuses unless the forge would take a pull request. Gives a warning if that would hold more than the run's commits. */
async function vetPullRequest(request: RunRequest): Promise<string[]> {
  const [layout, { env = process.env, signal = new AbortController().signal }] = [layoutFor(request), request];
  const settings = withDefaults(chosenSettings(layout, request.settings ?? {}, request));
  if (!settings.pr) return [];
  const { accessFor, assertFree, assertRights } = await import('../pull-request/access.ts');
  const access = await accessFor(layout, settings, env, signal);
  await assertRights(access);
  await assertFree(access, settings.branch);
  const own = Number(await access.git.text('git rev-list --count HEAD --not --remotes=origin 2> /dev/null || :'));
  return own > 0 ? [`The pull request will also hold ${count(own, 'commit')} of yours that you have not pushed.`] : [];
}

async function begin(request: RunRequest): Promise<Status> {
  return withPullRequest(request, await runPlan({ ...request, warnings: await vetPullRequest(request) }));
}

export const start = async (request: GoalRequest): Promise<Status> => begin(await runFor(request));

export async function goOn(request: Omit<ResumeRequest, 'goal'> & Pick<GoalRequest, 'onDraft'>): Promise<Status> {
  const drafted = existsSync(layoutFor(request).goalDraft) && (await (await import('./goal.ts')).resumeDraft(request));
  return drafted ? begin(drafted) : withPullRequest(request, await resumeRun(request));
}
