// Finds a project's test suites, and its build and type-check scripts, by its manifests.
import { join, relative } from 'node:path';
import { cannotFail, scriptsOf } from '../../core/gate/definition.ts';
import { SCRIPT_TESTS } from '../../core/results/results.ts';
import { commandsIn } from '../../core/rules/commands.ts';
import { checkingScripts } from '../../core/rules/project-commands.ts';
import { Folder, foldersOf, managerOf } from './folders.ts';

const PYTHON_TEST = /^test_.*\.py$|_test\.py$|^tests\.py$/;
const BUILD_CHECK = / run (build|type-?check|check[:-]types)$/;

const hasTestScript = (manifest: string): boolean => !cannotFail(scriptsOf(manifest).test ?? '');

/** Bun and Deno have runners of their own, which need no script, and fail where there are no tests. */
function javascript(folder: Folder): string | false {
  const manager = managerOf(folder);
  if (hasTestScript(folder.text('package.json'))) return manager === 'bun' ? 'bun run test' : `${manager} test`;
  if (hasTestScript(folder.text('deno.json') || folder.text('deno.jsonc'))) return 'deno task test';
  if (folder.has('deno.json', 'deno.jsonc')) return folder.holds(SCRIPT_TESTS) && 'deno test -A';
  // The packages of a workspace may each have a script for another runner.
  const hasScripts = (): boolean => foldersOf(folder.root).some((one) => hasTestScript(one.text('package.json')));
  return manager === 'bun' && folder.has('package.json') && !hasScripts() && folder.holds(SCRIPT_TESTS) && 'bun test';
}

function ruby(folder: Folder): string | false {
  const launcher = folder.has('Gemfile') ? 'bundle exec ' : '';
  if (folder.child('spec').holds(/_spec\.rb$/)) return `${launcher}rspec`;
  return (
    folder.has('Rakefile') && folder.child('test').holds(/_(test|spec)\.rb$|^test_.*\.rb$/) && `${launcher}rake test`
  );
}

function php(folder: Folder): string | false {
  // Without `run`, Composer looks for the name among its plugins, and refuses to do that as root.
  if (hasTestScript(folder.text('composer.json'))) return 'composer run test';
  const program = folder.text('composer.json').includes('phpunit') ? 'vendor/bin/phpunit' : 'phpunit';
  return folder.has('phpunit.xml', 'phpunit.xml.dist', 'phpunit.dist.xml') && program;
}

function python(folder: Folder, isAlone: boolean): string | undefined {
  const isProject = folder.has(
    'pyproject.toml',
    'setup.py',
    'setup.cfg',
    'requirements.txt',
    'manage.py',
    'pytest.ini',
  );
  if (folder.path !== '.' && !isProject) return undefined;
  const settings = ['pyproject.toml', 'setup.cfg', 'tox.ini', 'requirements.txt', 'requirements-dev.txt'].map((name) =>
    folder.text(name),
  );
  const places = [folder, ...['tests', 'test', 'tests/unit'].map((name) => folder.child(name))];
  const usesPytest =
    folder.has('pytest.ini') ||
    places.some((place) => place.has('conftest.py')) ||
    /\bpytest\b/.test(settings.join('\n'));
  // Many a `test.py` is only somebody's scratch file.
  const testsIn = (place: Folder): string[] =>
    place.names.filter(
      (name) => PYTHON_TEST.test(name) || (name === 'test.py' && /\bTestCase\b/.test(place.text(name))),
    );
  const home = places.find((place) => testsIn(place).length > 0);
  // A package with no lock file of its own may share the environment at the project's top.
  const homes = folder.has('uv.lock', 'poetry.lock') ? [folder.path] : [folder.path, '.'];
  const venv = homes
    .flatMap((path) => [join(path, '.venv'), join(path, 'venv')])
    .find((path) => new Folder(folder.root, `${path}/bin`).has('python'));
  const launcher = venv ? '' : folder.has('uv.lock') ? 'uv run ' : folder.has('poetry.lock') ? 'poetry run ' : '';
  const interpreter = venv ? `${relative(folder.path, venv)}/bin/python` : `${launcher}python${launcher ? '' : '3'}`;
  if (folder.has('manage.py') && !usesPytest) return `${interpreter} manage.py test`;
  // Beside another language's suite, a mention of pytest is not enough.
  if (!home && !(usesPytest && (isAlone || folder.children().some((child) => child.has('tests'))))) return undefined;
  const names = home ? testsIn(home) : [];
  const tests = names.slice(0, 5).map((name) => home?.text(name) ?? '');
  // pytest would not find these by itself.
  const isOneFile = names.length === 1 && /^tests?\.py$/.test(names[0] ?? '') && !folder.has('pytest.ini');
  if (
    (usesPytest && !isOneFile) ||
    !home ||
    !tests.every((text) => /\bunittest\b/.test(text) && !/^def test|\bpytest\b/m.test(text))
  )
    return launcher ? `${launcher}pytest` : `${interpreter} -m pytest`;
  return `${interpreter} -m unittest discover${home.has('__init__.py') || home === folder ? '' : ` -s ${home.path.slice(folder.path === '.' ? 0 : folder.path.length + 1)}`}`;
}

const makeRulesOf = (folder: Folder): string =>
  ['GNUmakefile', 'makefile', 'Makefile'].map((file) => folder.text(file)).join('\n');

function make(folder: Folder): string | undefined {
  const rules = makeRulesOf(folder);
  const target = ['test', 'check'].find((name) =>
    new RegExp(`^([\\w.-]+ +)*${name}( +[\\w.-]+)* *:(?!=)`, 'm').test(rules),
  );
  return target && `make ${target}`;
}

