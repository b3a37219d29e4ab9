import { expect, test } from 'vitest';
import { detectTestCommand } from '../../src/workspace/exec/detect-tests.ts';
import { Project } from '../support/project.ts';

const MANIFEST = '{ "scripts": { "test": "node --test" } }';

test.each([
  ['npm test', { 'package.json': `\uFEFF${MANIFEST}` }],
  ['pnpm test', { 'package.json': MANIFEST, 'pnpm-lock.yaml': '' }],
  ['yarn test', { 'package.json': MANIFEST, 'yarn.lock': '' }],
  ['yarn test', { 'package.json': '{ "packageManager": "yarn@4.1.0", "scripts": { "test": "jest" } }' }],
  ['python3 -m pytest', { 'pyproject.toml': '[tool.pytest.ini_options]' }],
  ['.venv/bin/python -m pytest', { 'tests/test_a.py': '', '.venv/bin/python': '' }],
  ['cargo test', { 'Cargo.toml': '' }],
  ['go test ./...', { 'go.mod': '' }],
  ['make test', { Makefile: 'all:\r\ntest: all\r\n\t./run\r\n', 'package.json': '{ broken' }],
  [undefined, { 'package.json': '{ "scripts": { "test": "echo \\"Error: no test specified\\" && exit 1" } }' }],
  [undefined, { Makefile: 'test := 1\nlatest:\n' }],
])('%s is detected from %j', (command, files) => {
  expect(detectTestCommand(new Project({ files, git: false }).root)).toBe(command);
});
