// The folders of a project that may hold a package.
import { join, relative } from 'node:path';
import { z } from 'zod';
import { cannotFail, scriptsOf } from '../../core/gate/definition.ts';
import { isToolFolder } from '../../core/rules/artifacts.ts';
import { commandsIn, quote } from '../../core/rules/commands.ts';
import { checkingScripts } from '../../core/rules/project-commands.ts';
import { parseJson } from '../../core/text/json.ts';
import { readText } from '../files/files.ts';
import { entriesOf } from '../files/listing.ts';

const MAX_FOLDERS = 60;
/** These hold a package each, one level further down. */
const GROUPS = /^(apps|packages|services|libs|crates)$/;
const NOT_THE_PRODUCT =
  /^(docs?|examples?|samples?|demos?|templates?|fixtures?|tests?|e2e|bench\w*|third.party|external|tools|scripts|site|website|src|lib)$/i;

export class Folder {
  readonly root: string;
  readonly path: string;
  readonly names: string[];

  constructor(root: string, path: string) {
    this.root = root;
    this.path = path;
    this.names = entriesOf(join(root, path)).map(({ name }) => name);
  }

  has(...names: string[]): boolean {
    return names.some((name) => this.names.includes(name));
  }

  text(name: string): string {
    return (this.has(name) && readText(this.root, join(this.path, name))) || '';
  }

  child(name: string): Folder {
    return new Folder(this.root, join(this.path, name));
  }

  children(): Folder[] {
    const entries = entriesOf(join(this.root, this.path)).filter(
      (entry) => entry.isDirectory() && !isToolFolder(entry.name),
    );
    return entries.slice(0, MAX_FOLDERS).map(({ name }) => this.child(name));
  }

  /** A command that runs here. */
  running(command: string): string {
    return this.path === '.' ? command : `cd ${quote(this.path)} && ${command}`;
  }
}

export function managerOf(folder: Folder): string {
  const top = new Folder(folder.root, '.');
  const manifest = parseJson(folder.text('package.json'), z.object({ packageManager: z.string() }));
  const declared = 'value' in manifest ? /^(npm|pnpm|yarn)@/.exec(manifest.value.packageManager)?.[1] : undefined;
  const locked = folder.has('pnpm-lock.yaml', 'yarn.lock', 'package-lock.json') ? folder : top;
  return declared ?? (locked.has('pnpm-lock.yaml') ? 'pnpm' : locked.has('yarn.lock') ? 'yarn' : 'npm');
}

/** The project's top, and the folders that may be packages of their own. A submodule is another project. */
export function foldersOf(root: string): Folder[] {
  const top = new Folder(root, '.');
  const inner = top.children().filter(({ path }) => !NOT_THE_PRODUCT.test(path));
  const all = inner.flatMap((folder) => (GROUPS.test(folder.path) ? folder.children() : folder));
  return [top, ...all.filter((folder) => !folder.has('.git')).slice(0, MAX_FOLDERS)];
}

// Finds a project's test suites, and its build and type-check scripts, by its manifests.

const PYTHON_TEST = /^test_.*\.py$|_test\.py$|^tests\.py$/;
const BUILD_CHECK = / run (build|type-?check|check[:-]types)$/;

function node(folder: Folder): string | undefined {
  const { test } = scriptsOf(folder.text('package.json'));
  return test === undefined || cannotFail(test) ? undefined : `${managerOf(folder)} test`;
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
  const home = places.find(({ names }) => names.some((name) => PYTHON_TEST.test(name)));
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
  const tests =
    home?.names
      .filter((name) => PYTHON_TEST.test(name))
      .slice(0, 5)
      .map((name) => home.text(name)) ?? [];
  if (usesPytest || !home || !tests.every((text) => /\bunittest\b/.test(text) && !/^def test|\bpytest\b/m.test(text)))
    return launcher ? `${launcher}pytest` : `${interpreter} -m pytest`;
  return `${interpreter} -m unittest discover${home.has('__init__.py') || home === folder ? '' : ` -s ${home.path.slice(folder.path === '.' ? 0 : folder.path.length + 1)}`}`;
}

function make(folder: Folder): string | undefined {
  const rules = ['GNUmakefile', 'makefile', 'Makefile'].map((file) => folder.text(file)).join('\n');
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
  { command: /\b(npm|pnpm|yarn) /, source: /\.([cm]?[jt]sx?|vue|svelte)$/, find: node },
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
    find: (folder) =>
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
  const wrapper = !ofTop.slice(0, 4).some(Boolean) && make(top);
  if (wrapper) return [wrapper];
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

/** The build and type-check scripts: those at the top, or else those of each package. */
export function detectBuildChecks(root: string): string[] {
  const [ofTop = [], ...ofInner] = foldersOf(root).map((folder) =>
    checkingScripts((name) => folder.text(name))
      .filter((name) => isBuildCheck(` run ${name}`) && !cannotFail(scriptsOf(folder.text('package.json'))[name] ?? ''))
      .map((name) => folder.running(`${managerOf(folder)} run ${name}`)),
  );
  return ofTop.length > 0 ? ofTop : ofInner.flat();
}
