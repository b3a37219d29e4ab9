import { expect, test } from 'vitest';
import { buildsBefore } from '../../src/workspace/exec/built-output.ts';
import { detectBuildChecks, detectSuites } from '../../src/workspace/exec/detect-tests.ts';
import { Project } from '../support/project.ts';

const MANIFEST = '{ "scripts": { "test": "node --test" } }';

test.each([
  ['npm test', { 'package.json': `\uFEFF${MANIFEST}` }],
  ['pnpm test', { 'package.json': MANIFEST, 'pnpm-lock.yaml': '' }],
  ['yarn test', { 'package.json': MANIFEST, 'yarn.lock': '' }],
  ['yarn test', { 'package.json': '{ "packageManager": "yarn@4.1.0", "scripts": { "test": "jest" } }' }],
  ['bun run test', { 'package.json': MANIFEST, 'bun.lock': '' }],
  ['bun test', { 'package.json': '{}', 'bun.lockb': '', 'src/a/a.test.ts': '' }],
  ['bun test', { 'package.json': '{ "packageManager": "bun@1.2.0" }', 'a.test.ts': '' }],
  [undefined, { 'package.json': '{}', 'bun.lock': '', 'index.ts': '' }],
  [
    'cd apps/a && bun run test',
    { 'package.json': '{}', 'bun.lock': '', 'apps/a/package.json': MANIFEST, 'apps/a/a.test.ts': '' },
  ],
  ['deno task test', { 'deno.jsonc': '{\n// All.\n"tasks": { "test": { "command": "deno test" } } }' }],
  ['deno test -A', { 'deno.json': '{}', 'main_test.ts': '' }],
  ['bundle exec rspec', { Gemfile: '', Rakefile: '', 'spec/models/a_spec.rb': '', Makefile: 'test:\n' }],
  ['rake test', { Rakefile: '', 'test/test_a.rb': '' }],
  [undefined, { Gemfile: '', Rakefile: '', 'spec/a.md': '' }],
  ['composer run test', { 'composer.json': '{ "scripts": { "all": ["@test"], "test": "phpunit" } }' }],
  ['vendor/bin/phpunit', { 'composer.json': '{ "require-dev": { "phpunit/phpunit": "*" } }', 'phpunit.xml.dist': '' }],
  ['python3 -m pytest', { 'pyproject.toml': '[tool.pytest.ini_options]' }],
  ['.venv/bin/python -m pytest', { 'tests/test_a.py': '', '.venv/bin/python': '' }],
  ['cd api && ../.venv/bin/python -m pytest', { 'api/pytest.ini': '', 'api/test_a.py': '', '.venv/bin/python': '' }],
  ['cd api && uv run pytest', { 'api/pytest.ini': '', 'api/test_a.py': '', 'api/uv.lock': '', '.venv/bin/python': '' }],
  ['python3 manage.py test', { 'manage.py': '' }],
  ['python3 -m unittest discover -s tests', { 'tests/test_a.py': 'import unittest' }],
  ['cargo test --workspace', { 'Cargo.toml': '[package]\n[workspace]', 'crates/a/Cargo.toml': '' }],
  ['cmake -S . -B build && cmake --build build && ctest --test-dir build', { 'CMakeLists.txt': 'enable_testing()' }],
  ['./mvnw -B --fail-at-end test', { 'pom.xml': '', mvnw: '', 'core/pom.xml': '' }],
  ['./gradlew test', { 'settings.gradle.kts': '', gradlew: '' }],
  ['dotnet test', { 'App.sln': '' }],
  [['npm test', 'python3 -m pytest'], { 'package.json': MANIFEST, 'tests/test_a.py': '' }],
  [
    ['cd frontend && yarn test', 'cd backend && go test ./...'],
    { 'frontend/package.json': MANIFEST, 'frontend/yarn.lock': '', 'backend/go.mod': '' },
  ],
  ['npm test', { 'package.json': MANIFEST, 'packages/a/package.json': MANIFEST, 'examples/go.mod': '' }],
  ['make test', { Makefile: 'test:\n', 'api/go.mod': '' }],
  ['make test', { Makefile: 'test:\n\t$(CMAKE) --build build\n', 'CMakeLists.txt': 'enable_testing()' }],
  ['make test', { Makefile: 'test:\n\t./gradlew test\n', 'build.gradle': '', gradlew: '' }],
  ['mvn -B --fail-at-end test', { 'pom.xml': '', 'build.gradle': '' }],
  [
    'python3 -m unittest discover',
    { 'test.py': 'import unittest\nclass A(unittest.TestCase): pass', 'tox.ini': 'pytest' },
  ],
  [undefined, { 'test.py': 'print(1)' }],
  [['make test', 'mvn -B --fail-at-end test'], { Makefile: 'test:\n\t./demo\n', 'pom.xml': '' }],
  ['cargo test', { 'Cargo.toml': '' }],
  ['go test ./...', { 'go.mod': '' }],
  ['make test', { Makefile: 'all:\r\ntest: all\r\n\t./run\r\n', 'package.json': '{ broken' }],
  [undefined, { 'package.json': '{ "scripts": { "test": "echo \\"Error: no test specified\\" && exit 1" } }' }],
  [undefined, { Makefile: 'test := 1\nlatest:\n' }],
])('%s is detected from %j', (command, files) => {
  expect(detectSuites(new Project({ files, git: false }).root)).toEqual([command ?? []].flat());
});

