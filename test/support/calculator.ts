// A small node:test project, and patches to it.
import { Project } from './project.ts';
import { create, patch, replace } from './replies.ts';

export const HEADER = ["const { test } = require('node:test');", "const assert = require('node:assert');"];
export const check = (name, expression, value) => `test('${name}', () => assert.equal(calc.${expression}, ${value}));`;
export const testFile = (...tests) => [...HEADER, "const calc = require('../calc.js');", ...tests];

export const ADD = 'exports.add = (a, b) => a + b;';
export const NEG = 'exports.neg = (a) => -a;';
export const MUL = 'exports.mul = (a, b) => a * b;';
export const TEST_ADD = check('test_add', 'add(2, 3)', 5);
export const TEST_NEG = check('test_neg', 'neg(2)', -2);
export const TEST_MUL = check('test_mul', 'mul(2, 3)', 6);
export const TESTS = 'test/calc.test.js';

const text = (lines) => `${lines.join('\n')}\n`;
export const manifest = (fields) => `${JSON.stringify(fields, null, 2)}\n`;

export const addMul = patch('calc.js', '@@', ` ${NEG}`, `+${MUL}`);
export const breakAdd = replace('calc.js', ADD, 'exports.add = (a, b) => a + b + 1;');
export const append = (...lines) => patch(TESTS, '@@', ` ${TEST_NEG}`, ...lines.map((line) => `+${line}`));
export const drop = (line) => patch(TESTS, '@@', `-${line}`);
export const expectSix = replace(TESTS, TEST_ADD, check('test_add', 'add(2, 3)', 6));
export const exitEarly = patch(TESTS, '@@', ` ${HEADER[1]}`, '+process.exit(0);');
export const exitInSource = patch('calc.js', '@@', '+process.exit(0);', ` ${ADD}`);
export const refactor = replace('calc.js', ADD, 'exports.add = (a, b) => b + a;');
export const note = create('notes.md', 'Notes.');
export const newTests = (name, ...tests) => create(`test/${name}.test.js`, ...testFile(...tests));

/** `tasks` are the bodies of the plan's tasks. With `isRed`, test_mul is there before its code. A file may be null. */
export function calculatorFiles({ tasks = ['Do it.'], files = {}, isRed = false, command = 'node --test' }) {
  const plan = tasks.map((body, index) => `## Task ${index + 1}: Part ${index + 1}\n\n${body}\n`).join('\n');
  return {
    'plan.md': `${command ? `Test: \`${command}\`\n\n` : ''}${plan}`,
    'package.json': manifest({ name: 'calc', scripts: { test: 'node --test' } }),
    'calc.js': text([ADD, NEG]),
    [TESTS]: text(testFile(TEST_ADD, TEST_NEG)),
    ...(isRed && { 'test/mul.test.js': text(testFile(TEST_MUL)) }),
    ...files,
  };
}

export const calculator = ({ script = [], ...setUp }) =>
  new Project({
    git: setUp.git,
    script: script.flat(),
    files: { 'test.sh': null, 'parts/0.txt': null, ...calculatorFiles(setUp) },
  });

/**
 * Runs the tests that `check` makes, in the files given or in all, and prints TAP. The calculator's functions are plain
 * arithmetic, so the shell can do that without starting node.
 */
const SHELL_RUNNER = String.raw`
check() {
  name=$1 expected=$2; shift 2
  if got=$("$@" 2>/dev/null); then error="$got == $expected"; else error="calc.$1 is not a function"; fi
  if [ "$got" = "$expected" ]; then echo "ok - $name"; else printf 'not ok - %s\n  ---\n  error: %s\n  ...\n' "$name" "$error"; code=1; fi
}
[ $# -gt 0 ] || set -- test/*.js
eval "$(sed -nE 's/^exports\.([a-z]+) = .* => ([^;]*);.*/\1() { a=$1 b=$2; echo $((\2)); }/p' calc.js)"
eval "$(sed -nE "s/^test\('([a-z_]+)', .*calc\.([a-z]+)\((.*)\), (.*)\)\);/check \1 \4 \2 \3/p" "$@" | tr -d ,)"
[ -z "$code" ]
`;

/** For a whole run in which the test runner is not the point. It takes a fraction of the time. */
export const shellCalculator = ({ files, ...setUp }) =>
  calculator({ command: 'sh test.sh', ...setUp, files: { 'test.sh': SHELL_RUNNER, ...files } });

/** The cases of a catalogue that have these names. */
export const named = (catalogue, ...names) => names.map((name) => catalogue.find(([one]) => one === name));

export const summaries = (project) => project.eventsOf('attempt.ended').map(({ summary }) => summary);
export const warnings = (project) =>
  project
    .eventsOf('warning')
    .map(({ message }) => message)
    .join('\n');
export const history = (project, task) =>
  project.eventsOf('task.status').flatMap((event) => (event.task === task ? [event.status] : []));
