import { expect, test } from 'vitest';
import { matchTasks } from '../../../src/core/plan/compare.ts';
import { readPlan } from '../../../src/core/plan/read.ts';

/** For each task of the edited plan, the number that it had before. */
function origins(...texts) {
  const [before, after] = texts.map((text) => readPlan(Buffer.from(text)).tasks);
  const matches = matchTasks(before, after);
  return after.map((task) => matches.get(task)?.number);
}

test.each([
  ['Add the logn page', 'Add the login page', 1],
  ['Add the lgoin page', 'Add the login page', 1],
  ['Add the login page', 'Create the new login page', 1],
  ['Add the login page', 'Add the logout page', undefined],
  ['Add GET /users', 'Add PUT /users', undefined],
  ['Write part 1000', 'Write part 10000', undefined],
])('"%s", changed to "%s", was task %s', (before, after, origin) =>
  expect(origins(`- [ ] ${before}`, `- [ ] ${after}`)).toEqual([origin]),
);

test('tasks with the same title are told apart by their groups', () => {
  const phase = (number, name) => `## Phase ${number}: ${name}\n- [ ] Build ${name}\n- [ ] Write tests\n`;
  expect(origins(phase(1, 'A') + phase(2, 'C'), phase(1, 'B') + phase(2, 'A') + phase(3, 'C'))).toEqual([
    undefined,
    undefined,
    1,
    2,
    3,
    4,
  ]);
});
