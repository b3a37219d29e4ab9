import { isCache } from '../../core/rules/artifacts.ts';
import type { Regeneration } from '../../persistence/run/tables/commands.ts';
import { foldersAbove } from '../files/places.ts';
import type { Mirror } from './mirror.ts';

/** Whether the files `written` in a mirror remake or add to the ignored files of its original, other than caches. */
export function hasRegenerated(mirror: Mirror, sources: readonly string[], written: readonly string[]): boolean {
  const ofSources = new Set(sources.flatMap((path) => [path, ...foldersAbove(path)]));
  return written.some((path) => {
    const nearest =
      mirror.originalOf(path) === 'absent'
        ? foldersAbove(path).find((one) => mirror.manifest.at(one) === 'folder')
        : path;
    return nearest !== undefined && !ofSources.has(nearest) && !isCache(path);
  });
}

const idOf = ({ task, attempt, command }: Regeneration): string => `${task}/${attempt} ${command}`;

/** Which regenerations one workspace has had: now, and at its checkpoint. */
export class RegenerationLog {
  #done = new Set<string>();
  #saved = new Set<string>();

  note(regeneration: Regeneration): void {
    this.#done.add(idOf(regeneration));
  }

  /** Gives the commands to run, each once, from the first that is missing. They then count as done. */
  takeDue(regenerations: readonly Regeneration[]): string[] {
    const first = regenerations.findIndex((regeneration) => !this.#done.has(idOf(regeneration)));
    const due = first < 0 ? [] : regenerations.slice(first);
    for (const regeneration of due) this.note(regeneration);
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
