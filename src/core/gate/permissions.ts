import { posix } from 'node:path';
import type { FileChange } from '../patch/render.ts';
import { isApproved, type PlanTask } from '../plan/plan.ts';
import { isGlob, isNamedBy, isTestFile } from '../rules/paths.ts';
import type { Role } from './parts.ts';
import { differsOnlyIn, renamedNamesIn } from './renames.ts';
import { isLockFile } from './setups.ts';
import { mayBeSnapshotUpdate } from './snapshots.ts';

const CLAUSE_END = /[.;!?](?:\s|$)|\n|,? (?:but|so that|until|such that|and then) /;
const FORBIDS = /\b(not|never|without|unchanged|untouched|leave|keep)\b|n[’']t\b/i;
const CHANGE =
  'update|change|modify|rewrite|delete|remove|rename|move|edit|adjust|adapt|replace|correct|convert|migrate|refactor|switch|point';
const IS_LISTED = /^\W*(files?|test|create|modify|update|edit|delete)\W*:|^\s*[-*+]\W*$/i;
/** What stands before a path: a verb of editing, with no other purpose between the two. */
const IS_EDITED = new RegExp(
  `\\b(${CHANGE}|add|write|create|extend)\\b(?!.*\\b(make|makes|get|pass|satisfy|run|see|like|against|match|according|by)\\b)|\\b(fix|mend|repair)( the (typo|assertion|expectation|import)s? in)?\\W*$`,
  'i',
);
const IS_EDITED_AFTERWARDS =
  /^\W*(\w+ ){0,4}(updat|chang|modif|rewrit|delet|remov|renam|mov|edit|adjust)\w*(ed|ing|en)\b/i;
const CHANGES_TESTS = new RegExp(
  `\\b(${CHANGE}|fix)\\b( \\S+){0,4} (tests?|assertions?|expectations?)\\b(?! pass)`,
  'i',
);
const CHANGES_TESTING = new RegExp(
  `\\b(${CHANGE}|add|set|configure|extend|fix|use)\\b.*\\b(test\\W{1,2}(scripts?|commands?|runner|targets?|config\\w*)|scripts\\.test|jest|vitest|mocha|pytest)\\b`,
  'i',
);

/** The field by which a plan says for certain which tests may go, be skipped or be corrected. */
const FIELD = /^[\s*_-]*tests? may change[*_]*:[*_]*(.*)$/gim;
const TAKE_AWAY =
  'delet|remov|drop|skip|disabl|retir|quarantin|rewrit|replac|merg|consolidat|migrat|convert|switch|port';
const TESTS = '(tests?|specs?|suite|jest|vitest|mocha|pytest|TESTFILE)';
/** The tests must be what the verb acts on: "convert strings, and add tests" takes none away. */
const TAKES_TESTS_AWAY = new RegExp(
  `\\b(${TAKE_AWAY})(e|es|s|ing|ping)?\\b((?!\\b(add|write|cover|extend|update|run|with|then)\\b).){0,80}\\b${TESTS}\\b|\\b${TESTS}\\b.{0,60}\\b(is|are|be|get) (${TAKE_AWAY})(ed|ped|ten)\\b`,
  'i',
);
const REMOVES = /^\W*(?:remove|delete|drop|retire)\b(.*?)(?:\b(?:in|from|for|inside|across)\b|$)/i;
const NAMES_NOTHING = /^(the|all|and|any|its|old|code|dead|unused|legacy|function|method|class|support|tests?)$/;
const CORRECTS =
  /\b(fix|correct|repair|mend|update|adjust)\b( the| all| any)?( (wrong|outdated|stale|broken|flaky|incorrect|obsolete))? (\S+ )?(expectations?|assertions?|typos?)\b|\b(fix|correct|repair|update|adjust)\b( the| all| any)? (wrong|outdated|stale|flaky|incorrect|obsolete) (\S+ )?tests?\b|\btests? (is|are) (wrong|outdated|stale|incorrect)\b/i;
const FORBIDS_EDIT =
  /(\bnot|never|n[’']t|without)( \w+)? (chang|modif|edit|touch|alter|weaken)\w*|\bleave\b.*\b(alone|as|untouched|unchanged)\b|\b(must|should) (stay|remain|not be)\b/i;
const REASON = /(, (as|for|which)|,? (because|since|otherwise)) .*/i;
const UPDATES_SNAPSHOTS =
  /\b(updat|regenerat|refresh|re-?record|rewrit|accept)\w*\b( \S+){0,5} (snapshots?|golden files?)\b|\bsnapshots? (\w+ ){0,4}(updated|regenerated|refreshed)\b/i;
const UPDATING_COMMAND =
  /\b(test\S*|jest|vitest|pytest|insta)\b.*\s(-u|--update(-?snapshots?)?|--snapshot-update|accept)(\s|$)/i;

export type Texts = { before: string; after: string };

/** What a task allows to be done to files that are otherwise protected. */
export class TestEditPermissions {
  readonly #files: readonly string[];
  readonly #isScoped: boolean;
  readonly #clauses: string[];
  readonly #forbidding: string[];
  readonly #released: string[];
  readonly #hint: string;
  readonly #title: string;
  readonly #updatesSnapshots: boolean;

  /** `hint` is what a person has said since, which counts as much as the task. */
  constructor(task: PlanTask, hint: string | null) {
    const { title, body, files, isScoped, tests, commands } = task;
    const written = isApproved(task) ? `${title}\n${body}` : '';
    const prose = [...tests, ...commands].reduce((text, command) => text.replaceAll(command, ''), written);
    this.#files = files;
    this.#isScoped = isScoped;
    this.#clauses = `${prose}\n${hint ?? ''}`.split(CLAUSE_END).filter((clause) => !FORBIDS.test(clause));
    this.#forbidding = prose
      .split(CLAUSE_END)
      .map((clause) => clause.replace(REASON, ''))
      .filter((clause) => FORBIDS_EDIT.test(clause));
    this.#released = Array.from(`${written}\n${hint ?? ''}`.matchAll(FIELD), ([, list = '']) =>
      /^\W*(none|no|nothing)\b(?![./]\w|[_-])/i.test(list) ? [] : list.split(/[\s,`]+/),
    )
      .flat()
      .filter(Boolean);
    this.#hint = hint ?? '';
    this.#title = isApproved(task) ? title : '';
    this.#updatesSnapshots =
      this.#clauses.some((clause) => UPDATES_SNAPSHOTS.test(clause)) ||
      commands.some((one) => UPDATING_COMMAND.test(one));
  }

  /** "Make a.test.js pass" and "do not touch a.test.js" mention the file, and give no leave to edit it. */
  names(path: string): boolean {
    if (this.#isReleased(path)) return true;
    if (this.#isForbidden(path)) return false;
    // A folder or a glob names the tests in it only if it is about tests, which `src/` and `.` are not.
    const entries = this.#files.filter(
      (entry) =>
        entry === path ||
        (isNamedBy([entry], path) && (isTestFile(entry.replace(/\*+/g, 'x')) || isTestFile(`${entry}/`))),
    );
    return (
      (this.#isScoped && entries.length > 0) ||
      [path, posix.basename(path), ...entries].some((name) => this.#grants(name))
    );
  }

  /** Whether tests in a file that the task names may also go, be skipped, or turn green by their own edit. */
  releases(path: string, texts: Texts): boolean {
    const name = posix.basename(path);
    const takesAway = (clause: string): boolean =>
      TAKES_TESTS_AWAY.test(clause.replace(/\S+[./]\S+/g, (word) => (word.includes(name) ? 'TESTFILE' : 'FILE')));
    return (
      this.#isReleased(path) ||
      this.#hint.includes(name) ||
      this.#removesWhatWasTested(path, texts) ||
      this.#clauses.some((clause) => takesAway(clause) || CORRECTS.test(clause))
    );
  }

  /** A task that removes a feature takes its tests along: those whose file or lines name it. */
  #removesWhatWasTested(path: string, { before, after }: Texts): boolean {
    if (!REMOVES.test(this.#title)) return false;
    const kept = new Set(after.split('\n'));
    const gone = [after === '' ? path : '', ...before.split('\n').filter((line) => !kept.has(line))]
      .join('\n')
      .toLowerCase();
    return this.#clauses
      .flatMap(
        (clause) =>
          REMOVES.exec(clause)?.[1]
            ?.toLowerCase()
            .match(/[\p{L}\d]{3,}/gu) ?? [],
      )
      .some((word) => !NAMES_NOTHING.test(word) && gone.includes(word.replace(/(?<=...)s$/, '')));
  }

  get asksForSkippedTests(): boolean {
    return (
      this.#released.length > 0 ||
      this.#clauses.some((clause) =>
        /\b(skip\w*|todo|pending|placeholder|xfail|ignored)\b.*\btests?\b|\btests?\b.*\b(skip\w*|todo|xfail)\b/i.test(
          clause,
        ),
      )
    );
  }

  #isReleased(path: string): boolean {
    return this.#released.some((entry) => /^(any|all|yes)\.?$/i.test(entry) || isNamedBy([entry], path));
  }

  /** "Do not change a.test.js" holds even beside a `Files:` that lists it, unless a person has said otherwise since. */
  #isForbidden(path: string): boolean {
    const name = posix.basename(path);
    const isAbout = (clause: string): boolean =>
      clause.includes(name) || (isTestFile(path) && /\bthe tests\b|\bany test\b/i.test(clause));
    return !this.#hint.includes(name) && this.#forbidding.some(isAbout);
  }

  /** Whether the task asks for snapshots to be updated, and a change may be just that. */
  asksToUpdate(change: FileChange): boolean {
    return this.#updatesSnapshots && mayBeSnapshotUpdate(change);
  }

  /** Whether the task asks for a rename, and an edit to the test at `path` does no more than follow it. */
  asksToRename(path: string, { before, after }: Texts): boolean {
    const names = renamedNamesIn(this.#clauses);
    return names.length > 0 && !this.#isForbidden(path) && differsOnlyIn(names, before, after);
  }

  /** Tasks name a manifest or a source file for other reasons, so the part of it that is about tests must be spoken of. */
  namesPartOf(path: string, role: Role): boolean {
    if (role === 'test') return this.names(path) && this.asksToChangeTests;
    return this.#clauses.some((clause) =>
      CHANGES_TESTING.test(clause.replace(/\S+[./]\S+/g, (word) => (word.includes('scripts.test') ? word : ''))),
    );
  }

  get asksToChangeTests(): boolean {
    return this.#clauses.some((clause) => CHANGES_TESTS.test(clause));
  }

  #grants(name: string): boolean {
    return this.#clauses.some((clause) => {
      const words = clause.split(/([\s`"'(),:]+)/);
      const index = words.findIndex((word) => word.replace(/^\.\//, '') === name);
      if (index < 0) return false;
      // The words inside other paths are no verbs.
      const [before = '', after = ''] = [words.slice(0, index), words.slice(index + 1)].map((side) =>
        side.map((word) => (/\w[./]\w/.test(word) ? 'FILE' : word)).join(''),
      );
      return (
        IS_LISTED.test(before) ||
        IS_EDITED_AFTERWARDS.test(after) ||
        (IS_EDITED.test(before) && !/^\W*pass/.test(after))
      );
    });
  }
}

/** The single files that a task says are to be edited, and does not merely mention. */
export function filesToEdit(task: PlanTask): string[] {
  const permissions = new TestEditPermissions(task, null);
  return task.files.filter(
    (path) => /\.\w+$/.test(path) && !isGlob(path) && !isLockFile(path) && permissions.names(path),
  );
}
