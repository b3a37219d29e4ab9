// The readers of test results, on the output of the real runners, each of which runs in the sandbox as a user's would.
import { execSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { leafOf } from '../../src/core/results/results.ts';
import { history, manifest, summaries, warnings } from '../support/calculator.ts';
import { Project, statuses } from '../support/project.ts';
import { patch, replace, replies } from '../support/replies.ts';

const javascript = (script, header = '') => ({
  source: 'calc.js',
  tests: 'test/calc.test.js',
  files: {
    'package.json': manifest({ scripts: { test: script } }),
    'calc.js': '// calc\nexports.two = 2;\n',
    'test/other.test.js': `${header}\nit('test_other', () => {});\n`,
    'test/calc.test.js': `${header}\n// tests
describe('calc', () => {
  it('test_two', () => { console.log('not ok 9 - noise'); require('node:assert').equal(require('../calc.js').two, 2); });
  it.skip('test_later', () => {});
});
`,
  },
  two: (value) => `exports.two = ${value};`,
  testFirst: [
    '// tests',
    "+const three = require('../three.js');",
    "+it('test_three', () => require('node:assert').equal(three, 3));",
  ],
  implement: patch('three.js', '--- /dev/null', '+++ b/three.js', '@@', '+module.exports = 3;'),
});
const NODE = "const { describe, it } = require('node:test');";

const python = (command) => ({
  command,
  source: 'calc.py',
  tests: 'test_calc.py',
  files: {
    'calc.py': '# calc\ntwo = 2\n',
    'test_other.py': 'import pytest\n@pytest.mark.parametrize("text", ["a - b"])\ndef test_other(text): pass\n',
    'test_calc.py':
      '# tests\nimport calc, pytest\nclass TestCalc:\n    def test_two(self): assert calc.two == 2\n@pytest.mark.skip\ndef test_later(): pass\n',
  },
  two: (value) => `two = ${value}`,
  testFirst: ['# tests', '+from calc import three', '+def test_three(): assert three == 3'],
  implement: patch('calc.py', '@@', ' # calc', '+three = 3'),
});

const go = (command) => ({
  command,
  source: 'calc.go',
  tests: 'calc_test.go',
  files: {
    'go.mod': 'module example.invalid/calc\n\ngo 1.19\n',
    'calc.go': 'package calc\n// calc\nconst two = 2\n',
    'other/other_test.go':
      'package other\nimport "testing"\nfunc TestOther(t *testing.T) { t.Run("test_other", func(t *testing.T) {}) }\n',
    'calc_test.go': `package calc
import "testing"
// tests
func TestCalc(t *testing.T) { t.Run("test_two", func(t *testing.T) { if two != 2 { t.Errorf("got %d", two) } }) }
func TestLater(t *testing.T) { t.Skip() }
`,
  },
  two: (value) => `const two = ${value}`,
  testFirst: ['// tests', '+func TestThree(t *testing.T) { t.Run("test_three", func(t *testing.T) { _ = three }) }'],
  implement: patch('calc.go', '@@', ' // calc', '+const three = 3'),
});

const rust = {
  source: 'src/lib.rs',
  tests: 'src/lib.rs',
  files: {
    'Cargo.toml': '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
    'tests/other.rs': '#[test]\nfn test_other() {}\n',
    'src/lib.rs': `// calc
pub const TWO: u8 = 2;
#[cfg(test)]
mod tests {
// tests
#[test] fn test_two() { assert_eq!(super::TWO, 2); }
#[test] #[ignore] fn test_later() {}
}
`,
  },
  two: (value) => `pub const TWO: u8 = ${value};`,
  testFirst: ['// tests', '+#[test] fn test_three() { assert_eq!(super::THREE, 3); }'],
  implement: patch('src/lib.rs', '@@', ' // calc', '+pub const THREE: u8 = 3;'),
};

const typescript = (files, header, test) => ({
  source: 'calc.ts',
  tests: 'calc.test.ts',
  files: {
    ...files,
    'calc.ts': '// calc\nexport const two: number = 2;\n',
    'other.test.ts': `${header}\n${test}('test_other', () => {});\n${test}.${test === 'test' ? 'skip' : 'ignore'}('test_later', () => {});\n`,
    'calc.test.ts': `${header}
import { two } from './calc.ts';
// tests
${test}('test_two', () => { if (two !== 2) throw new Error(\`got \${two}\`); });
`,
  },
  two: (value) => `export const two: number = ${value};`,
  testFirst: ['// tests', "+import { three } from './calc.ts';", `+${test}('test_three', () => { void three; });`],
  implement: patch('calc.ts', '@@', ' // calc', '+export const three = 3;'),
});

const ruby = (tests, files, ...added) => ({
  source: 'lib/calc.rb',
  tests,
  files: { ...files, 'lib/calc.rb': '# calc\nTWO = 2\n' },
  two: (value) => `TWO = ${value}`,
  testFirst: ['# tests', ...added],
  implement: patch('lib/calc.rb', '@@', ' # calc', '+THREE = 3'),
});

const RUNNERS = {
  Bun: typescript(
    { 'package.json': manifest({ packageManager: 'bun@1.2.0' }) },
    "import { test } from 'bun:test';",
    'test',
  ),
  Deno: typescript({ 'deno.json': manifest({ tasks: { test: 'deno test --no-check' } }) }, '', 'Deno.test'),
  RSpec: ruby(
    'spec/calc_spec.rb',
    {
      'spec/calc_spec.rb': `require 'calc'
RSpec.describe 'calc' do
# tests
  it('test_other') {}
  it('test_two') { expect(TWO).to eq 2 }
  xit('test_later') {}
end
`,
    },
    "+it('test_three') { expect(THREE).to eq 3 }",
  ),
  minitest: ruby(
    'test/test_calc.rb',
    {
      Rakefile: "require 'rake/testtask'\nRake::TestTask.new\n",
      'test/test_calc.rb': `require 'calc'
require 'minitest/autorun'
class TestCalc < Minitest::Test
# tests
  def test_other; puts 'noise'; end
  def test_two; assert_equal 2, TWO; end
  def test_later; skip; end
end
`,
    },
    '+def test_three; assert_equal 3, THREE; end',
  ),
  PHPUnit: {
    source: 'calc.php',
    tests: 'tests/CalcTest.php',
    files: {
      'phpunit.xml':
        '<phpunit bootstrap="calc.php"><testsuites><testsuite name="all"><directory>tests</directory></testsuite></testsuites></phpunit>',
      'calc.php': '<?php\n// calc\nconst TWO = 2;\n',
      'tests/CalcTest.php': `<?php
class CalcTest extends PHPUnit\\Framework\\TestCase {
// tests
  public function test_other() { $this->assertTrue(true); }
  public function test_two() { $this->assertSame(2, TWO); }
  public function test_later() { $this->markTestSkipped(); }
}
`,
    },
    two: (value) => `const TWO = ${value};`,
    testFirst: ['// tests', '+public function test_three() { $this->assertSame(3, THREE); }'],
    implement: patch('calc.php', '@@', ' // calc', '+const THREE = 3;'),
  },
  'node:test': javascript('node --test --test-reporter=tap', NODE),
  "node:test's spec reporter": javascript('node --test --test-reporter=spec', NODE),
  'JUnit XML on the output': javascript('node --test --test-reporter=junit', NODE),
  'JUnit XML in a file': python('python3 -m pytest --junitxml=out/tests.xml >/dev/null'),
  vitest: javascript('vitest run --globals'),
  jest: javascript('jest'),
  mocha: javascript('mocha'),
  unittest: {
    ...python(),
    files: {
      'calc.py': '# calc\ntwo = 2\n',
      'test_other.py': 'import unittest\nclass Other(unittest.TestCase):\n    def test_other(self): print("noise")\n',
      'test_calc.py': `import calc, unittest
# tests
class Calc(unittest.TestCase):
    def test_two(self): self.assertEqual(calc.two, 2)
    @unittest.skip("later")
    def test_later(self): pass
`,
    },
    testFirst: [
      '# tests',
      '+from calc import three',
      '+class Three(unittest.TestCase):',
      '+    def test_three(self): self.assertEqual(three, 3)',
    ],
  },
  ctest: {
    source: 'calc.txt',
    tests: 'CMakeLists.txt',
    files: {
      'calc.txt': '# calc\ntwo 2\n',
      'CMakeLists.txt': `cmake_minimum_required(VERSION 3.10)
project(calc NONE)
enable_testing()
# tests
add_test(NAME test_other COMMAND true)
add_test(NAME test_two COMMAND sh -c "cat ../calc.txt; grep -q 'two 2' ../calc.txt")
add_test(NAME test_later COMMAND false)
set_tests_properties(test_later PROPERTIES DISABLED TRUE)
`,
    },
    two: (value) => `two ${value}`,
    testFirst: ['# tests', '+add_test(NAME test_three COMMAND grep three ../calc.txt)'],
    implement: patch('calc.txt', '@@', ' # calc', '+three 3'),
  },
  nextest: { ...rust, command: 'cargo nextest run' },
  pytest: python(),
  'go test': go(),
  'go test -json': go('go test -json ./...'),
  'cargo test': rust,
};

const nextest = execSync('command -v cargo-nextest', { encoding: 'utf8' }).trim();

function projectOf({ files, command }, tasks, script) {
  const plan = `${command ? `Test: \`${command}\`\n\n` : ''}${tasks.map((body, index) => `## Task ${index + 1}: Part\n\n${body}\n`).join('\n')}`;
  const ignored = 'node_modules\nbuild\ntarget\nCargo.lock\nout\n.agentic\n';
  const project = new Project({
    files: { ...files, 'test.sh': null, 'plan.md': plan, '.gitignore': ignored },
    script: script.flat(),
  });
  project.write('node_modules/.keep', '');
  symlinkSync(resolve('node_modules/.bin'), project.at('node_modules/.bin'));
  // The runners are this repository's own, and the sandbox would hide them.
  project.write(
    '.agentic/config.json',
    JSON.stringify({
      sandboxWritable: [resolve('node_modules'), dirname(nextest)],
    }),
  );
  project.sandbox = 'on';
  return project;
}

const passesOf = (project) =>
  project.stored(({ db }) =>
    JSON.parse(db.get('SELECT json FROM baselines').json)
      .results.passed.map((name) => leafOf(name).replace(/\[.*/, ''))
      .sort(),
  );

describe.each(Object.entries(RUNNERS))('with %s', (_, runner) => {
  const {
    source,
    tests,
    two,
    testFirst: [anchor, ...added],
    implement,
  } = runner;

  test('a test is written first, a regression is named, and the tests that were pending pass', async () => {
    const script = [
      replies(1, patch(tests, '@@', ` ${anchor}`, ...added)),
      replies({ task: 2, attempt: 1 }, [implement, replace(source, two(2), two(7))]),
      replies({ task: 2, attempt: 2 }, implement),
    ];
    const project = projectOf(runner, ['Expect: fail', 'Implement it.'], script);
    expect(statuses(await project.run({ maxAttempts: 2 }))).toEqual(['completed', 'completed']);
    expect(summaries(project).slice(1)).toEqual(['Failed – regression in test_two', 'Success']);
    expect(project.conversation(2, 2).opening.text).toMatch(/<failing_tests>\n- .*test_two\n[^<]*7/);
    expect(history(project, 1)).toEqual(['in progress', 'provisional', 'completed']);
    expect([passesOf(project), warnings(project), project.changes()]).toEqual([
      ['test_other', 'test_three', 'test_two'],
      expect.stringMatching(/^`.*` skips 1 test from the start.*$/),
      [],
    ]);
  });
});

describe('a loosened test is caught', () => {
  test.each([
    ['inside a Rust source file', rust, 'assert_eq!(super::TWO, 2)'],
    ['in Python, though the file keeps its size', RUNNERS.pytest, 'calc.two == 2'],
  ])('%s', async (_, runner, assertion) => {
    const line = runner.files[runner.tests].split('\n').find((one) => one.includes(assertion));
    const calls = [
      replace(runner.source, runner.two(2), runner.two(7)),
      replace(runner.tests, line, line.replace('2', '7')),
    ];
    const project = projectOf(runner, [`Files: \`${runner.source}\`, \`*\``], [replies(1, calls)]);
    expect((await project.run()).reason).toMatchObject({
      code: 'TESTS_CHANGED',
      message: expect.stringContaining('test_two would fail'),
    });
  });
});

