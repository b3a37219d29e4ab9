// Whether an edit to a test only follows a rename that its task asks for.
import { without } from './check-result.ts';

const RENAMES = /\b(renam|mov)(e|es|ing)\b/i;
const ORDINARY = /^(renam\w+|mov\w+|the|and|all|its|from|into|true|false|not|skip|todo|only|tests?|everywhere)$/i;

/** Commas and brackets are left out, as a formatter adds those when a longer name breaks a line. */
const tokensOf = (text: string): string[] => text.match(/[\w$]+|[^\s\w,()]/g) ?? [];
const bare = (name: string): string => name.toLowerCase().replaceAll('_', '');

/** The names in those of a task's clauses that ask for a rename or a move. */
export const renamedNamesIn = (clauses: readonly string[]): string[] =>
  clauses
    .filter((clause) => RENAMES.test(clause))
    .flatMap((clause) => clause.match(/[A-Za-z_$][\w$]{2,}/g) ?? [])
    .filter((word) => !ORDINARY.test(word))
    .map(bare);

/** Whether all that differs between two texts is words that hold one of `names`, and the separators of paths. */
export function differsOnlyIn(names: readonly string[], before: string, after: string): boolean {
  const [old, now] = [tokensOf(before), tokensOf(after)];
  const [gone = [], come = []] = [without(old, now), without(now, old)].map((side) =>
    side.filter((token) => !/^[./]$/.test(token)),
  );
  const isNamed = (token: string): boolean => names.some((name) => bare(token).includes(name));
  return come.length > 0 && [...gone, ...come].every(isNamed);
}
