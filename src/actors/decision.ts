// A person's retry, skip, accept or rewind: whether it can be done, which files it changes, and its record.

import type { decisionEffects } from '../../machines/decision.ts';
import type { Decision } from '../../machines/shared/vocabulary.ts';
import { changeSetOf, type Edit, reversed } from '../core/patch/change-set.ts';
import { type FileChange, sizeOf } from '../core/patch/render.ts';
import { oneLine } from '../core/text/printable.ts';
import { count, list } from '../core/text/wording.ts';
import type { Store } from '../persistence/run/store.ts';
import { type Attempt, questionOf } from '../persistence/run/tables/attempts.ts';
import { type Checkout, userChangesIn } from '../workspace/checkout.ts';
import { statusOf } from '../workspace/git/status.ts';
import { rebased } from './attempt/rebase.ts';
import { type Actor, type CommandScope, inAttempt } from './shared/scope.ts';

/** The attempts whose work a rewind takes back, newest first. */
const rewoundBy = (store: Store, task: number): Attempt[] => store.attempts.keptFrom(task);

/** The attempt whose work an accept with changes commits. */
const acceptedBy = (store: Store, task: number): Attempt | undefined =>
  store.attempts.of(task).findLast(({ outcome, purpose }) => outcome === 'failed' && purpose === 'task');

function changesOf(store: Store, { task, kind }: Decision): FileChange[] {
  const changeSet = (attempt: Attempt): FileChange[] => changeSetOf(store.edits.of(attempt));
  if (kind === 'rewind') return rewoundBy(store, task).flatMap(changeSet).map(reversed);
  const last = acceptedBy(store, task);
  return last ? changeSet(last) : [];
}

/** The edits that a rewind, or an accept with changes, would make; or why they would clash with the user's own work. */
export async function editsFor(
  checkout: Checkout & Pick<CommandScope, 'tester'>,
  decision: Decision,
): Promise<{ edits: Edit[] } | { clash: string }> {
  const { store, git } = checkout;
  const { files, conflicts } = await rebased(checkout, changesOf(store, decision));
  if (conflicts.length > 0) return { clash: `${conflicts[0]} has been changed since, in the same place.` };
  const paths = files.map(({ path }) => path);
  const dirty = git && paths.length > 0 ? [...userChangesIn(checkout, await statusOf(git, paths))] : [];
  return dirty.length > 0
    ? { clash: `you have uncommitted changes in ${list(dirty)}. Commit or stash them first.` }
    : { edits: files };
}

/** Why a decision makes no sense for a task as it stands, if it does not. */
export function objectionTo(store: Store, { task, kind, withChanges, by }: Decision): string | undefined {
  const { status, number } = store.tasks.get(task);
  // An edit to a file or to the branch states how things are, and is obeyed as it stands.
  if (by === 'file' || by === 'git') return undefined;
  if (withChanges && status !== 'failed' && !(status === 'waiting' && acceptedBy(store, task)))
    return `only a task whose attempts have failed has changes to accept, and this one is ${status}.`;
  if ((status !== 'completed' && status !== 'provisional') || kind === 'rewind' || kind === 'accept') return undefined;
  return `it is ${status}. To take its work back and have it done again, use "agentic-flow rewind ${number}".`;
}

const evaluateDecision: Actor<typeof decisionEffects.evaluateDecision, CommandScope> = async (
  scope,
  decision,
  step,
) => {
  const { store } = scope;
  const objection = objectionTo(store, decision);
  if (objection) return { kind: 'refused', detail: objection };
  if (decision.kind !== 'rewind' && !decision.withChanges) return { kind: 'statusOnly' };
  const result = await editsFor(scope, decision);
  if ('clash' in result) return { kind: 'refused', detail: result.clash };
  if (result.edits.length === 0)
    return decision.withChanges
      ? { kind: 'refused', detail: 'its last attempt changed nothing.' }
      : { kind: 'statusOnly' };

  const key = store.attempts.nextKey(decision.task);
  const accepted = decision.withChanges && acceptedBy(store, decision.task);
  step.record(() => {
    if (accepted) store.regenerations.handOver(accepted, key);
    store.attempts.add(key, decision.kind === 'rewind' ? 'rewind' : 'accept');
    store.attempts.note(key, { testedHead: result.edits[0]?.head ?? null });
    for (const edit of result.edits) store.edits.add(key, edit);
  });
  return { kind: 'changesFiles', attempt: key.attempt };
};

