import { expect, test } from 'vitest';
import { lookAfterPullRequest } from '../../src/engine/pull-request/session.ts';
import { onForge } from '../support/forge.ts';
import { startGitHub } from '../support/github.ts';
import { statuses } from '../support/project.ts';
import { writes } from '../support/pull-request-loop.ts';
import { create, range, remove, replies } from '../support/replies.ts';
import { powerCutsDuring } from './faults.ts';

const SLICES = 3;

/**
 * Each cut comes just before a step is stored, when all that it does outside has been done. The run has sweeps of its own,
 * so of its steps only every tenth is cut, unless WHOLE_SWEEP is set.
 */
test.each(range(SLICES))(
  'a power cut at any step of a pull request changes nothing, third %i',
  async (slice) => {
    const more = [replies(2, remove('parts/1.txt'), create('parts/1.txt', 'both')), writes(3, 'fix.txt')].flat();
    const { project, forge, other } = await onForge(startGitHub, { more });
    const { runId } = await project.run();
    const [branch, mine] = [`agentic/${runId}`, project.git('rev-parse', 'HEAD')];
    other.push('main', { 'parts/1.txt': 'theirs\n' });
    forge.add('inline', 'owner', 'Fix it.', { path: 'parts/1.txt', original_line: 1, original_commit_id: mine });

    let isInRun = false;
    const onEvent = ({ type }) => {
      isInRun = type === 'run.resumed' || (isInRun && type !== 'run.stopped');
    };
    const pr = () =>
      lookAfterPullRequest({ cwd: project.root, env: project.env, settings: { forge: 'github' }, onEvent });
    const [states, counts] = [new Map(), { true: 0, false: 0 }];
    const wanted = (at, name) => {
      const stride = isInRun && !process.env.WHOLE_SWEEP ? 10 * SLICES : SLICES;
      return (
        name === 'commit' && ++counts[isInRun] % stride === slice - 1 && states.set(at, structuredClone(forge.state))
      );
    };
    const { cuts } = await powerCutsDuring(project, wanted, pr);
    const onOrigin = (...args) => project.git('-C', forge.directUrl, ...args);
    const outcome = async () => ({
      statuses: statuses(await project.status()),
      pulls: (await forge.pulls()).map(({ isDraft, body }) => [isDraft, body.includes('Fix it.')]),
      replies: (await forge.replies()).map(({ body }) => body.includes(onOrigin('rev-parse', branch))),
      history: onOrigin('log', '--first-parent', '--format=%T %s', branch),
      checkout: [project.git('rev-parse', 'HEAD'), project.changes()],
    });
    const expected = await outcome();
    expect(expected).toMatchObject({
      statuses: Array(3).fill('completed'),
      pulls: [[false, true]],
      replies: [true],
      checkout: [mine, []],
    });
    expect(cuts.size).toBeGreaterThan(6);

    for (const [at, cut] of cuts) {
      cut(at % 2 === 0 ? 'empty' : 'old');
      Object.assign(forge.state, states.get(at));
      await pr();
      expect(await outcome(), `write ${at}`).toEqual(expected);
    }
  },
  600_000,
);
