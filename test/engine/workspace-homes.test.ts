// Where workspaces lie, and what cleaners see of them.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Project, until } from '../support/project.ts';
import { replies, runTests, writeParts } from '../support/replies.ts';

const WHERE = { 'test.sh': 'pwd -P > "$OUTSIDE/where"' };

test('a workspace lies under the home folder, and is removed from there', async () => {
  const project = new Project({ files: WHERE, script: writeParts(1) });
  await project.run({ env: { ...project.env, HOME: project.at('../home') } });
  const home = project.at('../home/.local/state/agentic-flow');
  expect(project.read('../where')).toContain(home);
  await until(() => fs.readdirSync(home).length === 0);
});

test.each([
  ['inside the project', 'home'],
  ['no folder', '../script.json'],
])('with a home that is %s, it lies in the temporary folder', async (_, home) => {
  const project = new Project({ files: WHERE, script: writeParts(1) });
  expect((await project.run({ env: { ...project.env, HOME: project.at(home) } })).state).toBe('completed');
  expect(project.read('../where')).toContain(join(fs.realpathSync(tmpdir()), 'agentic-flow-'));
  expect(project.read('../where')).not.toContain(project.outside);
});

test('a workspace that release 2 left in the temporary folder is removed', async () => {
  const project = new Project({ script: writeParts(1) });
  const mark = createHash('sha256').update(project.root).digest('hex').slice(0, 12);
  const left = fs.mkdtempSync(join(tmpdir(), `agentic-flow-${mark}-`));
  await project.run();
  expect(fs.existsSync(left)).toBe(false);
});

test('a copy keeps the time at which its original was written, but not that at which it was read', async () => {
  const files = {
    '.gitignore': 'old',
    'test.sh': 'echo "written: $(find old -mtime +3), read: $(find old -atime +3)."',
  };
  const project = new Project({ files, script: [...replies(1, runTests('sh test.sh')).slice(0, 1), ...writeParts(1)] });
  project.write('old', 'old');
  fs.utimesSync(project.at('old'), 1e9, 1e9);
  await project.run();
  expect(project.results()[0]).toContain('written: old, read: .');
});