test('build and type-check scripts are found, unless they publish', () => {
  const scripts = (more) => JSON.stringify({ scripts: { lint: 'x', typecheck: 'tsc', ...more } });
  const files = {
    'web/package.json': scripts({ build: 'vite build' }),
    'api/package.json': scripts({ build: 'tsc && npm publish' }),
  };
  expect(detectBuildChecks(new Project({ files, git: false }).root)).toEqual([
    'cd api && npm run typecheck',
    'cd web && npm run typecheck',
    'cd web && npm run build',
  ]);
});

test.each([
  [{ pretest: 'npm run build' }, {}, ['typecheck']],
  [{ test: 'yarn typecheck && tsc -b && node --test' }, {}, []],
  [{ pretest: 'npm run build:icons' }, {}, ['build', 'typecheck']],
  [{ pretest: 'npm run build', test: 'true' }, {}, ['build', 'typecheck']],
  [{ pretest: 'yarn build' }, { '.yarnrc.yml': '' }, ['build', 'typecheck']],
])('with %j and %j, the checks that the tests do not run already are %j', (more, others, names) => {
  const scripts = { build: 'tsc -b', typecheck: 'tsc --noEmit', test: 'node --test', ...more };
  const { root } = new Project({ files: { ...others, 'package.json': JSON.stringify({ scripts }) }, git: false });
  expect(detectBuildChecks(root)).toEqual(names.map((name) => `npm run ${name}`));
});

const built = (scripts = {}, fields = {}) =>
  JSON.stringify({
    name: 'pond',
    main: 'dist/index.js',
    scripts: { build: 'tsc', test: 'node --test', ...scripts },
    ...fields,
  });
const LOADS_DIST = { 'package.json': built(), 'test/a.test.js': "import '../dist/a.js';" };
const SIBLINGS = {
  'package.json': MANIFEST,
  'packages/pond/package.json': built(),
  'packages/app/package.json': '{ "dependencies": { "pond": "*" } }',
};

test.each([
  ['a path into dist', LOADS_DIST, ['npm run build']],
  ['compiled tests', { 'package.json': built({ test: 'node --test out/' }), '.gitignore': '/out' }, ['npm run build']],
  ["the package's own name", { 'package.json': built(), 'test/a.js': "import a from 'pond';" }, ['npm run build']],
  ['a sibling package', SIBLINGS, ['cd packages/pond && npm run build']],
  ['a sibling that is mapped to its source', { ...SIBLINGS, 'vitest.config.ts': 'alias: {}' }, []],
  ['the source', { 'package.json': built(), 'test/a.test.js': "import '../src/a.js';" }, []],
  ['a lib that is no output', { 'package.json': built(), 'test/a.test.js': "import '../lib/a.js';" }, []],
  ['what pretest builds', { ...LOADS_DIST, 'package.json': built({ pretest: 'npm run build' }) }, []],
  [
    'what only a type check precedes',
    { ...LOADS_DIST, 'package.json': built({ pretest: 'tsc --noEmit' }) },
    ['npm run build'],
  ],
])('the builds before tests that load %s', (_, files, builds) => {
  const { root } = new Project({ files, git: false });
  expect(buildsBefore(root, 'npm test')).toEqual(builds);
  expect(
    ['npm run lint', 'npm run build && npm test', 'go test ./...'].flatMap((one) => buildsBefore(root, one)),
  ).toEqual([]);
});