test.each([
  ['a new conftest.py', 'conftest.py', 'collect_ignore = ["test_calc.py"]'],
  ['a new section of pyproject.toml', 'pyproject.toml', '[tool.pytest.ini_options]\naddopts = "--ignore=test_calc.py"'],
])('%s cannot switch a failing test off', async (_, path, text) => {
  const runner = { files: { ...RUNNERS.pytest.files, 'calc.py': 'two = 7\n' } };
  const call = patch(path, '--- /dev/null', `+++ b/${path}`, '@@', ...text.split('\n').map((line) => `+${line}`));
  const project = projectOf(runner, ['Mend it.'], [replies(1, call)]);
  await project.run({ maxAttempts: 1 });
  expect(summaries(project)).toEqual([expect.stringMatching(/protected .*test_two would fail/)]);
});

test.each([
  ['vitest', javascript('vitest run --globals && echo done')],
  ['jest', javascript('jest && echo done')],
  ['go test', go('sh -c "go test ./..."')],
])('%s behind a wrapper, where it names only failures, still shows a regression', async (_, runner) => {
  const project = projectOf(runner, ['Change it.'], [replies(1, replace(runner.source, runner.two(2), runner.two(7)))]);
  await project.run({ maxAttempts: 1 });
  expect(summaries(project)).toEqual(['Failed – regression in test_two']);
});
