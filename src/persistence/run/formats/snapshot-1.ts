// The snapshots of format 1, as those of format 2. A machine that was at work is put into `paused`, from where RESUME
// leads to the same step. Only what must not be interrupted, such as a landing, is given the same effect again.
import type { StateValue } from 'xstate';
import type { Decision, Failure, Reason } from '../../../../machines/shared/vocabulary.ts';

type Old<Context> = {
  status: string;
  value: StateValue;
  context: Context;
  children: Record<string, { snapshot: Old<never> & { input?: object } } | undefined>;
};

type Key = { task: number; attempt: number };
type OldOutage = { tries?: number; lostMs?: number; deadlineMs: number; message: string } | null;
type OldSubAgent = Key & { conversation: number; turn: number; call: number; outage: OldOutage; policy?: unknown };
type OldAgent = Key & { waits: number; lostMs: number; outage: OldOutage };
type OldDecision = { decision: Decision; attempt: number | null; why: string };
type OldTask = Key &
  Record<'isApart' | 'isDelegated' | 'isReviewed' | 'hasChanges' | 'haveHooksPassed' | 'isWithdrawn', boolean> &
  Record<'spent' | 'conflicts' | 'rejections' | 'idleAttempts' | 'branchMoves', number> & {
    kind: string;
    pendingConfirmation: string;
    failure: Failure | null;
  };
type OldRun = Record<'running' | 'queue' | 'stalled', number[]> &
  Record<'isWindingDown' | 'isTickDue' | 'isGreen', boolean> & {
    steered: number | null;
    decisions: Decision[];
    followUps: unknown[];
    reason: Reason | null;
  };

type Children = Record<string, object>;

const TAGS: Record<string, string[]> = {
  paused: ['waitsForPerson'],
  movingBranch: ['holdsGitLocks'],
};

const RENAMED = new Map(
  Object.entries({
    setback: 'failure',
    haveHooksRun: 'haveHooksPassed',
    proviso: 'pendingConfirmation',
    disturbed: 'modifiedExternally',
    serving: 'completingCommitTask',
    serveTask: 'completeCommitTask',
    weighing: 'evaluating',
    weighDecision: 'evaluateDecision',
  }),
);

/** For `JSON.parse`: gives fields, states, effects and kinds of failure the names that they have in format 2. */
export function withNewNames(key: string, value: unknown): unknown {
  if (typeof value === 'string') return (['value', 'src', 'kind'].includes(key) && RENAMED.get(value)) || value;
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, inner]) => [RENAMED.get(name) ?? name, inner]));
}

const machine = (value: StateValue, context: object, children: Children = {}, tags = TAGS[String(value)] ?? []) => ({
  status: 'active',
  value,
  historyValue: {},
  tags,
  context,
  children,
});
const child = (id: string, snapshot: object, src = id): Children => ({ [id]: { snapshot, src, syncSnapshot: false } });
const effect = (id: string, input: object): Children => child(id, { status: 'active', input });
const keyOf = ({ task, attempt }: Key): Key => ({ task, attempt });

function childOf<Context>({ children }: Old<unknown>, id: string): Old<Context> {
  const found = children[id]?.snapshot;
  if (!found) throw new Error(`A snapshot of format 1 lacks its child ${id}`);
  return found;
}

const WAITING = ['announcingWait', 'waitingOutOutage', 'waitingOutLimit'];
const waitOf = ({ value, context: { outage } }: Old<{ outage: OldOutage }>): object | null =>
  outage && WAITING.includes(String(value)) ? { deadlineMs: outage.deadlineMs, message: outage.message } : null;

