// Ignored files are in no edit. Where a command of the plan has remade the checkout's, each workspace runs it again.
import type { AttemptKey } from '../../../../machines/shared/vocabulary.ts';
import type { Step } from '../../../persistence/runtime/runtime.ts';
import { IsolatedWorkspace } from '../../../workspace/isolated.ts';
import type { Site } from '../scope.ts';

/** Stores `commands` as the attempt's rebuilds, if ignored files of the checkout have been remade since `sinceMs`. */
export async function noteRebuilds(
  { store, workspace, workspaces }: Site,
  { task, attempt }: AttemptKey,
  { commands, sinceMs }: { commands: readonly string[]; sinceMs: number },
  step: Step,
): Promise<void> {
  if (commands.length === 0 || !(workspace instanceof IsolatedWorkspace)) return;
  if (!(await workspace.hasRebuiltSince(sinceMs, step.signal))) return;
  for (const rebuild of commands.map((command) => ({ task, attempt, command }))) {
    workspaces.noteRebuilt(rebuild);
    step.record(() => store.rebuilds.add(rebuild));
  }
}
