import { expect, test } from 'vitest';
import { decide } from '../../src/engine/control/decide.ts';
import { Project } from '../support/project.ts';
import { create, range, remove, replace, replies, writeParts } from '../support/replies.ts';
import { withFault } from './faults.ts';

const script = [
  ...writeParts(1),
  ...replies(2, [replace('parts/1.txt', 'good', 'two'), create('deep/new', 'x')]),
  ...replies(3, [replace('parts/1.txt', 'two', 'three'), remove('parts/0.txt')]),
];
const rewind = (project) => decide({ cwd: project.root, kind: 'rewind', task: '2' });

async function finished() {
  const project = new Project({ tasks: 3, script });
  await project.run();
  return project;
}

test('a rewind is done once or not at all, whichever write the power fails at', async () => {
  const clean = await finished();
  const { writes } = await withFault({}, () => rewind(clean));
  const lengths = new Set();
  const lasting = range(writes.length).filter((write) => writes[write - 1] !== 'writeFileSync');
  for (const at of lasting.filter((_, index) => process.env.WHOLE_SWEEP || index % 3 === 0)) {
    const project = await finished();
    await withFault({ at, powerLoss: 'old' }, () => rewind(project));
    expect((await project.resume()).state, `write ${at}`).toBe('completed');
    expect([project.git('rev-parse', 'HEAD^{tree}'), project.changes()]).toEqual([
      clean.git('rev-parse', 'HEAD~^{tree}'),
      [],
    ]);
    lengths.add(project.commits().length);
  }
  expect([...lengths]).toEqual([3, 6]);
});