type Language = {
  command: RegExp;
  source: RegExp;
  find(folder: Folder, isAlone: boolean): string | false | undefined;
};

const JVM_SOURCE = /\.(java|kt|scala|groovy)$/;

/** For each language: what its commands and source files look like, and how its suite is found in a folder. */
const LANGUAGES: Language[] = [
  { command: /\b(npm|pnpm|yarn|bun|deno) /, source: /\.([cm]?[jt]sx?|vue|svelte)$/, find: javascript },
  {
    command: /\bcargo /,
    source: /\.rs$/,
    // With a package at its root, a workspace would test only that.
    find: (folder) =>
      folder.has('Cargo.toml') &&
      `cargo test${/^\[workspace\]/m.test(folder.text('Cargo.toml')) ? ' --workspace' : ''}`,
  },
  { command: /\bgo test/, source: /\.go$/, find: (folder) => folder.has('go.mod') && 'go test ./...' },
  { command: /python|pytest/, source: /\.pyx?$/, find: python },
  { command: /\b(rspec|rake)\b/, source: /\.rb$/, find: ruby },
  { command: /\b(composer|phpunit)\b/, source: /\.php$/, find: php },
  {
    command: /\bctest\b/,
    source: /\.[ch](c|h|pp|xx)?$/,
    find: (folder) =>
      /\b(enable_testing|include\s*\(\s*CTest)\b/i.test(folder.text('CMakeLists.txt')) &&
      'cmake -S . -B build && cmake --build build && ctest --test-dir build',
  },
  {
    command: /mvnw? /,
    source: JVM_SOURCE,
    find: (folder) => folder.has('pom.xml') && `${folder.has('mvnw') ? './mvnw' : 'mvn'} -B --fail-at-end test`,
  },
  {
    command: /gradlew? /,
    source: JVM_SOURCE,
    // Beside Maven, it would only run the same tests again.
    find: (folder) =>
      !folder.has('pom.xml') &&
      folder.names.some((name) => /^(build|settings)\.gradle(\.kts)?$/.test(name)) &&
      `${folder.has('gradlew') ? './gradlew' : 'gradle'} test`,
  },
  {
    command: /\bdotnet /,
    source: /\.[cf]s$/,
    find: (folder) => folder.names.some((name) => /\.slnx?$|Tests?\.[cf]sproj$/.test(name)) && 'dotnet test',
  },
];

/** Every suite, each run in its own folder. One at the top stands for its language's packages below. */
export function detectSuites(root: string): string[] {
  const [top = new Folder(root, '.'), ...inner] = foldersOf(root);
  const ofTop: (string | false | undefined)[] = [];
  for (const { find } of LANGUAGES) ofTop.push(find(top, !ofTop.some(Boolean)));
  const wrapper = !ofTop.slice(0, 6).some(Boolean) && make(top);
  // A makefile stands for another build only if it calls that.
  const isApart = (suite: string): boolean =>
    !makeRulesOf(top)
      .toLowerCase()
      .includes(/[a-z]+?(?=w? )/.exec(suite)?.[0] ?? '');
  if (wrapper) return [wrapper, ...ofTop.flatMap((suite) => (suite && isApart(suite) ? suite : []))];
  return LANGUAGES.flatMap(
    ({ find }, index) =>
      ofTop[index] ||
      inner.flatMap((folder) => {
        const command = find(folder, false);
        return command ? folder.running(command) : [];
      }),
  );
}

/** Whether two commands are for the same suite, as when a project has gone from `python3 -m pytest` to `uv run pytest`. */
export const isSameSuite = (a: string, b: string): boolean =>
  /^cd .*? && /.exec(a)?.[0] === /^cd .*? && /.exec(b)?.[0] &&
  (a === b || LANGUAGES.some(({ command }) => command.test(a) && command.test(b)));

/** Whether any of the paths is in the language of a suite that was found, and in its folder. */
export function coversAny(suite: string, paths: readonly string[]): boolean {
  const [[first, folder] = []] = commandsIn(suite);
  const inside = first === 'cd' ? paths.filter((path) => path.startsWith(`${folder}/`)) : paths;
  return LANGUAGES.some(({ command, source }) => command.test(suite) && inside.some((path) => source.test(path)));
}

export const isBuildCheck = (command: string): boolean => BUILD_CHECK.test(command);

/** Whether a package's `test` script runs another of its scripts, by name or word for word. */
function isRunByTests(folder: Folder, name: string): boolean {
  const { [name]: script = '', pretest, test } = scriptsOf(folder.text('package.json'));
  // Since version 2, Yarn runs no `pretest`.
  const steps = [new Folder(folder.root, '.').has('.yarnrc.yml') ? '' : pretest, test].join(' && ').split(/ *&& */);
  const isRun = steps.some(
    (step) => step === script || step.replace(/^(npm|pnpm|yarn|bun)( run| -s| --silent)* /, '') === name,
  );
  return isRun && detectSuites(folder.root).includes(folder.running(javascript(folder) || ''));
}

/** The build and type-check scripts that the tests do not run: those at the top, or else those of each package. */
export function detectBuildChecks(root: string): string[] {
  const [ofTop = [], ...ofInner] = foldersOf(root).map((folder) =>
    checkingScripts((name) => folder.text(name))
      .filter((name) => isBuildCheck(` run ${name}`) && !cannotFail(scriptsOf(folder.text('package.json'))[name] ?? ''))
      .map((name) => ({ folder, name })),
  );
  return (ofTop.length > 0 ? ofTop : ofInner.flat())
    .filter(({ folder, name }) => !isRunByTests(folder, name))
    .map(({ folder, name }) => folder.running(`${managerOf(folder)} run ${name}`));
}