function subAgent(old: Old<OldSubAgent>, retryModelIndex: number): object {
  const { policy: _, outage, conversation, call, ...context } = old.context;
  return machine('paused', {
    ...context,
    retryModelIndex,
    corrections: 0,
    incomplete: 0,
    wasRejected: false,
    lastNewTurn: context.turn,
    conversation: conversation + Number(old.value === 'pausedForRoom'),
    isBriefed: old.value !== 'briefing' && old.value !== 'pausedForRoom',
    // Its patch is stored, and is written by whichever step comes next.
    call: call + Number(old.value === 'writingPatch'),
    outage: { tries: outage?.tries ?? 0, lostMs: outage?.lostMs ?? 0, wait: waitOf(old) },
  });
}

function agent(old: Old<OldAgent>): object {
  const { waits: tries, lostMs } = old.context;
  return machine('paused', { ...keyOf(old.context), outage: { tries, lostMs, wait: waitOf(old) }, failure: null });
}

function land(
  key: Key,
  isGated: boolean,
  state: 'runningHooks' | 'preparingCommit' | 'movingBranch' | 'updatingCheckout' | 'paused',
): Children {
  const context = {
    ...key,
    isGated,
    haveHooksPassed: state !== 'runningHooks',
    retryModelIndex: 0,
    hookRounds: 0,
    haveHooksWritten: false,
    result: { kind: 'landed' },
  };
  const effects = {
    runningHooks: 'runHooks',
    preparingCommit: 'prepareCommit',
    movingBranch: 'moveBranch',
    updatingCheckout: 'updateCheckout',
  };
  return child('land', machine(state, context, state === 'paused' ? {} : effect(effects[state], key)));
}

/** The state of the attempt, and its children, for that of the old task. Gives nothing if no attempt is open. */
function attemptFor(
  old: Old<OldTask>,
  retryModelIndex: number,
): [state: string, children?: Children, next?: string] | undefined {
  const { context, value } = old;
  const key = keyOf(context);
  switch (typeof value === 'string' ? value : value.attempting) {
    case 'inheriting':
      return ['paused', {}, 'inherit'];
    case 'writingInherited':
      return ['paused', {}, 'propose'];
    case 'proposing':
      return ['proposing', child('proposer', subAgent(childOf(old, 'proposer'), retryModelIndex)), 'propose'];
    case 'delegating':
      return ['delegating', child('agent', agent(childOf(old, 'agent'))), 'propose'];
    case 'reviewing':
      return ['reviewing', child('reviewer', subAgent(childOf(old, 'reviewer'), 0))];
    case 'weighingReview':
      return ['evaluatingReview', effect('evaluateReview', { ...key, failure: context.failure })];
    case 'landing':
      return ['landing', land(key, true, 'movingBranch')];
    case 'pausedBeforeLanding':
      return ['landing', land(key, true, 'paused')];
    case 'rollingBack':
    case 'undoingSetup':
    case 'testingAlone':
      return ['discarding', effect('discardChanges', key)];
    default:
      // Between the proposal and a stored commit, it is queued with its stored edits, and the gate runs again.
      return typeof value === 'string' ? undefined : ['paused'];
  }
}

