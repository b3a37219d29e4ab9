// A run of a goal or an issue begins as a draft, which is stored until the run has begun.
import { randomBytes } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { AgenticFlowError } from '../../core/errors.ts';
import { type Environment, Secrets } from '../../core/rules/secrets.ts';
import { type Overrides, override, parseOverrides, withDefaults } from '../../core/settings/settings.ts';
import { DRAFTS, type Layout } from '../../persistence/layout.ts';
import { progressOf } from '../../persistence/run/progress.ts';
import type { Goal } from '../../persistence/run/tables/run.ts';
import { type Draft, DraftStore } from '../../persistence/stores/draft-store.ts';
import { chosenSettings } from '../project/config.ts';
import { hasRun, layoutFor, readRun } from '../project/project.ts';
import { type DraftRequest, draftIn } from '../sessions/draft.ts';
import { asGoal } from '../sessions/draft-order.ts';
import { newRunId } from './begin.ts';
import { assertReplaceable, type RunRequest, unfinished } from './run.ts';
import { buildServices } from './services.ts';
import { newBranchFor } from './worktree.ts';

export type GoalRequest = Omit<RunRequest, 'goal'> & {
  goal?: string;
  issue?: number;
  anyAuthor?: boolean;
  onDraft?: Pick<DraftRequest, 'onStart' | 'onEvent'> & { onEnd: (usage: Draft['usage']) => void };
};

type Order = Required<Pick<Draft, 'target' | 'overrides' | 'run'>>;

/** Changes with each step of the project's run. A draft is out of date once that has moved on. */
function stampOf(layout: Layout): string {
  try {
    return hasRun(layout) ? readRun(layout, ({ run, journal }) => `${run.get().id}/${journal.latest().seq}`) : '';
  } catch (error) {
    // Whoever takes the run over rebuilds it.
    if (error instanceof AgenticFlowError && error.code === 'STATE_DAMAGED') return 'damaged';
    throw error;
  }
}

function discardDraft({ goalDraft }: Layout): void {
  for (const suffix of ['', '-wal', '-shm']) rmSync(goalDraft + suffix, { force: true });
}

/** The draft whose run has not begun, if there is one. */
function pendingDraft(layout: Layout): Order | undefined {
  if (!existsSync(layout.goalDraft)) return undefined;
  const store = new DraftStore(layout.goalDraft);
  const draft = store.find();
  store.db.close();
  if (draft?.run?.after === stampOf(layout))
    return { target: draft.target, overrides: draft.overrides, run: draft.run };
  discardDraft(layout);
  return undefined;
}

async function draft(request: GoalRequest, order: Order, isResumed: boolean): Promise<RunRequest> {
  const [layout, { goal, restart }, { onDraft, approve }] = [layoutFor(request), order.run, request];
  const { state, message, usage } = await draftIn(
    { ...layout, draft: layout.goalDraft },
    { ...request, goal: undefined, onStart: onDraft?.onStart, onEvent: onDraft?.onEvent },
    () => ({ ...order, goal: goal.text, revises: null, replaces: null, isResumed }),
  );
  if (state === 'failed') discardDraft(layout);
  if (state !== 'written') {
    const next = state === 'failed' ? '' : ' "agentic-flow resume" goes on with the draft.';
    throw new AgenticFlowError('NOT_STARTED', `${message ?? 'The draft was interrupted.'} No task was started.${next}`);
  }
  onDraft?.onEnd(usage);
  const approveOnce: RunRequest['approve'] = async (proposal) => {
    const answer = (await approve?.(proposal)) ?? true;
    if (answer === false) discardDraft(layout);
    return answer;
  };
  return { ...request, plan: order.target, goal, restart, settings: order.overrides, approve: approveOnce };
}

function goOnWith(pending: Order, request: GoalRequest): Promise<RunRequest> {
  const overrides = override(pending.overrides, parseOverrides(request.settings ?? {}, 'Settings'));
  return draft(request, { ...pending, overrides }, true);
}

/** Goes on with the draft of a `run --goal` that was cut off, and gives the run that is then to begin. */
export async function resumeDraft(request: GoalRequest): Promise<RunRequest | undefined> {
  const pending = pendingDraft(layoutFor(request));
  return pending && goOnWith(pending, request);
}

/** Checks all that the run will need, so that no draft is paid for in vain. */
async function vetted(layout: Layout, request: GoalRequest, flags: Overrides, env: Environment): Promise<Goal> {
  const { issue, anyAuthor, signal = new AbortController().signal } = request;
  const overrides = chosenSettings(layout, flags, request);
  const services = await buildServices(layout, {
    overrides: { ...overrides, worktree: false },
    env,
    source: DRAFTS,
  });
  const goal = { text: request.goal ?? '', issue: null, isPersons: true };
  const assertBranch = () =>
    newBranchFor({ ...overrides, worktree: overrides.pr || overrides.worktree }, services, newRunId());
  if (!overrides.pr) return assertBranch().then(() => ({ ...goal, text: services.secrets.mask(asGoal(goal.text)) }));
  const [{ accessFor, assertFree, assertRights }, { goalOf }] = await Promise.all([
    import('../pull-request/access.ts'),
    import('../pull-request/issue.ts'),
  ]);
  const access = await accessFor(layout, withDefaults(overrides), env, signal);
  await assertRights(access);
  const found = issue === undefined ? goal : await goalOf(access, { issue, anyAuthor, branch: overrides.branch ?? '' });
  await assertBranch();
  await assertFree(access, overrides.branch);
  return { ...found, text: access.secrets.mask(asGoal(found.text)) };
}

/** Drafts the plan for a goal or an issue, unless that has its draft or its run already. Gives the run to begin or resume. */
export async function withPlanDrafted(request: GoalRequest): Promise<RunRequest> {
  const [layout, { issue, restart = false, env = process.env }] = [layoutFor(request), request];
  const isSame = (goal: Goal | undefined): boolean =>
    issue === undefined ? goal?.text === new Secrets(env).mask(request.goal?.trim() ?? '') : goal?.issue === issue;
  const pending = pendingDraft(layout);
  if (pending && isSame(pending.run.goal)) return goOnWith(pending, request);
  if (hasRun(layout) && !restart) {
    const [run, { rest }] = readRun(layout, (store) => [store.run.get(), progressOf(store.journal)] as const);
    if (isSame(run.goal)) return { ...request, goal: undefined, plan: run.source };
    if (rest !== 'completed') throw unfinished(run.source, 'the new goal');
  }
  assertReplaceable(layout);
  const flags = parseOverrides(request.settings ?? {}, 'Settings');
  // The branch is the same in every clone, so that a second run for an issue finds the pull request of the first.
  const overrides = issue === undefined ? flags : { branch: `agentic/issue-${issue}`, ...flags, pr: true };
  const goal = await vetted(layout, request, overrides, env);
  const target = `${DRAFTS}/${issue === undefined ? 'goal' : `issue-${issue}`}-${randomBytes(3).toString('hex')}.md`;
  return draft(request, { target, overrides, run: { goal, restart, after: stampOf(layout) } }, false);
}
