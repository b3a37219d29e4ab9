// Set-up with the real package managers, in the sandbox. Every dependency is local.
import { execSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { manifest } from '../support/calculator.ts';
import { Project, statuses } from '../support/project.ts';
import { create, patch, replies } from '../support/replies.ts';

const PLAN = '## Task 1: Depend on seven\n\nUse it.\n';

/** Runs one task, in a project that has been readied with `prepare`. */
async function afterTask(files, prepare, calls) {
  const project = new Project({ files: { 'test.sh': null, 'plan.md': PLAN, ...files }, script: replies(1, calls) });
  execSync(prepare, { cwd: project.root, stdio: 'pipe' });
  if (project.changes().length > 0) project.commit('Prepare');
  project.sandbox = 'on';
  project.env.GOPROXY = 'off';
  const status = await project.run({ maxAttempts: 1 });
  expect([status.reason, statuses(status), project.changes()]).toEqual([null, ['completed'], []]);
  return project;
}

describe('Go', () => {
  const library = (name) => ({
    [`tools/${name}/go.mod`]: `module example.invalid/${name}\n`,
    [`tools/${name}/${name}.go`]: `package ${name}\nconst Value = 7\n`,
  });
  const files = {
    ...library('six'),
    ...library('seven'),
    'doc.go': 'package calc\n',
    // A first `go test` would spend ten seconds on the standard library.
    'plan.md': `Test: \`go build .\`\n\n${PLAN}`,
  };
  const MODULE = 'module example.invalid/calc';
  const place = (name) => `replace example.invalid/${name} => ./tools/${name}`;
  const need = (name) => [`require example.invalid/${name} v0.0.0`, place(name)];
  const add = (...lines) => patch('go.mod', '@@', ` ${MODULE}`, ...lines.map((line) => `+${line}`));
  const use = (name) => `package calc; import _ "example.invalid/${name}"`;

  test('keeps a go.mod that builds as it was written, with no version and an unused requirement', async () => {
    const lines = [...need('seven'), ...need('six')];
    const project = await afterTask({ ...files, 'go.mod': `${MODULE}\n` }, 'true', [
      add(...lines),
      create('calc.go', use('seven')),
    ]);
    expect([project.read('go.mod'), project.filesOf()]).toEqual([
      `${[MODULE, ...lines].join('\n')}\n`,
      ['calc.go', 'go.mod'],
    ]);
  });

  test('adds the requirement that the build lacks, drops none, and commits vendor/', async () => {
    const before = { ...files, 'six.go': use('six'), 'go.mod': [MODULE, 'go 1.19', ...need('six'), ''].join('\n') };
    const project = await afterTask(before, 'go mod vendor', [add(place('seven')), create('calc.go', use('seven'))]);
    expect(project.warnings()).toEqual([]);
    expect(project.read('go.mod')).toMatch(/go 1\.19\n.*seven v0.*six v0/s);
    expect(project.filesOf()).toEqual([
      'calc.go',
      'go.mod',
      'vendor/example.invalid/seven/seven.go',
      'vendor/modules.txt',
    ]);
  });
});

test('Bun installs for a project that only declares it, and its lock file is committed', async () => {
  const files = {
    '.gitignore': 'node_modules\n',
    'package.json': manifest({ name: 'calc', packageManager: 'bun@1.2.0' }),
    'tools/seven/package.json': manifest({ name: 'seven', version: '1.0.0' }),
    'tools/seven/index.js': 'module.exports = 7;',
  };
  const project = await afterTask(files, 'true', [
    patch('package.json', '@@', '   "name": "calc",', '+  "dependencies": { "seven": "file:tools/seven" },'),
    create('seven.test.ts', "import seven from 'seven';", "test('is seven', () => expect(seven).toBe(7));"),
  ]);
  expect(project.filesOf()).toEqual(['bun.lock', 'package.json', 'seven.test.ts']);
});

test("Bundler installs a gem although the system's are read-only, and its lock file is committed", async () => {
  const files = {
    Gemfile: "source 'https://gems.invalid'\n# gems\n",
    'plan.md': `Test: \`bundle exec ruby test.rb\`\n\n${PLAN}`,
    'test.rb': "require 'bundler'\nBundler.require\n",
    'tools/lib/seven.rb': 'SEVEN = 7\n',
    'tools/seven.gemspec':
      "Gem::Specification.new('seven', '1.0') { |s| s.summary = s.author = 'x'; s.files = ['lib/seven.rb'] }\n",
  };
  const prepare =
    'bundle lock --local && mkdir -p vendor/cache && cd tools && gem build -o ../vendor/cache/seven-1.0.gem';
  const project = await afterTask(files, prepare, [
    patch('Gemfile', '@@', ' # gems', "+gem 'seven'"),
    create('use.rb', 'puts SEVEN'),
  ]);
  expect(project.filesOf()).toEqual(['Gemfile', 'Gemfile.lock', 'use.rb']);
});
