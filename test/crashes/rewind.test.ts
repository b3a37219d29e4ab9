import { expect, test } from 'vitest';
import { decide } from '../../src/engine/control/decide.ts';
import { Project } from '../support/project.ts';
import { create, remove, replace, replies, writeParts } from '../support/replies.ts';
import { powerCutsDuring } from './faults.ts';

const script = [
  ...writeParts(1),
  ...replies(2, [replace('parts/1.txt', 'good', 'two'), create('deep/new', 'x')]),
  ...replies(3, [replace('parts/1.txt', 'two', 'three'), remove('parts/0.txt')]),
];
const rewind = (project) => decide({ cwd: project.root, kind: 'rewind', task: '2' });

test('a rewind is done once or not at all, whichever write the power fails at', async () => {
  const project = new Project({ tasks: 3, script });
  await project.run();
  let lasting = 0;
  const isDue = (_, name) => name !== 'writeFileSync' && (lasting++ % 3 === 0 || process.env.WHOLE_SWEEP);
  const { cuts } = await powerCutsDuring(project, isDue, () => rewind(project));
  const [tree, lengths] = [project.git('rev-parse', 'HEAD~^{tree}'), new Set()];
  for (const [at, cutPower] of cuts) {
    cutPower('old');
    expect((await project.resume()).state, `write ${at}`).toBe('completed');
    expect([project.git('rev-parse', 'HEAD^{tree}'), project.changes()]).toEqual([tree, []]);
    lengths.add(project.commits().length);
  }
  expect([...lengths]).toEqual([3, 6]);
});