function task(old: Old<OldTask>, queue: readonly number[], attempts: number): object {
  const {
    task: key,
    kind,
    attempt,
    spent,
    conflicts,
    idleAttempts,
    rejections,
    isWithdrawn,
    pendingConfirmation,
    failure,
  } = old.context;
  const { isApart, isDelegated, hasChanges, isReviewed, haveHooksPassed, branchMoves } = old.context;
  const open = attemptFor(old, attempts - 1);
  const failedAttempts = attempts - Number(open !== undefined);
  const counts = { spent, failedAttempts, conflicts, idleAttempts, rejections };
  const context = {
    task: key,
    kind,
    isAlone: !isApart,
    attempt,
    ...counts,
    isWithdrawn,
    isConfirmed: false,
    pendingConfirmation,
    failure,
  };
  if (open) {
    const [state, children, next = 'rebase'] = open;
    const ahead = queue.includes(key) ? queue.slice(0, queue.indexOf(key)) : null;
    const inner = {
      ...{ task: key, attempt, retryModelIndex: failedAttempts, isDelegated, isAlone: !isApart, next, ahead },
      mayPassUnchanged: kind === 'verify' || kind === 'repair',
      ...{ hasChanges, isReviewed, haveHooksPassed, rebases: branchMoves, isWithdrawn, pendingConfirmation },
      ...{ isUnproven: false, wasAskedForProof: false, continuation: null },
      failure: state === 'discarding' ? failure : null,
    };
    // Format 1 counted these before the attempt had ended, and format 2 counts them when it has.
    const isCounted = (cause: Failure['kind']): number => Number(state === 'discarding' && failure?.kind === cause);
    const counted = { conflicts: conflicts - isCounted('conflict'), rejections: rejections - isCounted('findings') };
    return machine('attempting', { ...context, ...counted }, child('attempt', machine(state, inner, children)));
  }
  if (old.value === 'opening' || old.value === 'pausedForUserChanges') return machine('paused', context);
  if (old.value !== 'closing') return machine(old.value, context, old.children as Children);
  const { input } = childOf(old, 'closeAttempt') as { input?: object };
  const hasFailed = !['modifiedExternally', 'withdrawn', 'reassigned', 'asked'].includes(failure?.kind ?? '');
  return machine(
    'closing',
    { ...context, failedAttempts: attempts - Number(!hasFailed) },
    effect('closeAttempt', { ...input, hasFailed }),
  );
}

function decision(old: Old<OldDecision & { policy: { shouldCommit: boolean } }>): object {
  const { policy, ...context } = old.context;
  const key = { task: context.decision.task, attempt: context.attempt ?? 0 };
  const states = {
    writing: policy.shouldCommit ? 'runningHooks' : 'updatingCheckout',
    runningHooks: 'runningHooks',
    preparingCommit: 'preparingCommit',
    landing: 'movingBranch',
    pausedBeforeLanding: 'paused',
  } as const;
  const landing = Object.entries(states).find(([state]) => state === old.value)?.[1];
  if (landing) return machine('landing', context, land(key, false, landing));
  if (old.value === 'rollingBack') return machine('discarding', context, effect('discardChanges', key));
  return machine(old.value, context, old.children as Children);
}

/** `attemptsOf` gives how many attempts a task has had, an open one included. */
export function runSnapshot(old: Old<OldRun>, attemptsOf: (task: number) => number): object {
  const { running, queue, stalled, steered, decisions, followUps, isTickDue, isWindingDown, reason } = old.context;
  const deciding = typeof old.value === 'object' && old.value.deciding;
  const rest = deciding === 'stuck' ? 'paused' : ['paused', 'halted', 'completed'].find((state) => state === old.value);
  const value = {
    control: rest ?? (isWindingDown ? 'windingDown' : 'running'),
    scheduler: deciding ? 'deciding' : 'idle',
    baseline: 'stale',
    steering: steered === null ? 'silent' : 'asking',
  };
  const context = {
    ...{ running, queue, decisions, followUps, isTickDue, isConfirmed: false, reason },
    stalled: deciding === 'stuck' ? [...stalled, 0] : stalled,
    steered: steered === null ? null : { task: steered, hasFailed: false },
  };
  const children = Object.assign(
    child('workers', machine('available', { trouble: '' })),
    ...running.map((key) => child(`task.${key}`, task(childOf(old, `task.${key}`), queue, attemptsOf(key)), 'task')),
    deciding && child('decision', decision(childOf(old, 'decision'))),
    steered !== null && child('stages', childOf(old, 'stages')),
  );
  return machine(value, context, children, rest ? ['resting', rest] : []);
}

export function draftSnapshot(old: Old<{ policy?: unknown }>): object {
  const { policy: _, ...context } = old.context;
  const children = old.children.proposer ? child('proposer', subAgent(childOf(old, 'proposer'), 0)) : old.children;
  return { ...old, context, children };
}