/** Gives a task all of its attempts again, and a new hearing before the judge. */
export function startAfresh(store: Store, task: number, { hint, by }: Partial<Pick<Decision, 'hint' | 'by'>>): void {
  store.tasks.grantAttempts(task, hint);
  store.rulings.forgetPrecedents(task);
  const question = questionOf(store.attempts.of(task).at(-1));
  if (hint && by !== 'agent') store.hints.add(task, { text: hint, question });
}

/** Each sets the statuses, and says what it has done to the task. */
const HANDLERS: Record<Decision['kind'], (store: Store, decision: Decision) => string> = {
  retry(store, { task, hint, by }) {
    const { tasks, attempts, baselines } = store;
    startAfresh(store, task, { hint, by });
    tasks.setStatus(task, 'pending');
    if (by === 'git') {
      for (const attempt of attempts.of(task).filter(({ outcome }) => outcome === 'passed'))
        attempts.note(attempt, { outcome: 'rewound', cause: 'dropped from the branch' });
      baselines.forgive(task);
      return 'is to be done again, as its commit and its change are no longer on the branch';
    }
    return `gets fresh attempts${hint ? ', with your hint' : ''}`;
  },
  skip({ tasks }, { task }) {
    tasks.setStatus(task, 'skipped');
    return 'is skipped';
  },
  accept({ tasks, baselines }, { task, withChanges }) {
    if (tasks.get(task).status === 'completed') return 'is completed already';
    baselines.forgive(task);
    const note = `accepted by a person${withChanges ? ", with its last attempt's changes" : ''}`;
    tasks.setStatus(task, 'completed', { note });
    return `is ${note}`;
  },
  rewind(store, { task, hint, by }) {
    const { tasks, attempts } = store;
    for (const attempt of rewoundBy(store, task)) attempts.note(attempt, { outcome: 'rewound', cause: 'rewound' });
    const later = tasks.workedOnAfter(task);
    for (const key of [task, ...later]) {
      store.baselines.forgive(key);
      startAfresh(store, key, key === task ? { hint, by } : {});
      tasks.setStatus(key, 'pending');
    }
    return `is taken back${later.length > 0 ? `, with ${count(later.length, 'later task')}` : ''}`;
  },
};

const recordDecision: Actor<typeof decisionEffects.recordDecision, Pick<CommandScope, 'store' | 'workspaces'>> = (
  { store, workspaces },
  { decision, attempt },
  step,
) => {
  if (attempt !== null) workspaces.release({ task: decision.task, attempt }, true);
  const { number, title } = store.tasks.get(decision.task);
  step.record(() => {
    const key = attempt === null ? undefined : { task: decision.task, attempt };
    const commit = key ? store.attempts.get(key).commitId : null;
    const result = HANDLERS[decision.kind](store, decision);
    if (key) {
      const summary = decision.kind === 'rewind' ? 'Rewound by a person' : 'Accepted by a person';
      const size = sizeOf(changeSetOf(store.edits.of(key)));
      store.attempts.note(key, { outcome: 'passed', summary, size, endedAtMs: Date.now() });
      store.journal.log({ type: 'attempt.ended', ...inAttempt(store, key), outcome: 'passed', summary, commit });
    }
    const message = `Task ${number} (${oneLine(title, 60)}) ${result}${commit ? `, in commit ${commit.slice(0, 7)}` : ''}.`;
    store.journal.log({
      type: 'decision',
      id: decision.id,
      kind: decision.kind,
      task: number,
      isRefused: false,
      message,
    });
  });
};

export const refusalOf = (store: Store, { kind, task }: Decision, why: string): string =>
  `Cannot ${kind} task ${store.tasks.get(task).number}: ${why}`;

const refuseDecision: Actor<typeof decisionEffects.refuseDecision> = ({ store }, { decision, attempt, why }, step) => {
  const { id, kind, task } = decision;
  const message = refusalOf(store, decision, why);
  step.record(() => {
    if (attempt !== null)
      store.attempts.note(
        { task, attempt },
        { outcome: 'abandoned', summary: message, commitId: null, endedAtMs: Date.now() },
      );
    store.journal.log({ type: 'decision', id, kind, task: store.tasks.get(task).number, isRefused: true, message });
  });
};

export const decisionActors = { evaluateDecision, recordDecision, refuseDecision };
