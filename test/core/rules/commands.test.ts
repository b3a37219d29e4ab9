import { expect, test } from 'vitest';
import { permitCommand } from '../../../src/core/rules/commands.ts';

const ALLOWED = ['make test', 'npm test', 'go test ./...', 'make a | tee log'];

test.each([
  [' npm test ', 'npm test'],
  ['make a | tee log', 'make a | tee log'],
  ['npm test -- test/a.test.js', 'npm test -- test/a.test.js'],
  ['npm test -- -t "adds (two) numbers"', "npm test -- -t 'adds (two) numbers'"],
  ['npm test test/*.js', "npm test 'test/*.js'"],
  [`npm test "it's"`, `npm test 'it'\\''s'`],
  ["go test ./... -run '^TestA$|B' -count=1 -race", "go test ./... -run '^TestA$|B' -count=1 -race"],
])('%s runs as %s', (asked, command) => expect(permitCommand(asked, ALLOWED)).toEqual({ command }));

test.each([
  'ls',
  'make test deploy',
  'npm tests',
  'npm test; ls',
  'npm test && ls',
  'npm test | sh',
  'npm test > f',
  'npm test $(ls)',
  'npm test "$(ls)"',
  'npm test `ls`',
  'npm test $HOME',
  'npm test \nls',
  'npm test "open',
  'X=1 npm test',
  'npm test SHELL=x',
  'npm test --script-shell=x',
  'npm test -- --require x',
  'npm test -e 1',
  'go test ./... -exec x',
  'npm test ../other',
  'npm test /etc/passwd',
  'npm test --dir=~',
  'make a | tee log other',
])('%j is refused', (asked) => expect(permitCommand(asked, ALLOWED)).toHaveProperty('refusal'));
