import { expect, test } from 'vitest';
import { definitionOf } from '../../../src/core/gate/definition.ts';
import { TestEdits } from '../../../src/core/gate/test-edits.ts';

const state = (text) => ({ bytes: Buffer.from(text), mode: 0o644 });
const json = (value) => JSON.stringify(value, null, 2);

test.each([
  ['bun run test', 'package.json', (test, lint) => json({ scripts: { test, lint } })],
  ['deno task test', 'deno.json', (test, lint) => json({ tasks: { test: { command: test }, lint } })],
  ['composer test', 'composer.json', (test, lint) => json({ scripts: { test: [test], lint } })],
  ['bundle exec rake test', 'Rakefile', (test) => test],
])('what `%s` runs is protected in %s', (command, path, textOf) => {
  const before = textOf('run all', 'old');
  const definition = definitionOf(command, (one) => (one === path ? before : undefined));
  const change = { path, before: state(before), after: state(textOf('run some', 'new')) };
  const edits = new TestEdits([change], [definition], () => false);
  expect(edits.definitionPaths).toEqual([path]);
  expect(edits.originals.map(({ after }) => after.bytes.toString())).toEqual([textOf('run all', 'new')]);
});
