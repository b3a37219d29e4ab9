import type { AttemptKey } from '../../../machines/shared/vocabulary.ts';
import type { FileHistory } from '../../core/patch/change-set.ts';
import type { WorkspaceScope } from '../shared/scope.ts';

/**
 * Does `work` with other files in the place of the attempt's. Gives nothing if somebody has changed one of them. If the
 * engine dies meanwhile, the attempt's own are written again as after any crash.
 */
export async function withOtherFiles<Result>(
  { store, workspace }: WorkspaceScope,
  input: AttemptKey,
  files: readonly FileHistory[],
  work: () => Promise<Result>,
): Promise<Result | undefined> {
  let result: Result | undefined;
  try {
    if (workspace.write(files).length === 0) result = await work();
  } finally {
    if (workspace.write(store.edits.of(input)).length > 0) result = undefined;
  }
  return result;
}
