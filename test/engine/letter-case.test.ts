// Names that differ only in case. With TMPDIR on a disk that ignores case, as on macOS, these try that too.
import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { call, create, patch, remove, rename, replace, replies, runTests } from '../support/replies.ts';

const FILES = { 'parts/Menu.txt': 'menu\n', 'test.sh': 'ls parts > $OUTSIDE/seen; ! grep -r bad parts' };
const RENAME = rename('parts/Menu.txt', 'parts/menu.txt');
const namesIn = (project) => [
  readdirSync(project.at('parts')),
  project.git('ls-files', 'parts'),
  project.read('../seen'),
];

test.each([
  ['a rename', [RENAME, runTests('sh test.sh')], {}],
  ['a removal and a new file', [remove('parts/Menu.txt'), create('parts/menu.txt', 'menu')], {}],
  ['a rename in place', [RENAME], { workspace: 'in-place' }],
  ['an outside agent', [], { agentCommand: 'git mv parts/Menu.txt parts/menu.txt' }],
])('only the case of a name is changed by %s, and a later task finds it so', async (_, calls, options) => {
  const script = [...replies(1, ...calls), ...replies(2, replace('parts/menu.txt', 'menu', 'more'))];
  const project = new Project({ tasks: 2, files: FILES, script });
  project.hook('pre-commit', 'git ls-files parts > $OUTSIDE/staged');
  await project.run({ only: '1', ...options });
  const expected = [['0.txt', 'menu.txt'], 'parts/0.txt\nparts/menu.txt', '0.txt\nmenu.txt\n'];
  expect([namesIn(project), project.read('../staged').trim(), project.changes()]).toEqual([expected, expected[1], []]);
  await project.resume(options.agentCommand && { agentCommand: 'echo more > parts/menu.txt' });
  expect([namesIn(project), project.git('show', 'HEAD:parts/menu.txt'), project.changes()]).toEqual([
    expected,
    'more',
    [],
  ]);
});

test('such a rename is taken back with a failed attempt, and kept for the next task with one that lands', async () => {
  const script = [
    ...replies({ task: 1, attempt: 1 }, [RENAME, create('parts/1.txt', 'bad')]),
    ...replies({ task: 1, attempt: 2 }, replace('parts/Menu.txt', 'menu', 'more'), RENAME),
    ...replies(2, patch('parts/menu.txt', '@@', ' more', '+still')),
  ];
  const project = new Project({ tasks: 2, files: FILES, script });
  expect((await project.run()).state).toBe('completed');
  expect([namesIn(project)[0], project.read('parts/menu.txt'), project.changes()]).toEqual([
    ['0.txt', 'menu.txt'],
    'more\nstill\n',
    [],
  ]);
});

test('a path in the wrong case is answered with the real name', async () => {
  const calls = [
    call('read_file', { path: 'parts/menu.txt' }),
    call('search_files', { query: 'menu', path: 'parts/MENU.txt' }),
    call('apply_patch', { path: 'parts/menu.txt', old_string: 'menu', new_string: 'more' }),
    replace('Parts/menu.txt', 'menu', 'more'),
    patch('parts/menu.txt', '@@', '+more'),
  ];
  const project = new Project({ files: FILES, script: replies(1, calls) });
  await project.run({ maxAttempts: 1 });
  expect(project.results()).toEqual(calls.map(() => expect.stringContaining('real name is parts/Menu.txt')));
});
