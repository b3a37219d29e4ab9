import type { Rebuild } from '../../persistence/run/tables/rebuilds.ts';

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
