// Ignored files are in no edit. Where a command of the plan has remade the checkout's, each workspace runs it again.
import type { AttemptKey } from '../../../../machines/shared/vocabulary.ts';
import type { Step } from '../../../persistence/runtime/effects.ts';
import type { WorkspaceScope } from '../scope.ts';

/** Stores `commands` as the attempt's regenerations, if ignored files of the checkout have been remade since `sinceMs`. */
export async function noteRegenerations(
  { store, workspace, workspaces }: WorkspaceScope,
  { task, attempt }: AttemptKey,
  { commands, sinceMs }: { commands: readonly string[]; sinceMs: number },
  step: Step,
): Promise<void> {
  if (commands.length === 0) return;
  if (!(await workspace.hasRegeneratedSince(sinceMs, step.signal))) return;
  for (const regeneration of commands.map((command) => ({ task, attempt, command }))) {
    workspaces.noteRegenerated(regeneration);
    step.record(() => store.regenerations.add(regeneration));
  }
}
