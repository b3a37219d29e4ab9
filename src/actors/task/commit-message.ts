import { createHash } from 'node:crypto';
import type { AttemptKey } from '../../../machines/vocabulary.ts';
import { wordingOf } from '../../plan/compare.ts';
import type { PlanTask } from '../../plan/plan.ts';
import { oneLine } from '../../text/printable.ts';
import { STEP_TRAILER, TASK_TRAILER } from '../../workspace/git/commit.ts';
import type { Git } from '../../workspace/git/git.ts';
import { commandsFor, type Scope } from '../scope.ts';

/** Names an attempt's commit for good, whatever becomes of its id. */
export const stepOf = ({ run }: Pick<Scope, 'run'>, { task, attempt }: AttemptKey): string =>
  `${run.id}/${task}/${attempt}`;

/** Recognises a task by its text, for when the store that knew it by its row is lost. */
export const fingerprintOf = (task: PlanTask): string =>
  createHash('sha256').update(wordingOf(task)).digest('hex').slice(0, 12);

export const trailersOf = (scope: Scope, key: AttemptKey): string =>
  `${TASK_TRAILER}: ${fingerprintOf(scope.store.tasks.get(key.task).spec)}\n${STEP_TRAILER}: ${stepOf(scope, key)}\n`;

export function commitMessage(scope: Scope, key: AttemptKey): string {
  const { store, run, settings, secrets } = scope;
  const { title, id } = store.tasks.get(key.task);
  const subject = settings.commitSubject.replace(/\{(title|id)\}/g, (_, name) => (name === 'id' ? id : title));
  const passed = commandsFor(scope, key.task).map((command) => `Passed: ${oneLine(secrets.mask(command), 90)}`);
  const origin = oneLine(`Task ${id} of ${run.source.split('/').at(-1)}.`);
  return `${[oneLine(subject, 100), '', origin, ...passed, '', trailersOf(scope, key)].join('\n')}`;
}

export function gitOf({ git }: Scope): Git {
  if (!git) throw new Error('A commit is under way, but the project is no longer in a git repository');
  return git;
}
