// What a person's decision would take, keep and lose. The machine asks this, and so do those who ask the person first.
import type { Decision } from '../../../machines/shared/vocabulary.ts';
import { changeSetOf } from '../../core/patch/change-set.ts';
import { list } from '../../core/text/wording.ts';
import type { Store } from '../../persistence/run/store.ts';
import type { Attempt } from '../../persistence/run/tables/attempts.ts';

/** How the note of a task begins that a person has accepted. */
export const ACCEPTED = 'accepted by a person';

type Subject = Pick<Decision, 'task' | 'kind' | 'withChanges' | 'attempt' | 'isAlone'>;

/** The attempt whose change an accept with changes commits: the one that is named, or else the last that has one. */
export function acceptedBy(
  { attempts, edits }: Store,
  { task, attempt }: Pick<Decision, 'task' | 'attempt'>,
): Attempt | undefined {
  return attempts
    .of(task)
    .filter((one) => one.purpose === 'task' && (attempt ?? one.number) === one.number)
    .findLast(({ outcome, ...key }) => outcome !== 'passed' && changeSetOf(edits.of(key)).length > 0);
}

/** The attempts whose work a rewind takes back, newest first. */
export const rewoundBy = (store: Store, { task, isAlone }: Pick<Decision, 'task' | 'isAlone'>): Attempt[] =>
  store.attempts.keptFrom(task, isAlone === true);

const MAX_NAMED = 20;

/** Such as "tasks 2, 3". */
export function namesOf({ tasks }: Store, keys: readonly number[]): string {
  const numbers = [...new Set(keys)].map((key) => tasks.get(key).number).sort((a, b) => a - b);
  return `${numbers.length > 1 ? 'tasks' : 'task'} ${list(numbers.map(String), MAX_NAMED)}`;
}

/** The work that a decision would discard or pass over, in sentences. It is empty if there is none. */
export function lossOf(store: Store, decision: Subject): string {
  const { task, kind, withChanges, isAlone } = decision;
  const { number, status, spec } = store.tasks.get(task);
  const isWhole = kind === 'rewind' && !isAlone;
  const running = store.attempts.open().filter((one) => one.purpose === 'task' && (isWhole || one.task === task));
  const reverted = kind === 'rewind' ? rewoundBy(store, decision).map((one) => one.task) : [];
  const reopened = kind === 'rewind' ? [task, ...(isAlone ? [] : store.tasks.workedOnAfter(task))] : [];
  const isPassedOver = (kind === 'skip' || (kind === 'accept' && !withChanges)) && status !== 'provisional';
  const left = isPassedOver ? acceptedBy(store, { task }) : undefined;
  return [
    reverted.length > 0 && `The work of ${namesOf(store, reverted)} is reverted.`,
    reopened.length > 0 && `To be done again: ${namesOf(store, reopened)}.`,
    ...running.map((one) => `Attempt ${one.number} at ${namesOf(store, [one.task])} is under way, and is discarded.`),
    isPassedOver &&
      kind === 'accept' &&
      spec.kind !== 'manual' &&
      `Task ${number} counts as done, with none of its work and no test.`,
    left && `The change of its attempt ${left.number} is left out.`,
  ]
    .filter(Boolean)
    .join(' ');
}
