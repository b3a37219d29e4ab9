import { posix } from 'node:path';
import { isTestFile } from '../../core/rules/paths.ts';
import { match, type Terms, termsIn, termsOf } from './terms.ts';

const IMPORT = /(?:from|import|require|include|use|mod)[ \t(]+["'<]?([\w./:@-]{1,200})/g;
const INDEX = /^(index|__init__|mod|main|lib)$/;

/** What a file is about: its name without its ending or any sign of being a test, or the folder that it stands for. */
export function subjectOf(path: string): string {
  const [name = '', folder = ''] = path.toLowerCase().split('/').reverse();
  const stem = name.replace(/(?<=.)\..*/, '').replace(/^test_|[_-](test|spec)$|(?<=.{3})tests?$/, '');
  return (INDEX.test(stem) && folder ? folder : stem).replace(/[_-]/g, '');
}

const isCode = (path: string): boolean => !/\.(md|rst|txt|json|ya?ml|toml|lock|html?|svg)$/i.test(path);

/** The tests of a source file, or the sources of a test. `namesakes` are the files of the same subject. */
const partnersOf = (path: string, namesakes: readonly string[]): string[] =>
  isCode(path) ? namesakes.filter((other) => isCode(other) && isTestFile(other) !== isTestFile(path)) : [];

/** The files that a text imports, in any language: those whose paths end as the import does. */
export function importsOf(path: string, text: string, namesakesOf: (subject: string) => readonly string[]): string[] {
  return Array.from(isCode(path) ? text.matchAll(IMPORT) : [], ([, written = '']) => {
    const asPath = /^\.\.?\//.test(written)
      ? posix.join(posix.dirname(path), written).replace(/\.\w+$/, '')
      : written
          .replace(/\.[ch]\w*$/, '')
          .replace(/^(crate|super)?[.:@/]+/, '')
          .replace(/::|\./g, '/');
    const endsSo = (other: string): boolean =>
      `/${other.replace(/(\/(index|__init__|mod))?\.\w+$/, '')}`.endsWith(`/${asPath}`);
    return namesakesOf(subjectOf(asPath))
      .filter((other) => other !== path && isCode(other) && endsSo(other))
      .slice(0, 1);
  }).flat();
}

/** Of a longer file, only this much is indexed. */
export const INDEXED_BYTES = 48 * 1024;
const KEPT_CHANGES = 1000;
/** A change to more files than this is a sweep, and says little about any of them. */
const MAX_CHANGED_FILES = 30;
const HALF_LIFE_CHANGES = 100;
const SIMILAR_CHANGES = 20;
const SEEDS = 3;
const MAX_NAMESAKES = 8;

/** What each sign is worth. `npm run bench -- recall` measures any change to these. */
export const WEIGHTS = { words: 1, path: 0.5, similar: 0.5, recent: 0.5, partner: 0.3, imported: 0.1 };
export type Sign = keyof typeof WEIGHTS;

export type SearchResult = { path: string; score: number; signs: Record<Sign, number> };

/** A commit, or an earlier task. */
type Change = { message: string; paths: readonly string[] };

/** An index of a project's files and of how they have changed, which finds those that a task is likely to need. */
export class SearchIndex {
  readonly #files = new Map<string, { content: Terms; name: Terms }>();
  readonly #bySubject = new Map<string, Set<string>>();
  /** Oldest first. */
  #changes: { terms: Terms; paths: readonly string[] }[] = [];

  set(path: string, bytes: Uint8Array | undefined): void {
    const namesakes = this.#bySubject.get(subjectOf(path)) ?? new Set();
    const head = bytes?.subarray(0, INDEXED_BYTES);
    this.#bySubject.set(subjectOf(path), namesakes);
    if (head && !head.includes(0)) {
      this.#files.set(path, { content: termsOf(head), name: termsIn(path) });
      namesakes.add(path);
    } else {
      this.#files.delete(path);
      namesakes.delete(path);
    }
  }

  noteChange({ message, paths }: Change): void {
    if (paths.length <= MAX_CHANGED_FILES)
      this.#changes = [...this.#changes.slice(1 - KEPT_CHANGES), { terms: termsIn(message), paths }];
  }

  /** The best `count` files for a task. Those that it names are not among them, but their imports and tests may be. */
  find(task: string, named: readonly string[], read: (path: string) => string, count: number): SearchResult[] {
    const query = termsIn(task, true);
    const files = [...this.#files.values()];
    const [words, path] = [
      match(
        query,
        files.map(({ content }) => content),
      ),
      match(
        query,
        files.map(({ name }) => name),
      ),
    ];
    const [similar, recent] = this.#byHistory(query);
    const results = new Map(
      Array.from(this.#files.keys(), (file, index): [string, SearchResult] => {
        const signs = {
          words: words[index] ?? 0,
          path: path[index] ?? 0,
          similar: similar.get(file) ?? 0,
          recent: recent.get(file) ?? 0,
          partner: 0,
          imported: 0,
        };
        return [file, { path: file, score: 0, signs }];
      }),
    );
    for (const file of named) results.delete(file);

    const ranked = (most: number): SearchResult[] => {
      for (const result of results.values()) result.score = scoreOf(result.signs);
      return [...results.values()]
        .filter(({ score }) => score > 0)
        .sort((a, b) => b.score - a.score || (a.path < b.path ? -1 : 1))
        .slice(0, most);
    };
    const guesses = ranked(SEEDS).map((result, rank) => [result.path, 1 / (rank + 1)] as const);
    for (const [seed, strength] of [...named.slice(0, 10).map((file) => [file, 2] as const), ...guesses]) {
      const relatives = {
        partner: partnersOf(seed, this.#namesakes(subjectOf(seed))),
        imported: importsOf(seed, read(seed), (subject) => this.#namesakes(subject)),
      };
      for (const sign of ['partner', 'imported'] as const)
        for (const { signs } of relatives[sign].flatMap((file) => results.get(file) ?? []))
          signs[sign] = Math.max(signs[sign], strength);
    }
    return ranked(count);
  }

  #namesakes(subject: string): string[] {
    return [...(this.#bySubject.get(subject) ?? [])].slice(0, MAX_NAMESAKES);
  }

  /** By file, from 0 to 1: how much changes that read like the task have touched it, and how much recent ones have. */
  #byHistory(query: Terms): [Map<string, number>, Map<string, number>] {
    const changes = this.#changes;
    const likeness = match(
      query,
      changes.map(({ terms }) => terms),
    );
    const threshold = likeness.toSorted().at(-SIMILAR_CHANGES) ?? 0;
    const tally = (weightOf: (index: number) => number): Map<string, number> => {
      const sums = new Map<string, number>();
      for (const [index, { paths }] of changes.entries())
        for (const path of weightOf(index) > 0 ? paths : [])
          sums.set(path, (sums.get(path) ?? 0) + weightOf(index) / Math.sqrt(paths.length));
      const best = [...sums.values()].reduce((most, sum) => Math.max(most, sum), 0);
      return new Map([...sums].map(([path, sum]) => [path, Math.sqrt(sum / best)]));
    };
    return [
      tally((index) => ((likeness[index] ?? 0) >= threshold ? (likeness[index] ?? 0) ** 2 : 0)),
      tally((index) => 0.5 ** ((changes.length - index) / HALF_LIFE_CHANGES)),
    ];
  }
}

const scoreOf = ({ words, path, similar, recent, partner, imported }: SearchResult['signs']): number =>
  words * WEIGHTS.words +
  path * WEIGHTS.path +
  similar * WEIGHTS.similar +
  recent * WEIGHTS.recent +
  partner * WEIGHTS.partner +
  imported * WEIGHTS.imported;
