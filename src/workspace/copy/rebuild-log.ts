import { isCache } from '../../core/rules/litter.ts';
import type { Rebuild } from '../../persistence/run/tables/rebuilds.ts';
import { foldersAbove } from '../files/places.ts';
import type { Mirror } from './mirror.ts';

/** Whether the files `written` in a mirror remake or add to the ignored files of its original, other than caches. */
export function hasRebuilt(mirror: Mirror, sources: readonly string[], written: readonly string[]): boolean {
  const ofSources = new Set(sources.flatMap((path) => [path, ...foldersAbove(path)]));
  return written.some((path) => {
    const nearest =
      mirror.originalOf(path) === 'absent' ? foldersAbove(path).find((one) => mirror.hasFolder(one)) : path;
    return nearest !== undefined && !ofSources.has(nearest) && !isCache(path);
  });
}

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
