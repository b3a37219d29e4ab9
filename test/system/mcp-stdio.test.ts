// Whole runs in the background, steered through servers that come and go.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect, settled, VERSIONS } from '../support/mcp.ts';
import { Project, until } from '../support/project.ts';
import { create, replies, writeParts } from '../support/replies.ts';

const HOLDING =
  'if [ -f parts/1.txt ]; then touch $OUTSIDE/testing; while [ -f $OUTSIDE/hold ]; do sleep 0.05; done; fi; ! grep -r bad parts';

test.each(Object.entries(VERSIONS))(
  'a client of %s goes from quick_match to a finished run, across a restart',
  async (version, options) => {
    const attempts = [1, 2, 3, 4].map((attempt) =>
      replies({ task: 2, attempt }, create('parts/2.txt', attempt < 4 ? 'bad' : 'good')),
    );
    const project = new Project({
      tasks: 2,
      files: { 'test.sh': HOLDING },
      script: [...writeParts(1), ...attempts.flat()],
    });
    project.write('../hold', '');
    const first = await connect(project, options);
    expect([first.client.getNegotiatedProtocolVersion(), first.client.getInstructions()]).toEqual([
      version,
      expect.stringContaining('workflow://intents'),
    ]);
    const { quick_match } = await first.read('workflow://intents');
    const intent = await first.read(`workflow://intents/${quick_match['run the plan']}`);
    const { tools } = await first.read(`workflow://skills/${intent.skills.primary}`);
    expect(await first.call('check_plan', { path: 'plan.md' })).toEqual(
      JSON.parse((await project.piped([], 'check', '--json')).stdout),
    );
    expect((await first.call(tools.check_plan.next, { path: 'plan.md' })).state).toBe('running');
    await until(() => project.has('../testing'));
    await first.client.close();

    const second = await connect(project, options);
    expect((await second.call('get_status')).state).toBe('running');
    await expect(second.call('resume_run')).rejects.toThrow(/NOT_STARTED.*already running/);
    await second.call('pause_run');
    fs.rmSync(project.at('../hold'));
    expect(await settled(second)).toMatchObject({
      reason: { code: 'PAUSE_REQUESTED' },
      tasks: [{ status: 'completed' }, { status: 'pending' }],
    });
    await second.call('resume_run');
    const { checkpoint } = await settled(second);
    expect(checkpoint.options.map(({ id }) => id)).toEqual(['resume', 'retry', 'skip', 'accept', 'rewind']);
    expect(checkpoint).toMatchObject({ phase_id: 'halted', id: 'halted' });
    expect(await second.call('get_attempt', { task: 2 })).toMatchObject({
      attempt: 3,
      outcome: 'failed',
      diff: expect.stringContaining('+bad'),
    });
    await second.call('answer_checkpoint', { option: 'retry', task: 2, hint: 'Be good.' });
    await second.call('resume_run');
    expect(await settled(second)).toMatchObject({ state: 'completed', checkpoint: null });
    expect(project.commits()).toEqual(['Write part 1', 'Write part 2']);
  },
);

test('a client starts a reviewed run in a worktree, adds a task and a note, and gets the report', async () => {
  const reviews = [1, 2].map((task) => ({ task, role: 'reviewer', text: 'VERDICT: no findings' }));
  const project = new Project({ script: [...writeParts(2), ...reviews] });
  const server = await connect(project);
  await server.call('start_run', { branch: 'night', worktree: true, review: 'fix' });
  await settled(server);
  await expect(server.call('follow_up', { text: 'Do this:\n```sh\nsh evil.sh\n```' })).rejects.toThrow('shell command');
  await server.call('follow_up', { text: 'Write part 2' });
  await server.call('add_note', { text: 'Use tabs.' });
  await server.call('resume_run', {});
  await settled(server);
  expect((await server.call('get_report', {})).markdown).toContain('2 of 2 tasks done, on the branch night.');
  expect((await server.call('get_attempt', { task: 2 })).review).toContain('no findings');
  expect([project.conversation(2).opening.text, project.commits()]).toEqual([expect.stringContaining('Use tabs.'), []]);
});
