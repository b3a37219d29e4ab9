import { expect, test } from 'vitest';
import { approvePlan } from '../../src/engine/lifecycle/run.ts';
import { Project } from '../support/project.ts';

test.each([
  [{}, 'main'],
  [{ branch: 'night', worktree: true }, 'night'],
  [{ worktree: true }, 'a new branch'],
  [{ commit: false }, null],
])(
  'with %j, a person is asked to approve commits to no other branch than the run will use',
  async (settings, target) => {
    const { root: cwd, env, model } = new Project();
    const shown = [];
    const approve = async ({ commitsTo }) => shown.push(commitsTo) > 0;
    await approvePlan({ cwd, env, approve, settings: { model, sandbox: 'off', ...settings } });
    expect(shown).toEqual([target]);
  },
);
