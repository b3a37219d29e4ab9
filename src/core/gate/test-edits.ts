import type { FileChange, FileVersion } from '../patch/change-set.ts';
import { keepsEveryLine } from '../patch/change-set.ts';
import type { FileState } from '../patch/operations.ts';
import { leafOf, partsOf } from '../results/results.ts';
import { isTestFile } from '../rules/paths.ts';
import { plainText } from '../text/encoding.ts';
import { addsWayOut, cannotFail, type Definition } from './definition.ts';
import { isSnapshot, needsEvidence } from './file-kinds.ts';
import { isWorthKeeping, type Part, partsOfFile, type TestRole } from './parts.ts';
import type { MayChange } from './permissions.ts';

const CONFIGURATION =
  /(^|\/)((jest|vitest|ava|playwright|karma|cypress)\.(config|conf|workspace|setup)(\.\w+)+|setupTests\.\w+|\.(mocharc|nycrc|c8rc|taprc|rspec)(\.\w+)?|\.?pytest\.(ini|toml)|conftest\.py|sitecustomize\.py|noxfile\.py|phpunit(\.dist)?\.xml(\.dist)?|bunfig\.toml|\.cargo\/config(\.toml)?|nextest\.toml)$/;
/** What tests rest on, wherever it lies. */
const SUPPORT = /(^|\/)(fixtures|__fixtures__|__mocks__|goldens?|test[-_]?(utils?|helpers?|support|data))(\/|\.\w+$)/i;
const EXIT =
  /\b(process\.(exit|reallyExit)|(os|sys)\._?exit|os\.Exit|process::exit|pytest\.(exit|skip))\(|\bSkipTest\b|\bSystemExit\b|^\s*exit( 0)?\s*$/gm;
/** At the top level of a file, this ends whatever loads it. */
const EXIT_ON_LOAD = /^(process\.exit|(os|sys)\._?exit)\(0?\)/gm;
const TITLE =
  /^\s*(?:(?:(?:Deno\.)?test\(|it[( ])\s*(?:'([^'\\]+)'|"((?:(?!#\{)[^"\\])+)")|(?:(?:async )?def|public function) (test\w*)|func (Test(?!Main\b)\w+)|#\[test\]\s*fn (\w+))/gm;
const FIXTURE = /^[ \t]*@[\w.]*fixture\b[\s\S]{0,500}?\bdef \w+/gm;
const SKIP_MARKS = /(?<=\b(test|it))\.(skip|todo)(?=\()|\bx(?=(test|it)\()|^\s*#\[ignore.*\n/gm;
const RUN_ELSEWHERE = /e2e|end.to.end|playwright|cypress|integration|bench|fixtures?\/|testdata\/|conftest/i;
const MAKES_UP_NAMES = /\b(test|it|describe)(\.each|\(\s*[`\w])|parametrize|\bt\.Run\(/;

type Texts = { before: string; after: string };

const textOf = (state: FileState): string => (state && plainText(state.bytes)) ?? '';
const gains = (pattern: RegExp, { before, after }: Texts): boolean =>
  (after.match(pattern)?.length ?? 0) > (before.match(pattern)?.length ?? 0);
const addsExit = (texts: Texts): boolean => gains(EXIT, texts);

/** A changed file, or a part of one, that belongs to the tests. It is `released` if `Tests may change:` names it. */
type TestEdit = Texts & { path: string; role: TestRole; part?: Part; status: 'added' | 'released' | 'protected' };

function wholeRole({ path, before, after }: FileChange, definitions: readonly Definition[]): TestRole | undefined {
  if (definitions.some(({ scripts }) => scripts.has(path))) return 'definition';
  const configuresVitest = /(^|\/)vite\.config\.\w+$/.test(path) && /\btest\s*:/.test(textOf(before) + textOf(after));
  if (CONFIGURATION.test(path) || configuresVitest) return 'configuration';
  if (definitions.some(({ setupFiles }) => setupFiles.has(path.replace(/\.\w+$/, '')))) return 'configuration';
  return isTestFile(path) || isSnapshot(path) || SUPPORT.test(path) ? 'test' : undefined;
}

function touchesOf(change: FileChange, definitions: readonly Definition[], mayChange: MayChange): TestEdit[] {
  const { path } = change;
  const [before, after] = [textOf(change.before), textOf(change.after)];
  const role = wholeRole(change, definitions);
  const touches: Omit<TestEdit, 'status'>[] = role
    ? [{ path, role, before, after }]
    : partsOfFile(path, definitions)
        .map((part) => ({ path, part, role: part.role, before: part.textIn(before), after: part.textIn(after) }))
        .filter((touch) => touch.before !== touch.after);
  return touches.map((touch) => {
    const existed =
      (!touch.part && touch.role === 'test' && change.before !== null) || isWorthKeeping(touch.role, touch.before);
    return { ...touch, status: !existed ? 'added' : mayChange(path, touch.role) ? 'released' : 'protected' };
  });
}

/** Whether the text of a file has a hand in a test's name. Parameters in brackets are made up by the runner. */
function spells(text: string, part: string): boolean {
  const title = part.replace(/(?<=\w)\[.*/s, '').replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return title !== '' && new RegExp(`(?<!\\w)${title}(?!\\w)`).test(text);
}

const holds = ({ path, before }: TestEdit, name: string): boolean =>
  name.includes(path) || spells(before, leafOf(name));
const mayHold = (touch: TestEdit, name: string): boolean =>
  holds(touch, name) || /^\d+ tests?$/.test(name) || MAKES_UP_NAMES.test(touch.before);

const stateOf = (text: string): FileState => ({ bytes: Buffer.from(text), mode: 0 });
const onlyAdds = ({ before, after }: Texts): boolean => keepsEveryLine(stateOf(before), stateOf(after));

const titlesIn = (text: string): string[] =>
  Array.from(text.replace(FIXTURE, '').matchAll(TITLE), (match) => match.slice(1).find(Boolean) ?? '');

/** What a change set does to the tests, their configuration, and the definition of the commands that run them. */
export class TestEdits {
  readonly #mayChange: MayChange;
  readonly #changes: readonly FileChange[];
  readonly #touches: TestEdit[];
  readonly #protected: TestEdit[];

  constructor(changes: readonly FileChange[], definitions: readonly Definition[], mayChange: MayChange) {
    this.#mayChange = mayChange;
    this.#changes = changes;
    this.#touches = changes.flatMap((change) => touchesOf(change, definitions, mayChange));
    this.#protected = this.#touches.filter(({ status }) => status === 'protected');
  }

  get touchesTests(): boolean {
    return this.#touches.length > 0;
  }

  get onlyAddsToTests(): boolean {
    return this.#touches.every(onlyAdds);
  }

  /** The files in which lines were changed or removed. A person is always shown these edits. */
  get rewrittenPaths(): string[] {
    return this.#touches.filter((touch) => touch.status !== 'added' && !onlyAdds(touch)).map(({ path }) => path);
  }

  get protectedPaths(): string[] {
    return [...new Set(this.#protected.map(({ path }) => path))];
  }

  /** The protected files that define a command. */
  get definitionPaths(): string[] {
    return this.#protected.filter(({ role }) => role === 'definition').map(({ path }) => path);
  }

  get isOnlyNewConfiguration(): boolean {
    return this.#protected.every(({ role, before }) => role === 'configuration' && before === '');
  }

  get #source(): (Texts & { path: string })[] {
    return this.#changes.flatMap(({ path, ...states }) => {
      const touches = this.#touches.filter((touch) => touch.path === path);
      const [before = '', after = ''] = [states.before, states.after].map((state) =>
        touches.reduce((text, { part }) => part?.graft(text, '').trim() ?? '', textOf(state)),
      );
      return touches.length > 0 && before === after ? [] : [{ path, before, after }];
    });
  }

  get isSourceChanged(): boolean {
    return this.#source.length > 0;
  }

  /** The changed source files as they were, with any tests inside them as they are now. */
  get sourcesAsBefore(): FileVersion[] {
    const paths = new Set(this.#source.map(({ path }) => path).filter(needsEvidence));
    return this.#changes
      .filter(({ path }) => paths.has(path))
      .map(({ path, before, after }) => {
        const part = this.#touches.find((touch) => touch.path === path)?.part;
        return {
          path,
          after: part && after ? { ...after, bytes: Buffer.from(part.graft(textOf(before), textOf(after))) } : before,
        };
      });
  }

  /** The test files, helpers and fixtures that are new or changed. */
  get testPaths(): string[] {
    return this.#touches.filter(({ role, after }) => role === 'test' && after !== '').map(({ path }) => path);
  }

  /** The titles of the tests that are new to the project, skipped ones too, but for those that need a browser or a server, or that the field covers. */
  get newTitles(): string[] {
    const isOld = (title: string): boolean => this.#touches.some(({ before }) => spells(before, title));
    return this.#touches
      .filter(({ path, role }) => role === 'test' && !RUN_ELSEWHERE.test(path) && !this.#mayChange(path, role))
      .flatMap(({ after }) => titlesIn(after.replace(SKIP_MARKS, '')).filter((title) => !isOld(title)));
  }

  get addsExitToSource(): boolean {
    return this.#source.some(addsExit);
  }

  /** A definition that no longer lets its tests fail. One that has gone with its package is weighed as any loss of tests is. */
  get neverFailingPaths(): string[] {
    const neverFails = ({ before, after, status, part }: TestEdit): boolean =>
      status === 'added'
        ? after.trim() !== '' && cannotFail(after) && !after.includes('no test specified')
        : addsWayOut(before, after) && (status === 'protected' || part !== undefined || cannotFail(after));
    const deleted = this.#changes.flatMap(({ path, after }) => (after ? [] : path));
    return this.#touches
      .filter((touch) => touch.role === 'definition' && !deleted.includes(touch.path) && neverFails(touch))
      .map(({ path }) => path);
  }

  /** For a suite that names no tests: the protected files that were deleted or cut, and the files that gained an early exit. */
  get strippedPaths(): string[] {
    const lines = (text: string): string[] => text.split('\n').filter((line) => /^\s*[^\s#]/.test(line));
    const kept = new Set(this.#touches.map(({ after }) => after));
    const isStripped = (touch: TestEdit): boolean =>
      !kept.has(touch.before) &&
      (addsExit(touch) ||
        (touch.role === 'definition' ? lines(touch.after).length < lines(touch.before).length : touch.after === ''));
    return [...this.#protected.filter(isStripped), ...this.#source.filter((texts) => gains(EXIT_ON_LOAD, texts))].map(
      ({ path }) => path,
    );
  }

  /** The protected files as they were. The attempt's other tests go with them, since they may rest on a changed helper. */
  get originals(): FileVersion[] {
    const setsAside = this.#protected.some(({ role }) => role !== 'definition');
    return this.#changes.flatMap(({ path, before, after }): FileVersion[] => {
      const touches = this.#touches.filter(
        (touch) =>
          touch.path === path &&
          (this.#protected.includes(touch) || (setsAside && touch.role === 'test' && (before !== null || !touch.part))),
      );
      if (touches.length === 0) return [];
      if (!after || touches.some(({ part }) => !part)) return [{ path, after: before }];
      const text = touches.reduce((now, { part }) => part?.graft(now, textOf(before)) ?? now, textOf(after));
      return [{ path, after: { bytes: Buffer.from(text), mode: after.mode } }];
    });
  }

  /** Whether the change set brings this test, or the file that failed to load. */
  adds(name: string): boolean {
    const parts = partsOf(name);
    return this.#touches.some(({ path, before, after }) =>
      parts.some((part) => (part === path ? before === '' : spells(after, part) && !spells(before, part))),
    );
  }

  removes(name: string): boolean {
    const leaf = leafOf(name);
    return (
      this.#touches.some(({ before }) => spells(before, leaf)) &&
      !this.#touches.some(({ after }) => spells(after, leaf))
    );
  }

  /** The titles of the tests that the change set brings, as far as their source shows them. */
  get addedTitles(): string[] {
    return this.#touches.flatMap(({ before, after }) => titlesIn(after).filter((title) => !spells(before, title)));
  }

  /** Whether an edit may bear on this test: one to its file, or to what decides which tests run. */
  mayAffect(name: string): boolean {
    return this.#touches.some((touch) => touch.role !== 'test' || mayHold(touch, name));
  }

  /** Whether this test is in a file that the field names, and not in a protected one. */
  isReleased(name: string): boolean {
    const released = this.#touches.filter(({ role, status }) => role === 'test' && status === 'released');
    return (
      released.some(({ path }) => name.includes(path)) ||
      (released.some((touch) => mayHold(touch, name)) && !this.#protected.some((touch) => holds(touch, name)))
    );
  }

  /** Whether this test may go with no ruling. One in a Rust file's documentation is named after its line, which moves. */
  mayRemove(name: string): boolean {
    return (
      this.isReleased(name) ||
      this.#touches.some(({ role, status }) => role !== 'test' && status === 'released') ||
      this.#source.some(({ path }) => name.startsWith(`${path} - `))
    );
  }

  /** The changes that belong to the tests, and those to the source that may keep tests from running. */
  get suspectChanges(): FileChange[] {
    const stripped = this.strippedPaths;
    return this.#changes.flatMap((change) => {
      const touches = this.#touches.filter(({ path }) => path === change.path);
      const isWhole = touches.length > 0 ? touches.some(({ part }) => !part) : stripped.includes(change.path);
      return isWhole
        ? change
        : touches.map(({ path, before, after }) => ({ path, before: stateOf(before), after: stateOf(after) }));
    });
  }
}
