import type { AttemptKey } from '../../../machines/shared/vocabulary.ts';
import type { FileVersion } from '../../core/patch/change-set.ts';
import type { WorkspaceScope } from '../shared/scope.ts';

/** Does `work` with the `others` in the place of some of the attempt's files, and gives it all the files that are on top. */
export async function withOtherFiles<Result>(
  { store, workspace }: WorkspaceScope,
  key: AttemptKey,
  others: readonly FileVersion[],
  work: (files: readonly FileVersion[]) => Promise<Result>,
): Promise<Result> {
  const own = store.edits.of(key);
  const files = own.map((file) => others.find(({ path }) => path === file.path) ?? file);
  workspace.write(files);
  return work(files).finally(() => workspace.write(own));
}
