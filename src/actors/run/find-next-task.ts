import type { runEffects, ScheduleView } from '../../../machines/run-context.ts';
import { hasAttemptsLeft, type Policy, type Reason } from '../../../machines/shared/vocabulary.ts';
import { shortenDiff } from '../../core/patch/shorten.ts';
import { type Availability, mayJoin } from '../../core/plan/schedule.ts';
import { oneLine } from '../../core/text/printable.ts';
import { count } from '../../core/text/wording.ts';
import { isSettled } from '../../persistence/run/progress.ts';
import type { Store } from '../../persistence/run/store.ts';
import type { Task, TaskSummary } from '../../persistence/run/tables/tasks.ts';
import { oldQuestions } from '../judge.ts';
import { dueReview } from '../review.ts';
import { commandsWithBaseline, headCommitOf, isWorkspaceUntried } from '../shared/baseline.ts';
import { budgetReached } from '../shared/budget.ts';
import { offBranch } from '../shared/ownership.ts';
import type { Actor, Budget, CommandScope, Delegation, Scheduling, StoreScope } from '../shared/scope.ts';

const LISTED_TASKS = 20;
const SHOWN_DIFF_CHARS = 3000;

function waitingFor(store: Store, tasks: readonly TaskSummary[], blocked: number): Reason {
  const listed = tasks.slice(0, LISTED_TASKS);
  const linesOf = ({ key, number, title, note, status }: TaskSummary): string[] => {
    const diff = status === 'provisional' ? (store.attempts.of(key).at(-1)?.suspectDiff ?? '') : '';
    const shown = diff && shortenDiff(diff, Math.max(500, SHOWN_DIFF_CHARS / listed.length)).replace(/^/gm, '    ');
    return [`  Task ${number} (${oneLine(title, 80)}): ${note}`, ...(shown ? [shown] : [])];
  };
  const lacksOnlyProof = tasks.every(
    ({ key, evidence }) => evidence === 'unproven' && !store.attempts.of(key).at(-1)?.suspicion,
  );
  const lines = [
    `Waiting for you: ${count(tasks.length, 'task')}${blocked > 0 ? `, with ${count(blocked, 'task')} left to run after that` : ''}.`,
    ...listed.flatMap(linesOf),
    ...(tasks.length > LISTED_TASKS ? ['  "agentic-flow status" lists the others.'] : []),
  ];
  return {
    code: tasks.some(({ status }) => status === 'waiting')
      ? 'TASKS_WAITING'
      : lacksOnlyProof
        ? 'PROOF_MISSING'
        : 'TESTS_CHANGED',
    message: lines.join('\n'),
  };
}

const isStuck = (policy: Policy, { status, spent, reason }: Task): boolean =>
  status === 'failed' && !hasAttemptsLeft(policy, { spent, reason: reason ?? undefined });

/** The first task that nothing stands before, and the failed ones that have no attempt left. */
function lookUp(
  { store, source, policy }: StoreScope & Scheduling,
  running: readonly number[],
): { next?: Task; stuck: Task[] } {
  if (policy.jobs === 1 && !policy.keepsGoing) {
    const next = store.tasks.next();
    return next && isStuck(policy, next) ? { stuck: [next] } : { next, stuck: [] };
  }
  const rows = store.tasks.availabilities();
  const stuck = [...rows.values()]
    .flatMap(({ key, status, isChosen }) =>
      status === 'failed' && isChosen && !running.includes(key) ? store.tasks.get(key) : [],
    )
    .filter((task) => isStuck(policy, task));
  const availabilityOf = (number: number): Availability => {
    const { key = 0, status = 'skipped', isChosen } = rows.get(number) ?? {};
    if (running.includes(key)) return 'running';
    if (isSettled(status)) return 'settled';
    if (status === 'waiting' || !isChosen) return 'aside';
    return stuck.some((task) => task.key === key) ? 'failed' : 'open';
  };
  const others = running.map((key) => store.tasks.get(key).spec);
  const next = source
    .schedule()
    .ready(availabilityOf, policy.jobs)
    .find((spec) => mayJoin(spec, others));
  return { next: next && store.tasks.numbered(next.number), stuck };
}

function whatIsLeft(store: Store): Pick<ScheduleView, 'isFinished' | 'waiting'> {
  const [summaries, suspect, repair] = [store.tasks.summaries(), new Set(store.tasks.suspect()), store.tasks.repair()];
  const waiting = summaries.filter(({ key, status }) => status === 'waiting' || suspect.has(key));
  const left = summaries.filter(
    ({ key, status }) => !isSettled(status) && status !== 'waiting' && key !== repair?.key,
  ).length;
  const unchosen: Reason = {
    code: 'SELECTION_DONE',
    message: `The chosen tasks have run. The plan has ${count(left, 'task')} more.`,
  };
  return {
    isFinished: left === 0,
    waiting: waiting.length > 0 ? waitingFor(store, waiting, left) : left > 0 ? unchosen : null,
  };
}

const phaseOf = ({ spec }: Task): string | undefined => spec.groups[0]?.title;

/** Whether a task has landed on a quick gate, and nothing of its phase is left to run. */
function hasPhaseEnded({ attempts, tasks }: Store, next: Task | undefined): boolean {
  const phases = new Set(attempts.awaitingSuite().map(({ task }) => phaseOf(tasks.get(task))));
  if (!next) return phases.size > 0;
  phases.delete(phaseOf(next));
  if (phases.size === 0) return false;
  for (const task of tasks.all()) if (['pending', 'in progress'].includes(task.status)) phases.delete(phaseOf(task));
  return phases.size > 0;
}

/** Whether failures count as known by a ruling on a plan that has changed since. */
const hasStaleRuling = (scope: CommandScope): boolean =>
  scope.store.baselines.knownFailures().length > 0 &&
  oldQuestions(scope).some(({ old, ruling }) => old.verdict === 'known' && ruling?.kind !== 'granted');

const findNextTask: Actor<typeof runEffects.findNextTask, CommandScope & Budget & Delegation & Scheduling> = async (
  scope,
  { running },
) => {
  const { store, source, branchHistory } = scope;
  const [elsewhere, head] = [await offBranch(scope), await headCommitOf(scope)];
  const { next, stuck } = lookUp(scope, running);
  const left = next ? { isFinished: false, waiting: null } : whatIsLeft(store);
  const failed = stuck.find(({ reason }) => reason?.code === 'UNSAFE_OPERATION') ?? stuck[0];
  return {
    offBranch: elsewhere ?? null,
    dropped: elsewhere ? [] : await branchHistory.droppedTasks(scope),
    isPlanChanged: source.pendingRevision() !== undefined,
    next: next
      ? // A hint is for a sub-agent, so a task that has one gets one, whatever it was taken for.
        {
          task: next.key,
          taskKind: next.hint === null || next.spec.kind === 'merge' ? next.spec.kind : 'edit',
          spent: next.spent,
          failedAttempts: next.attempts,
        }
      : null,
    haltReason: failed ? (failed.reason ?? { code: 'ATTEMPTS_EXHAUSTED', message: 'No attempt is left.' }) : null,
    spentBudget: (next && budgetReached(scope)) ?? null,
    isBaselineCurrent:
      commandsWithBaseline(scope, head).every((command) => store.baselines.takenOn(command)?.head === head) &&
      !(next && (isWorkspaceUntried(scope) || hasStaleRuling(scope))),
    hasPhaseEnded: hasPhaseEnded(store, next),
    isReviewDue: left.isFinished && scope.policy.review !== 'off' && dueReview(scope) !== undefined,
    ...left,
  };
};

export const scheduleActors = { findNextTask };
