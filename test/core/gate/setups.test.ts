import { expect, test } from 'vitest';
import { asSetup, setupsFor, setupsOfClone } from '../../../src/core/gate/setups.ts';

const FILES = ['pyproject.toml', 'uv.lock'];
const read = (path) => (FILES.includes(path) ? '' : undefined);

test.each([
  ['a changed manifest', setupsFor(['pyproject.toml'], undefined, read)],
  ['a changed lock file', setupsFor(['uv.lock'], undefined, read)],
  ['a fresh clone', setupsOfClone(FILES, [], undefined, read)],
])("uv's set-up for %s uninstalls nothing", (_, setups) => {
  expect(setups.map(({ command }) => command)).toEqual(['uv sync --inexact']);
});

test("a plan's own uv command is set-up, and runs as it is written", () => {
  expect(asSetup('uv sync --extra dev')).toMatchObject({ command: 'uv sync --extra dev', writes: FILES });
});

test.each([
  ['package.json', { 'package.json': '{ "packageManager": "bun@1.2.0" }' }, ['bun.lock', 'bun.lockb']],
  ['calc.gemspec', { 'calc.gemspec': '', Gemfile: '' }, ['Gemfile.lock', 'vendor/cache/']],
  ['api/go.sum', { 'api/go.sum': '', 'api/vendor/modules.txt': '' }, ['api/go.mod', 'api/go.sum', 'api/vendor/']],
  ['vendor/a/go.mod', { 'vendor/a/go.mod': '' }, []],
])('the set-up for %s among %j writes %j', (path, files, writes) => {
  expect(setupsFor([path], undefined, (one) => files[one]).flatMap((setup) => setup.writes)).toEqual(writes);
});
