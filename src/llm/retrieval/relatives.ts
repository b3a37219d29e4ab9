import { posix } from 'node:path';
import { isTestFile } from '../../core/rules/paths.ts';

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
export const partnersOf = (path: string, namesakes: readonly string[]): string[] =>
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
