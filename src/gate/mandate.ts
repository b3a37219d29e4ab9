import { posix } from 'node:path';
import type { PlanTask } from '../plan/plan.ts';
import { isNamedBy, isTestFile } from '../rules/paths.ts';

const CLAUSE_END = /[.;!?](?:\s|$)|\n|,? (?:but|so that|until|such that|and then) /;
const FORBIDS = /\b(not|never|without|unchanged|untouched|leave|keep)\b|n[’']t\b/i;
const ONLY_REFERS = /\b(pass(es|ing)?|green|run|see|read|satisf\w+|fail(s|ing)?|expects?|like|according)\b/i;
const ASKS_FOR_EDIT =
  /\b(add|write|create|update|change|modify|rewrite|delete|remove|rename|move|edit|extend|adjust|replace)\b/i;
const CHANGES_TESTS = /\b(update|change|remove|delete|rename|rewrite|replace|adjust|fix)\b[^.\n]*\btests?\b/i;

/** What a task allows to be done to files that are otherwise protected. */
export class Mandate {
  readonly #files: readonly string[];
  readonly #clauses: string[];

  /** `hint` is what a person has said since, which counts as much as the task. */
  constructor({ kind, title, body, files, tests, commands }: PlanTask, hint: string | null) {
    const written = kind === 'repair' ? '' : `${title}\n${body}`;
    const prose = [...tests, ...commands].reduce((text, command) => text.replaceAll(command, ''), written);
    this.#files = files;
    this.#clauses = `${prose}\n${hint ?? ''}`.split(CLAUSE_END);
  }

  /** "Make a.test.js pass" and "do not touch a.test.js" mention the file, and give no leave to edit it. */
  names(path: string): boolean {
    const spellings = [path, posix.basename(path)];
    const mentions = this.#clauses.filter((clause) =>
      clause.split(/[\s`"'(),:*]+/).some((word) => spellings.includes(word.replace(/^\.\//, ''))),
    );
    const grants = (clause: string): boolean =>
      /^\W*(files?|test|create|modify)\W*:/i.test(clause) ||
      (!FORBIDS.test(clause) && (ASKS_FOR_EDIT.test(clause) || !ONLY_REFERS.test(clause)));
    if (mentions.length > 0) return mentions.some(grants);
    // A folder or a glob names the tests in it only if it is about tests, which `src/` and `.` are not.
    const isAboutTests = (entry: string): boolean => isTestFile(entry.replace(/\*+/g, 'x')) || isTestFile(`${entry}/`);
    const isListed = (entry: string): boolean =>
      this.#clauses.some((clause) => clause.includes(entry) && grants(clause));
    return this.#files.some(
      (entry) => entry === path || (isAboutTests(entry) && isNamedBy([entry], path) && isListed(entry)),
    );
  }

  /** For tests that live inside a source file, which nearly every task names for the sake of the code. */
  namesTestsIn(path: string): boolean {
    return this.names(path) && this.#clauses.some((clause) => CHANGES_TESTS.test(clause) && !FORBIDS.test(clause));
  }
}
