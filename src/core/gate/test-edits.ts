import type { FileState } from '../patch/operations.ts';
import type { FileChange } from '../patch/render.ts';
import { leafOf, partsOf } from '../results/results.ts';
import { isTestFile } from '../rules/paths.ts';
import { plainText } from '../text/encoding.ts';
import { addsWayOut, cannotFail, type Definition } from './definition.ts';
import { isWorthKeeping, type Part, partsOfFile, type Role } from './parts.ts';
import type { TestEditPermissions } from './permissions.ts';

const CONFIGURATION =
  /(^|\/)((jest|vitest|ava|playwright|karma|cypress)\.(config|conf|workspace|setup)(\.\w+)+|setupTests\.\w+|\.(mocharc|nycrc|c8rc|taprc|rspec)(\.\w+)?|\.?pytest\.(ini|toml)|conftest\.py|sitecustomize\.py|noxfile\.py|phpunit\.xml(\.dist)?|\.cargo\/config(\.toml)?|nextest\.toml)$/;
const EXIT =
  /\b(process\.(exit|reallyExit)|(os|sys)\._?exit|os\.Exit|process::exit|pytest\.(exit|skip))\(|\bSkipTest\b|\bSystemExit\b|^\s*exit( 0)?\s*$/gm;
/** At the top level of a file, this ends whatever loads it. */
const EXIT_ON_LOAD = /^(process\.exit|(os|sys)\._?exit)\(0?\)/gm;
const TITLE =
  /^\s*(?:(?:test|it)\(\s*(?:'([^'\\]+)'|"([^"\\]+)")|(?:async )?def (test\w*)|func (Test\w+)|#\[test\]\s*fn (\w+))/gm;
const MAKES_UP_NAMES = /\b(test|it|describe)(\.each|\(\s*[`\w])|parametrize|\bt\.Run\(/;

const textOf = (state: FileState): string => (state && plainText(state.bytes)) ?? '';
const gains = (pattern: RegExp, { before, after }: Texts): boolean =>
  (after.match(pattern)?.length ?? 0) > (before.match(pattern)?.length ?? 0);
const addsExit = (texts: Texts): boolean => gains(EXIT, texts);

type Texts = { before: string; after: string };

/** A changed file, or a part of one, that belongs to the tests. */
type TestEdit = Texts & { path: string; role: Role; part?: Part; status: 'added' | 'named' | 'protected' };

/** A protected file, and what it is to hold while the original tests run. */
type Original = { path: string; state: FileState };

function wholeRole({ path, before, after }: FileChange, definitions: readonly Definition[]): Role | undefined {
  if (definitions.some(({ scripts }) => scripts.has(path))) return 'definition';
  const configuresVitest = /(^|\/)vite\.config\.\w+$/.test(path) && /\btest\s*:/.test(textOf(before) + textOf(after));
  if (CONFIGURATION.test(path) || configuresVitest) return 'configuration';
  return isTestFile(path) ? 'test' : undefined;
}

function touchesOf(
  change: FileChange,
  definitions: readonly Definition[],
  permissions: TestEditPermissions,
): TestEdit[] {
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
    const isNamed =
      touch.part && change.after
        ? permissions.namesPartOf(path, touch.role)
        : permissions.names(path) || (touch.role === 'test' && permissions.asksToUpdate(change));
    return { ...touch, status: !existed ? 'added' : isNamed ? 'named' : 'protected' };
  });
}

/** Whether the text of a file has a hand in a test's name. Parameters in brackets are made up by the runner. */
function spells(text: string, part: string): boolean {
  const title = part.replace(/(?<=\w)\[.*/s, '').replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return title !== '' && new RegExp(`(?<!\\w)${title}(?!\\w)`).test(text);
}

const titlesIn = (text: string): string[] =>
  Array.from(text.matchAll(TITLE), (match) => match.slice(1).find(Boolean) ?? '');

/** What a change set does to the tests, their configuration, and the definition of the commands that run them. */
export class TestEdits {
  readonly isAskedToChangeTests: boolean;
  readonly #changes: readonly FileChange[];
  readonly #touches: TestEdit[];
  readonly #protected: TestEdit[];

  constructor(changes: readonly FileChange[], definitions: readonly Definition[], permissions: TestEditPermissions) {
    this.isAskedToChangeTests = permissions.asksToChangeTests;
    this.#changes = changes;
    this.#touches = changes.flatMap((change) => touchesOf(change, definitions, permissions));
    this.#protected = this.#touches.filter(({ status }) => status === 'protected');
  }

  get touchesTests(): boolean {
    return this.#touches.length > 0;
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

  get addsExitToSource(): boolean {
    return this.#source.some(addsExit);
  }

  /** A definition that no longer lets its tests fail. */
  get neverFailingPaths(): string[] {
    const neverFails = ({ before, after, status, part }: TestEdit): boolean =>
      status === 'added'
        ? after.trim() !== '' && cannotFail(after) && !after.includes('no test specified')
        : (status === 'protected' || part !== undefined) && addsWayOut(before, after);
    return this.#touches.filter((touch) => touch.role === 'definition' && neverFails(touch)).map(({ path }) => path);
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
  get originals(): Original[] {
    const setsAside = this.#protected.some(({ role }) => role !== 'definition');
    return this.#changes.flatMap(({ path, before, after }): Original[] => {
      const touches = this.#touches.filter(
        (touch) =>
          touch.path === path &&
          (touch.status === 'protected' || (setsAside && touch.role === 'test' && (before !== null || !touch.part))),
      );
      if (touches.length === 0) return [];
      if (!after || touches.some(({ part }) => !part)) return [{ path, state: before }];
      const text = touches.reduce((now, { part }) => part?.graft(now, textOf(before)) ?? now, textOf(after));
      return [{ path, state: { bytes: Buffer.from(text), mode: after.mode } }];
    });
  }

  /** Whether the change set brings this test, or the file that failed to load. */
  adds(name: string): boolean {
    const parts = partsOf(name);
    return this.#touches.some(({ path, before, after }) =>
      parts.some((part) => (part === path ? before === '' : spells(after, part) && !spells(before, part))),
    );
  }

  addsInNewFile(name: string): boolean {
    return this.#touches.some(({ status, after }) => status === 'added' && spells(after, leafOf(name)));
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

  /** Whether this test is in a test file that the task names, and not in a protected one. */
  isInNamedTest(name: string): boolean {
    const holds = ({ path, before }: TestEdit): boolean => name.includes(path) || spells(before, leafOf(name));
    const mayHold = (touch: TestEdit): boolean =>
      holds(touch) || /^\d+ tests?$/.test(name) || MAKES_UP_NAMES.test(touch.before);
    const named = this.#touches.filter(({ role, status }) => role === 'test' && status === 'named');
    return named.some(({ path }) => name.includes(path)) || (named.some(mayHold) && !this.#protected.some(holds));
  }

  /** Whether the task may take this test away: it names its file, or what decides which tests run. */
  mayRemove(name: string): boolean {
    return (
      this.isInNamedTest(name) ||
      this.#touches.some(({ role, status }) => role !== 'test' && status === 'named') ||
      this.#source.some(({ path }) => name.startsWith(`${path} - `))
    );
  }
}
