// Ignored files are in no edit. Where a command of the plan has remade the checkout's, each workspace runs it again.
import type { AttemptKey } from '../../../machines/vocabulary.ts';
import type { Step } from '../../persistence/runtime.ts';
import type { Rebuild } from '../../persistence/tables/rebuilds.ts';
import { IsolatedWorkspace } from '../../workspace/isolated.ts';
import type { Site } from '../scope.ts';

const idOf = ({ task, attempt, command }: Rebuild): string => `${task}/${attempt} ${command}`;

/** Which rebuilds one workspace has had: now, and at its checkpoint. */
export class RebuildLog {
  #done = new Set<string>();
  #saved = new Set<string>();

  note(rebuild: Rebuild): void {
    this.#done.add(idOf(rebuild));
  }

  /** Gives the commands to run, each once, from the first that is missing. They then count as done. */
  takeDue(rebuilds: readonly Rebuild[]): string[] {
    const first = rebuilds.findIndex((rebuild) => !this.#done.has(idOf(rebuild)));
    const due = first < 0 ? [] : rebuilds.slice(first);
    for (const rebuild of due) this.note(rebuild);
    return due.map(({ command }) => command).filter((command, index, all) => all.lastIndexOf(command) === index);
  }

  save(): void {
    this.#saved = new Set(this.#done);
  }

  rollBack(toTheStart: boolean): void {
    if (toTheStart) this.#saved.clear();
    this.#done = new Set(this.#saved);
  }
}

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
