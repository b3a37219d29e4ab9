import { expect, test } from 'vitest';
import { fateOf } from '../../../src/core/rules/writes.ts';

const WRITERS = ['test', 'failingTest', 'tool', 'hook', 'other'];
const [C, A, U] = ['change', 'artifact', 'unwanted'];

test.each([
  ['a new file', { path: 'made/a.js', isNew: true }, [C, U, C, U, C]],
  ['a tracked file', { path: 'a.js', isTracked: true }, [C, C, C, U, C]],
  ['a staged file', { path: 'a.js', isTracked: true, isStaged: true }, [C, C, C, C, C]],
  ["the attempt's own log", { path: 'a.log', isNew: true, isOwn: true }, [C, C, C, C, C]],
  ['a new log', { path: 'a.log', isNew: true }, [A, A, A, A, A]],
  ['a log among the fixtures', { path: 'fixtures/a.log', isNew: true }, [C, U, C, U, C]],
  ['a new database', { path: 'cities.db', isNew: true }, [A, A, C, A, A]],
  ['a program', { path: 'app', isNew: true, isBuilt: true }, [A, A, A, A, A]],
  ["the suite's report", { path: 'report.xml', isNew: true, isOfBaseline: true }, [A, A, A, A, A]],
  [
    'a tracked file that the suite rewrites',
    { path: 'times.json', isTracked: true, isOfBaseline: true },
    [A, A, C, A, A],
  ],
  ['a new snapshot', { path: 'a.snap', isNew: true }, [C, C, C, U, C]],
  ['a snapshot that differs from the baseline', { path: 'a.snap', isOfBaseline: true }, [C, C, C, U, C]],
  [
    'a snapshot as the baseline writes it',
    { path: 'a.snap', isOfBaseline: true, isAsInBaseline: true },
    [A, A, A, A, A],
  ],
  ['a changed lock file', { path: 'Cargo.lock', isOfBaseline: true }, [C, C, C, U, C]],
  ['a lock file that the suite makes', { path: 'Cargo.lock', isNew: true, isOfBaseline: true }, [A, A, A, A, A]],
  ['data outside git', { path: 'data.json', isIrreplaceable: true }, [U, U, C, U, C]],
  ["the user's ignored file", { path: 'local.json', isUsers: true, isStaged: true }, [U, U, U, U, U]],
  ["the user's ignored file that the task lists", { path: 'local.json', isUsers: true, isOwn: true }, [U, U, U, U, U]],
])('%s has its fate from each kind of command', (_, write, fates) => {
  expect(WRITERS.map((writer) => fateOf(write, writer))).toEqual(fates);
});
