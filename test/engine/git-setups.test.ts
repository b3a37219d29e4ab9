// Repositories and branches as people really have them.
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { create, planOf, replace, replies, runTests } from '../support/replies.ts';

test("what a sparse checkout leaves out is no change of the user's, and no task can replace it", async () => {
  const files = {
    'plan.md': planOf(1, () => 'Run `sh generate.sh`.'),
    'generate.sh': 'mkdir assets; echo lost > assets/b',
    'test.sh': 'test ! -e assets/a',
    'assets/a': 'a\n',
    'assets/b': 'b\n',
  };
  const calls = [create('assets/a', 'lost'), runTests('sh generate.sh'), replace('parts/0.txt', 'zero', 'one')];
  const project = new Project({ files, script: replies(1, calls) });
  project.git('sparse-checkout', 'set', '--cone', 'parts');
  const { state, passesOnlyWith } = await project.run();
  expect([state, passesOnlyWith, project.warnings(), project.filesOf()]).toEqual([
    'completed',
    [],
    [],
    ['parts/0.txt'],
  ]);
  for (const answer of project.results().slice(0, 2)) expect(answer).toContain('sparse checkout');
  expect([project.has('assets'), project.changes()]).toEqual([false, []]);
});
