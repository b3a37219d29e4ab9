// What a person can decide about a task. The commands that are printed and the page's buttons are both made from this.
import type { Decision } from '../../../../machines/shared/vocabulary.ts';
import type { Entry } from './entries.ts';

export type Choice = Pick<Decision, 'kind' | 'withChanges' | 'isAlone'> & {
  /** In plain words, with the task's name. */
  label: string;
  /** What the words that go with it are. An answer cannot be left out. */
  takes?: 'hint' | 'answer';
  dropsHint?: boolean;
};

/** `name` is how the task is called, such as "task 3". The likeliest choice comes first. */
export function choicesFor(
  {
    status,
    question,
    hasChanges,
    earlierChange,
    hint,
  }: Pick<Entry, 'status' | 'question' | 'hasChanges' | 'earlierChange' | 'hint'>,
  name: string,
): Choice[] {
  const retry: Choice = { kind: 'retry', label: `Retry ${name}`, takes: 'hint' };
  const skip: Choice = { kind: 'skip', label: `Skip ${name}` };
  const markDone: Choice = { kind: 'accept', label: `Mark ${name} done${hasChanges ? ', without its change' : ''}` };
  const change = earlierChange === null ? `${name}'s change` : `attempt ${earlierChange} of ${name}`;
  const keep: Choice[] = hasChanges ? [{ kind: 'accept', withChanges: true, label: `Commit ${change} anyway` }] : [];
  const rewinds: Choice[] = [
    { kind: 'rewind', label: `Take ${name} back`, takes: 'hint' },
    { kind: 'rewind', isAlone: true, label: `Take back ${name} alone` },
  ];
  const ofHint: Choice[] = [
    { kind: 'retry', label: `Change ${name}'s hint`, takes: 'hint' },
    { kind: 'retry', label: `Withdraw ${name}'s hint`, dropsHint: true },
  ];
  const byStatus: Record<Entry['status'], Choice[]> = {
    pending: [...(hint === null ? [] : ofHint), ...keep, skip, markDone],
    'in progress': [retry, skip, markDone],
    failed: [retry, ...keep, markDone, skip],
    waiting: question
      ? [{ kind: 'retry', label: `Answer ${name}`, takes: 'answer' }, skip]
      : hasChanges
        ? [...keep, retry, markDone, skip]
        : [markDone, skip, retry],
    provisional: [{ kind: 'accept', label: `Accept ${name}` }, ...rewinds],
    completed: [...rewinds, ...keep],
    skipped: [retry, ...keep],
  };
  return byStatus[status];
}

/** The choice that takes a task's work as it is, if it has any that waits for that. */
export const acceptanceOf = (task: Parameters<typeof choicesFor>[0]): Choice | undefined =>
  choicesFor(task, '').find(
    ({ kind, withChanges }) => kind === 'accept' && (withChanges || task.status === 'provisional'),
  );

export function commandFor({ kind, withChanges, isAlone, takes, dropsHint }: Choice, task: string): string {
  const words = takes && `--hint ${takes === 'answer' ? 'ANSWER' : 'TEXT'}`;
  const flags = [withChanges && '--with-changes', isAlone && '--alone', dropsHint && '--no-hint', words];
  return ['agentic-flow', kind, task, ...flags].filter(Boolean).join(' ');
}
