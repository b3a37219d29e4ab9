import { expect, test } from 'vitest';
import { setupsOfClone } from '../../src/core/gate/setups.ts';
import { repositoryOf } from '../../src/remote/temporal/protocol.ts';
import { findTarget } from '../../src/remote/temporal/target.ts';
import { Project } from '../support/project.ts';

test.each([
  'https://git.example/team/app',
  'https://user:p%40ss@GIT.example/team/app.git/',
  'ssh://git@git.example:2222/team/app.git',
  'git@git.example:team/app.git',
])('%s is the same repository as the others, and its name holds no password', (url) => {
  expect(repositoryOf(url)).toBe('git.example/team/app');
});

test('a path and its file URL are the same repository', () => {
  expect(repositoryOf('file:///srv/app.git')).toBe(repositoryOf('/srv/app/.git'));
});

test("flags come before Temporal's variables, and those before its profiles", async () => {
  const project = new Project({
    git: false,
    files: { toml: '[profile.team]\naddress = "a.example:1"\nnamespace = "filed"\napi_key = "k"\n' },
  });
  const env = { TEMPORAL_CONFIG_FILE: project.at('toml'), TEMPORAL_PROFILE: 'team' };
  expect(await findTarget('worker', {}, env)).toMatchObject({
    address: 'a.example:1',
    namespace: 'filed',
    taskQueue: 'agentic-flow',
    connection: { apiKey: 'k', tls: true },
  });
  const variables = { ...env, TEMPORAL_NAMESPACE: 'varied', TEMPORAL_TASK_QUEUE: 'varied' };
  expect(await findTarget('worker', { temporal: 'b.example:2', taskQueue: 'flagged' }, variables)).toMatchObject({
    namespace: 'varied',
    taskQueue: 'flagged',
    connection: { address: 'b.example:2' },
  });
});

test.each([
  [{ temporal: 'http://a.example' }, /host and port/],
  [{ temporal: 'a.example:1', remote: 'origin' }, /none named origin/],
  [{ temporal: 'a.example:1', commit: false }, /needs git commits/],
])('%j is refused before anything is started or sent', async (options, message) => {
  const project = new Project();
  await expect(project.run(options)).rejects.toThrow(message);
  expect(project.has('.agentic')).toBe(false);
});

test('work is not pushed to origin unless that is named', async () => {
  const project = new Project();
  project.git('init', '-q', '--bare', '../origin.git');
  project.git('remote', 'add', 'origin', '../origin.git');
  await expect(project.run({ temporal: '127.0.0.1:1' })).rejects.toThrow('Name one with --remote');
  expect([project.git('ls-remote', 'origin'), project.has('.agentic')]).toEqual(['', false]);
});

test('a clone is set up even for a manifest with no dependencies, as an earlier job may have installed some', () => {
  const read = (path) => (path === 'package.json' ? '{}' : undefined);
  expect(setupsOfClone(['package.json'], [], undefined, read)).toMatchObject([
    { command: expect.stringMatching(/^npm install/) },
  ]);
});
