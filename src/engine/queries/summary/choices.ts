// What a person can decide about a task. The commands that are printed and the page's buttons are both made from this.
import type { Decision } from '../../../../machines/shared/vocabulary.ts';
import type { Entry } from './entries.ts';

export type Choice = Pick<Decision, 'kind' | 'withChanges'> & {
  /** In plain words, with the task's name. */
  label: string;
  /** What the words that go with it are. An answer cannot be left out. */
  takes?: 'hint' | 'answer';
  /** The work that it discards, if any. */
  loss?: string;
};

/** `name` is how the task is called, such as "task 3". The likeliest choice comes first. */
export function choicesFor(
  { status, question, hasChanges }: Pick<Entry, 'status' | 'question' | 'hasChanges'>,
  name: string,
): Choice[] {
  const loss =
    status === 'in progress'
      ? `The attempt at ${name} that is under way is discarded.`
      : hasChanges
        ? `The change that ${name} last made is left out.`
        : undefined;
  const retry: Choice = { kind: 'retry', label: `Retry ${name}`, takes: 'hint', loss: hasChanges ? undefined : loss };
  const skip: Choice = { kind: 'skip', label: `Skip ${name}`, loss };
  const markDone: Choice = { kind: 'accept', label: `Mark ${name} done${loss ? ', without its change' : ''}`, loss };
  const keep: Choice = { kind: 'accept', withChanges: true, label: `Commit ${name}'s change anyway` };
  const rewind: Choice = {
    kind: 'rewind',
    label: `Take ${name} back`,
    takes: 'hint',
    loss: `The work of ${name} and of every later task is reverted.`,
  };
  const byStatus: Record<Entry['status'], Choice[]> = {
    pending: [skip, markDone],
    'in progress': [retry, skip, markDone],
    failed: [retry, ...(hasChanges ? [keep] : []), markDone, skip],
    waiting: question
      ? [{ kind: 'retry', label: `Answer ${name}`, takes: 'answer' }, skip]
      : hasChanges
        ? [keep, retry, markDone, skip]
        : [markDone, skip, retry],
    provisional: [{ kind: 'accept', label: `Accept ${name}` }, rewind],
    completed: [rewind],
    skipped: [retry],
  };
  return byStatus[status];
}

export function commandFor({ kind, withChanges, takes }: Choice, task: string): string {
  const words = takes ? ` --hint ${takes === 'answer' ? 'ANSWER' : 'TEXT'}` : '';
  return `agentic-flow ${kind} ${task}${withChanges ? ' --with-changes' : ''}${words}`;
}
