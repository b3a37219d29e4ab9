import type { AttemptKey } from '../../../machines/vocabulary.ts';
import { oneLine } from '../../text/printable.ts';
import { STEP_TRAILER } from '../../workspace/git/commit.ts';
import type { Git } from '../../workspace/git/git.ts';
import { commandsFor, type Scope } from '../scope.ts';

/** Names an attempt's commit for good, whatever becomes of its id. */
export const stepOf = ({ run }: Scope, { task, attempt }: AttemptKey): string => `${run.id}/${task}/${attempt}`;

export function commitMessage(scope: Scope, key: AttemptKey): string {
  const { store, run, settings, secrets } = scope;
  const { title, id } = store.tasks.get(key.task);
  const subject = settings.commitSubject.replace(/\{(title|id)\}/g, (_, name) => (name === 'id' ? id : title));
  const passed = commandsFor(scope, key.task).map((command) => `Passed: ${oneLine(secrets.mask(command), 90)}`);
  const origin = oneLine(`Task ${id} of ${run.source.split('/').at(-1)}.`);
  return `${[oneLine(subject, 100), '', origin, ...passed, '', `${STEP_TRAILER}: ${stepOf(scope, key)}`].join('\n')}\n`;
}

export function gitOf({ git }: Scope): Git {
  if (!git) throw new Error('A commit is under way, but the project is no longer in a git repository');
  return git;
}
