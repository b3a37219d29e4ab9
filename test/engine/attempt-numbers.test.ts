// A rewind and an accept are stored among a task's attempts, but take no attempt's number.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connectInProcess } from '../support/mcp.ts';
import { builtOnce, Project } from '../support/project.ts';
import { call, create, replies } from '../support/replies.ts';

const attempt = (number, ...calls) => replies({ task: 1, attempt: number }, ...calls);

/** Attempt 1 passes and is rewound. Attempt 2 fails, and so does attempt 3, which builds on it. */
const rewound = builtOnce(async () => {
  const project = new Project({
    script: [
      ...attempt(1, create('parts/1.txt', 'good')),
      ...attempt(2, create('parts/1.txt', 'bad')),
      ...attempt(3, call('apply_patch', { path: 'parts', diff: '', attempt: 2 }), create('third.txt', 'third')),
    ],
  });
  await project.run();
  await project.command('rewind', '1');
  await project.resume({ maxAttempts: 2 });
  return project;
});

test('show and the views name a rewind and an accept, and number the attempts without them', async () => {
  const project = await rewound();
  await project.command('accept', '1', '--with-changes');
  const labels = ['Attempt 1', 'Rewind', 'Attempt 2', 'Attempt 3', 'Accept'];
  const { stdout } = await project.command('show', '1');
  expect(stdout.match(/(?<=^- )(Attempt \d|Rewind|Accept)(?=:)/gm)).toEqual(labels);
  expect(stdout.match(/(?<=^# Task 1, ).*(?=:)/gm)).toEqual(labels.map((label) => label.toLowerCase()));
  const views = fs.readdirSync(project.at('.agentic/attempts')).sort();
  expect(views.map((name) => [name, /, (.*):/.exec(project.read(`.agentic/attempts/${name}`))[1]])).toEqual([
    ['task_01_accept_1.md', 'accept'],
    ['task_01_attempt_1.md', 'attempt 1'],
    ['task_01_attempt_2.md', 'attempt 2'],
    ['task_01_attempt_3.md', 'attempt 3'],
    ['task_01_rewind_1.md', 'rewind'],
  ]);
});

test('events have the same numbers', async () => {
  const ended = (await rewound()).stored(({ journal }) => journal.eventsOfType('attempt.ended', 0));
  expect(ended.map(({ attempt }) => attempt)).toEqual([1, 0, 2, 3]);
});

test('accept --attempt commits the attempt that is shown with that number', async () => {
  const project = await rewound();
  const { stdout } = await project.command('accept', '1', '--attempt', '2');
  expect(stdout).toContain('with the change of its attempt 2');
  expect(project.git('show', '--name-only', '--format=')).toBe('parts/1.txt');
});

test('get_attempt goes by the same numbers, and so does a sub-agent that takes a change over', async () => {
  const project = await rewound();
  await project.command('accept', '1', '--with-changes');
  const mcp = await connectInProcess(project);
  expect(await mcp.call('get_attempt', { task: 1 })).toMatchObject({
    attempt: 0,
    label: 'Accept',
    attempts: [1, 0, 2, 3, 0].map((number) => ({ attempt: number })),
  });
  expect(await mcp.call('get_attempt', { task: 1, attempt: 3 })).toMatchObject({
    attempt: 3,
    outcome: 'failed',
    diff: expect.stringMatching(/\+\+\+ b\/parts\/1.txt\n.*\n\+bad\n[\s\S]*\+third/),
  });
  await expect(mcp.call('get_attempt', { task: 1, attempt: 4 })).rejects.toThrow('has no attempt 4');
});
