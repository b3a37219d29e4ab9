// A person's retry, skip, accept or rewind: whether it can be done, which files it changes, and its record.

import type { decisionEffects } from '../../machines/decision.ts';
import type { Decision } from '../../machines/shared/vocabulary.ts';
import { changeSetOf, type FileChange, type FileHistory, reversed } from '../core/patch/change-set.ts';
import { sizeOf } from '../core/patch/render.ts';
import { oneLine } from '../core/text/printable.ts';
import { list } from '../core/text/wording.ts';
import type { Store } from '../persistence/run/store.ts';
import { type Attempt, questionOf } from '../persistence/run/tables/attempts.ts';
import { type Checkout, userChangesIn } from '../workspace/checkout.ts';
import { statusOf } from '../workspace/git/status.ts';
import { rebased } from './attempt/rebase.ts';
import { whileNotLent } from './commands/in-checkout.ts';
import { ACCEPTED, acceptedBy, namesOf, rewoundBy } from './shared/decisions.ts';
import { type Actor, type CommandScope, inAttempt } from './shared/scope.ts';

function changesOf(store: Store, decision: Decision): FileChange[] {
  const changeSet = (attempt: Attempt): FileChange[] => changeSetOf(store.edits.of(attempt));
  if (decision.kind === 'rewind') return rewoundBy(store, decision).flatMap(changeSet).map(reversed);
  const accepted = acceptedBy(store, decision);
  return accepted ? changeSet(accepted) : [];
}

/** The edits that a rewind, or an accept with changes, would make; or why they would clash with the user's own work. */
export async function editsFor(
  checkout: Checkout & Pick<CommandScope, 'tester'>,
  decision: Decision,
): Promise<{ edits: FileHistory[] } | { clash: string }> {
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
export function objectionTo(store: Store, decision: Decision): string | undefined {
  const { task, kind, withChanges, attempt, isAlone, by } = decision;
  const { status, number } = store.tasks.get(task);
  // An edit to a file or to the branch states how things are, and is obeyed as it stands.
  if (by === 'file' || by === 'git') return undefined;
  if (withChanges && rewoundBy(store, { task, isAlone: true }).length > 0)
    return `its work has landed already. To commit another attempt's, first use "agentic-flow rewind ${number} --alone".`;
  if (withChanges && !acceptedBy(store, decision))
    return attempt === undefined
      ? 'none of its attempts has left a change.'
      : `it has no attempt ${attempt} that has left a change.`;
  const isDone = status === 'completed' || status === 'provisional';
  if (isAlone && !isDone && rewoundBy(store, decision).length === 0) return 'it has no work to take back.';
  if (!isDone || kind === 'rewind' || kind === 'accept') return undefined;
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
  // It has an attempt already if the branch has moved under it.
  const begun = store.attempts.open().find(({ task, purpose }) => task === decision.task && purpose !== 'task');
  const key = begun ?? store.attempts.nextKey(decision.task);
  scope.workspaces.release(key);
  const result = await whileNotLent(scope, () => editsFor(scope, decision));
  if ('clash' in result) return { kind: 'refused', detail: result.clash };
  if (result.edits.length === 0 && (begun || decision.withChanges))
    return { kind: 'refused', detail: 'the files are like that already.' };
  if (result.edits.length === 0) return { kind: 'statusOnly' };

  const accepted = decision.withChanges ? acceptedBy(store, decision) : undefined;
  step.record(() => {
    if (accepted && !begun) store.regenerations.handOver(accepted, key);
    if (!begun) store.attempts.add(key, decision.kind === 'rewind' ? 'rewind' : 'accept');
    store.attempts.note(key, {
      testedHead: result.edits[0]?.head ?? null,
      accepts: accepted?.attempt ?? null,
      isAlone: decision.isAlone ? 1 : 0,
    });
    store.edits.supersede(key, result.edits);
  });
  return { kind: 'changesFiles', attempt: key.attempt };
};

/** Gives a task all of its attempts again, and a new hearing before the judge. */
export function startAfresh(store: Store, task: number, { hint, by }: Partial<Pick<Decision, 'hint' | 'by'>>): void {
  const [earlier, last] = [
    store.tasks.get(task).hint,
    store.attempts.of(task).findLast(({ purpose }) => purpose === 'task'),
  ];
  // A hint that no attempt has seen is corrected by the next, and the judge is not to go by it either.
  if (hint !== undefined && earlier !== null && earlier !== last?.hint) store.hints.withdraw(task, earlier);
  if (hint === '') store.hints.withdraw(task);
  store.tasks.grantAttempts(task, hint);
  store.rulings.forgetPrecedents(task);
  const question = questionOf(last);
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
    return `gets fresh attempts${hint ? ', with your hint' : hint === '' ? ', with no hint' : ''}`;
  },
  skip({ tasks }, { task }) {
    tasks.setStatus(task, 'skipped');
    return 'is skipped';
  },
  accept(store, decision) {
    const [{ tasks, baselines }, { task, withChanges }] = [store, decision];
    const [{ status, number }, accepted] = [tasks.get(task), acceptedBy(store, decision)];
    if (status === 'completed' && !withChanges) return 'is completed already';
    baselines.forgive(task);
    const note = `${ACCEPTED}${withChanges ? `, with the change of its attempt ${accepted?.number}` : ''}`;
    tasks.setStatus(task, 'completed', { note });
    return accepted && !withChanges && status !== 'provisional'
      ? `is ${note}, without the change of its attempt ${accepted.number}. "agentic-flow accept ${number} --with-changes" still commits that`
      : `is ${note}`;
  },
  rewind(store, decision) {
    const [{ tasks, attempts }, { task, hint, by, isAlone }] = [store, decision];
    for (const attempt of rewoundBy(store, decision)) attempts.note(attempt, { outcome: 'rewound', cause: 'rewound' });
    const later = isAlone ? [] : tasks.workedOnAfter(task);
    for (const key of [task, ...later]) {
      store.baselines.forgive(key);
      startAfresh(store, key, key === task ? { hint, by } : {});
      tasks.setStatus(key, 'pending');
    }
    return `is taken back${isAlone ? ' alone' : later.length > 0 ? `, with ${namesOf(store, later)}` : ''}`;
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
