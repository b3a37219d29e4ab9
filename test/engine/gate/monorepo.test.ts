import { expect, test } from 'vitest';
import { attempts, Project } from '../../support/project.ts';
import { writeParts } from '../../support/replies.ts';

test('the tests of a package that a monorepo runner has cached do not count as gone', async () => {
  const report = "printf 'a:test: %s\\n' 'TAP version 13' 'ok 1 - works' 1..1";
  const files = { 'test.sh': `if [ -e parts/1.txt ]; then echo 'a:test: cache hit'; else ${report}; fi` };
  const status = await new Project({ files, script: writeParts(1) }).run();
  expect([status.state, attempts(status)]).toEqual(['completed', [1]]);
});
