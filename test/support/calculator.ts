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
export const newTests = (name, ...tests) => create(`test/${name}.test.js`, ...testFile(...tests));

/** `tasks` are the bodies of the plan's tasks. With `isRed`, test_mul is there before its code. */
export function calculator({
  tasks = ['Do it.'],
  script = [],
  files = {},
  isRed = false,
  command = 'node --test',
  ...rest
}) {
  const plan = tasks.map((body, index) => `## Task ${index + 1}: Part ${index + 1}\n\n${body}\n`).join('\n');
  return new Project({
    ...rest,
    script: script.flat(),
    files: {
      'test.sh': null,
      'parts/0.txt': null,
      'plan.md': `${command ? `Test: \`${command}\`\n\n` : ''}${plan}`,
      'package.json': manifest({ name: 'calc', scripts: { test: 'node --test' } }),
      'calc.js': text([ADD, NEG]),
      [TESTS]: text(testFile(TEST_ADD, TEST_NEG)),
      ...(isRed && { 'test/mul.test.js': text(testFile(TEST_MUL)) }),
      ...files,
    },
  });
}

export const summaries = (project) => project.eventsOf('attempt.ended').map(({ summary }) => summary);
export const warnings = (project) =>
  project
    .eventsOf('warning')
    .map(({ message }) => message)
    .join('\n');
export const history = (project, task) =>
  project.eventsOf('task.status').flatMap((event) => (event.task === task ? [event.status] : []));
