import { expect, test } from 'vitest';
import { accept, retry, rewind, skip } from '../../src/engine/index.ts';
import { Project, statuses } from '../support/project.ts';
import { planOf } from '../support/replies.ts';

test('a decision takes a list or a range, and is refused whole if it does not fit one of them', async () => {
  const project = new Project({ git: false, files: { 'plan.md': planOf(4, () => 'Kind: manual') } });
  const [here, now] = [{ cwd: project.root }, async () => statuses(await project.status())];
  await project.run();
  expect((await accept('1, 3,3', here)).message.split('\n')).toHaveLength(2);
  const decided = ['completed', 'waiting', 'completed', 'waiting'];
  expect(await now()).toEqual(decided);

  await expect(skip('2-4', here)).rejects.toThrow('Cannot skip task 3');
  for (const tasks of ['2,9', '2,', '4-2']) await expect(retry(tasks, here)).rejects.toThrow('has no task');
  await expect(rewind('1,3', here)).rejects.toThrow('has no task');
  expect(await now()).toEqual(decided);

  await accept('1-4', here);
  expect(new Set(await now())).toEqual(new Set(['completed']));
});
