// Tests that load what a `build` script writes would judge the code as it was at the last build.
import ignore from 'ignore';
import { z } from 'zod';
import { scriptsOf } from '../../core/gate/definition.ts';
import { commandsIn } from '../../core/rules/commands.ts';
import { checkingScripts } from '../../core/rules/project-commands.ts';
import { parseJson } from '../../core/text/json.ts';
import { type Folder, foldersOf, managerOf } from './folders.ts';

const OUTPUT_FOLDERS = ['dist', 'build', 'lib', 'out'];
const TEST_FOLDERS = ['test', 'tests', '__tests__', 'spec'];
const MAX_TEST_FILES = 40;
const SCRIPT_FILE = /\.[cm]?[jt]sx?$/;
const BUILDS_ITSELF = /\b((run|yarn|pnpm|run-s|npm-run-all)( -\S+)* (build|compile)|tsc(?![^&|;]*--noEmit)|turbo|nx)\b/;
const CONFIGURATION = /^((vite|vitest|jest)\.config\.\w+|tsconfig(\.\w+)?\.json|package\.json)$/;
const MAPS_TO_SOURCE = /\balias\b|moduleNameMapper|"paths"/;
const RUNS_JAVASCRIPT = /^(npm|pnpm|yarn|bun|npx|node|vitest|jest|mocha)$/;
const IS_NO_TEST = /^(build|lint|format|type-?check|check|generate|install|eslint|prettier|biome|tsc)(:|$)/;

const Manifest = z.object({ name: z.string(), main: z.unknown().optional(), exports: z.unknown().optional() });

/** A package's test scripts, and a sample of its test files. */
function testsOf(folder: Folder): string {
  const scripts = Object.entries(scriptsOf(folder.text('package.json'))).filter(([name]) => /^test(:|$)/.test(name));
  const places = TEST_FOLDERS.map((name) => folder.child(name)).flatMap((place) => [place, ...place.children()]);
  const files = [folder, ...places]
    .flatMap((place) => place.names.map((name) => ({ place, name })))
    .filter(({ place, name }) => SCRIPT_FILE.test(name) && (place !== folder || /(^|\.)(test|spec)\./.test(name)))
    .slice(0, MAX_TEST_FILES);
  return [
    ...scripts.map(([, script]) => `'${script.replaceAll(' ', "' '")}'`),
    ...files.map(({ place, name }) => place.text(name)),
  ].join('\n');
}

/** Whether a package's output is loaded by its path, or by the package's name from its own tests or another package. */
function isOutputLoaded(folder: Folder, all: readonly Folder[]): boolean {
  const ignored = ignore().add([...new Set([all[0], folder])].map((one) => one?.text('.gitignore') ?? '').join('\n'));
  const outputs = OUTPUT_FOLDERS.filter((name) => name === 'dist' || ignored.ignores(`${name}/index.js`));
  const inOutput = new RegExp(`['"\`](\\.{1,2}/)*(${outputs.join('|')})[/'"\`]`);
  const tests = testsOf(folder);
  if (inOutput.test(tests)) return true;

  const manifest = parseJson(folder.text('package.json'), Manifest);
  if (!('value' in manifest)) return false;
  const { name, main, exports } = manifest.value;
  const entries = JSON.stringify([main, exports]);
  if (!inOutput.test(entries) || entries.includes('src/')) return false;
  const isImported =
    [name, '..', '../'].some((path) =>
      [`'`, `"`].some((mark) => ['from ', 'require('].some((word) => tests.includes(word + mark + path + mark))),
    ) || all.some((other) => other !== folder && other.text('package.json').includes(`"${name}":`));
  const isMapped = (one: Folder): boolean =>
    one.names.some((file) => CONFIGURATION.test(file) && MAPS_TO_SOURCE.test(one.text(file)));
  return isImported && !all.some(isMapped);
}

/** The builds whose output the project's tests load, and which its `test` script does not run itself. */
function buildsForTests(root: string): string[] {
  const all = foldersOf(root);
  const hasBuild = (folder: Folder): boolean => checkingScripts((name) => folder.text(name)).includes('build');
  const buildsItself = (folder: Folder): boolean => {
    const { pretest, test } = scriptsOf(folder.text('package.json'));
    return BUILDS_ITSELF.test(`${pretest}; ${test}`);
  };
  const [top] = all;
  if (!top || buildsItself(top)) return [];
  const loaded = all.filter((folder) => hasBuild(folder) && !buildsItself(folder) && isOutputLoaded(folder, all));
  // A build at the top knows the order of the packages below.
  return (loaded.length > 0 && hasBuild(top) ? [top] : loaded).map((folder) =>
    folder.running(`${managerOf(folder)} run build`),
  );
}

/** The builds that must run before `command`, as a `pretest` script would. */
export function buildsBefore(root: string, command: string): string[] {
  const words = commandsIn(command).flat();
  const isTest = words.some((word) => RUNS_JAVASCRIPT.test(word)) && !words.some((word) => IS_NO_TEST.test(word));
  return isTest ? buildsForTests(root) : [];
}
