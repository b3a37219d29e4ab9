import { expect, test } from 'vitest';
import { accept, note, pause, retry, rewind, skip } from '../../src/engine/index.ts';
import { Project, statuses } from '../support/project.ts';
import { create, replies, writeParts } from '../support/replies.ts';

test('a program steers a run as the commands do', async () => {
  const project = new Project({ tasks: 3, script: [...writeParts(1), ...replies(2, create('parts/2.txt', 'bad'))] });
  const at = { cwd: project.root };
  const paused = await project.run({
    maxAttempts: 1,
    on: ({ type }) => type === 'attempt.started' && setImmediate(pause, at),
  });
  expect(paused.reason.code).toBe('PAUSE_REQUESTED');
  await note('Use tabs.', at);
  await project.resume();
  expect(await retry(2, { ...at, hint: 'Try harder.' })).toEqual({
    isLive: false,
    message: expect.stringContaining('with your hint'),
  });
  await project.resume();
  expect(project.conversation(2, 2).opening.text).toMatch(/(?=[\s\S]*Use tabs\.)(?=[\s\S]*Try harder\.)/);

  await accept('2', { ...at, withChanges: true });
  await skip(3, at);
  expect([statuses(await project.status()), project.has('parts/2.txt')]).toEqual([
    ['completed', 'completed', 'skipped'],
    true,
  ]);
  await expect(skip(1, at)).rejects.toMatchObject({ name: 'AgenticFlowError', code: 'DECISION_REFUSED' });
  await rewind(2, at);
  expect([statuses(await project.status())[1], project.has('parts/2.txt')]).toEqual(['pending', false]);
});
