import { expect, test } from 'vitest';
import { matcherOf } from '../../src/ui/inspector/page/search.ts';

const TASKS = [
  { number: 21, id: 'T021', title: 'Serve Crème Brûlée', sentence: 'Not started' },
  { number: 217, id: '4.2', title: 'Rename `Straße`', sentence: 'Not started' },
  { number: 218, id: '218', title: 'Add 217 tasks, as #9 asks', sentence: 'Running the tests' },
];

test.each([
  ['', [21, 217, 218]],
  ['task 217', [217]],
  ['Task #217:', [217]],
  ['#217', [217]],
  ['#21', [21]],
  ['task 4.2', [217]],
  ['#9', [218]],
  ['217', [217, 218]],
  ['t021', [21]],
  ['creme brulee', [21]],
  ['BRÛLÉE task 21', [21]],
  ['brulee task 217', []],
  ['rename strasse', [217]],
  ['tasks running', [218]],
])('a search for %j finds %j', (search, numbers) => {
  expect(TASKS.filter(matcherOf(search)).map(({ number }) => number)).toEqual(numbers);
});
