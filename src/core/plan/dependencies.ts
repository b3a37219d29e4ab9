import { list } from '../text/wording.ts';
import { type DraftTask, type PlanTask, planError } from './plan.ts';

const MAX_DEPENDENCIES = 1_000_000;
const RANGE = /^(.+?)(?:\.\.|[-–—])(.+)$/;

const keyOf = (id: string): string => id.toLowerCase().replace(/^(t?)0+(?=\d)/, '$1');

function addTo(index: Map<string, number[]>, key: string, number: number): void {
  if (index.get(key)?.push(number) === undefined) index.set(key, [number]);
}

/** Finds tasks by the names that a plan gives them. */
class Names {
  readonly #drafts: readonly DraftTask[];
  readonly #byId = new Map<string, number[]>();
  /** The tasks 2.1 and 2.2 are also found as 2. */
  readonly #byGroup = new Map<string, number[]>();
  readonly #startsAgain: boolean;

  constructor(drafts: readonly DraftTask[]) {
    this.#drafts = drafts;
    for (const [index, { id }] of drafts.entries()) {
      const parts = keyOf(id ?? `${index + 1}`).split('.');
      addTo(this.#byId, parts.join('.'), index + 1);
      for (let length = 1; length < parts.length; length++)
        addTo(this.#byGroup, parts.slice(0, length).join('.'), index + 1);
    }
    this.#startsAgain = [...this.#byId].some(([id, numbers]) => /^\d+$/.test(id) && numbers.length > 1);
  }

  /** An id that is missing, or that another task has too, becomes the task's number. */
  idOf(number: number): string {
    const id = this.#drafts[number - 1]?.id;
    const isUsable =
      id !== undefined && (/^\d+$/.test(id) ? !this.#startsAgain : this.#byId.get(keyOf(id))?.[0] === number);
    return isUsable ? id : `${number}`;
  }

  find(name: string, from: DraftTask): number[] {
    const found = this.#lookUp(name, from);
    const [, first, last] = RANGE.exec(name) ?? [];
    const [start, end] =
      first && last && !found ? [this.#lookUp(first, from)?.[0], this.#lookUp(last, from)?.at(-1)] : [];
    if (start && end && start <= end) return Array.from({ length: end - start + 1 }, (_, offset) => start + offset);
    if (found) return found;
    throw planError(from.line, `"${from.title}" depends on "${name}", which is no task of this plan.`);
  }

  #lookUp(name: string, from: DraftTask): number[] | undefined {
    const key = keyOf(name);
    const numbers = this.#byId.get(key);
    if (numbers && numbers.length > 1) {
      const lines = list(numbers.map((number) => `${this.#drafts[number - 1]?.line}`));
      throw planError(
        from.line,
        `"${from.title}" depends on "${name}", which is ambiguous: the tasks at lines ${lines} are all called that. Give each task an id of its own.`,
      );
    }
    // Where the plan's own ids are plain numbers, a number that is none of them is a mistake and not a position.
    const draft = /^\d+$/.test(key) ? this.#drafts[Number(key) - 1] : undefined;
    const isPosition = draft !== undefined && (this.#startsAgain || !/^[\d.]+$/.test(draft.id ?? ''));
    return numbers ?? this.#byGroup.get(key) ?? (isPosition ? [Number(key)] : undefined);
  }
}

/** Numbers the tasks, settles their ids, and looks up what they depend on. */
export function link(drafts: readonly DraftTask[]): PlanTask[] {
  const names = new Names(drafts);
  let total = 0;
  return drafts.map((draft, index) => {
    const { needs, ...task } = draft;
    const dependsOn = needs && [...new Set(needs.flatMap((name) => names.find(name, draft)))];
    total += dependsOn?.length ?? 0;
    if (total > MAX_DEPENDENCIES)
      throw planError(draft.line, `the plan has more than ${MAX_DEPENDENCIES} dependencies.`);
    return { ...task, number: index + 1, id: names.idOf(index + 1), dependsOn, follows: [] };
  });
}
