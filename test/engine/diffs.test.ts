import { expect, test } from 'vitest';
import { changesOf, diffOf } from '../../src/engine/queries/changes.ts';
import { recordOf } from '../../src/engine/queries/record.ts';
import { layoutOf } from '../../src/persistence/layout.ts';
import { withAwkwardChange } from '../support/awkward-change.ts';
import { builtOnce, Project } from '../support/project.ts';
import { create, replace, replies, writeParts } from '../support/replies.ts';

const awkward = builtOnce(withAwkwardChange);

const numstatOf = (files) =>
  files.map(({ path, from, added, removed }) => `${added}\t${removed}\t${from ? `${from} => ` : ''}${path}`);

function expectChangesAsInGit(project) {
  const start = project.git('rev-list', '--max-parents=0', 'HEAD');
  const { files } = changesOf(layoutOf(project.root));
  expect(numstatOf(files).join('\n')).toBe(project.git('diff', '--numstat', '-M', start, 'HEAD'));
  return files;
}

test("the changes and a task's size are git's", async () => {
  const project = await awkward();
  expectChangesAsInGit(project);
  const [files, added, removed] = project.git('show', '--shortstat', '--format=').match(/\d+/g);
  expect((await project.command('report')).stdout).toContain(`${files} files, +${added} −${removed}`);
});

test('show has each file under its own name, however large the one before', async () => {
  const { stdout } = await (await awkward()).command('show', '1');
  expect(stdout).toContain('diff --git a/run.txt b/run.txt\nold mode 100644\nnew mode 100755\n');
  expect(stdout).toContain('rename from old.txt\nrename to new.txt\n');
  expect(stdout).toMatch(/characters cut[\s\S]*\n\+the last file\n/);
});

test('show spells out what a terminal would obey or hide', async () => {
  const { stdout } = await (await awkward()).command('show', '1');
  expect(stdout).toContain('\n+<U+001B>[8mhidden<U+001B>[0m <U+001B>]0;title<U+0007> <U+202E>\n');
  expect(stdout).toContain('\n-one\n-two\n+one<U+000D>\n+two<U+000D>\n');
  expect(stdout).toContain('\n-marked\n+<U+FEFF>marked\n');
  expect(stdout).not.toMatch(/[^\P{C}\n]/u);
});

test("an attempt's record and a renamed file's diff hold the lines that changed", async () => {
  const layout = layoutOf((await awkward()).root);
  const { files } = recordOf(layout, '1').shown;
  expect(files.find(({ path }) => path === 'z.txt').hunks).toBe('@@ -0,0 +1,1 @@\n+the last file');
  expect(files.map(({ hunks }) => hunks).join('').length).toBeLessThan(501_000);
  expect(diffOf(layout, ['old.txt', 'new.txt']).hunks).toMatch(/^@@.*\n( .*\n){3}\+moved$/);
});

test('what a formatting hook makes of a rewind is among the changes', async () => {
  const project = new Project({
    tasks: 2,
    files: { 'notes.txt': 'untidy  \nold\n' },
    script: [...writeParts(1), ...replies(2, replace('notes.txt', 'old', 'new'), create('parts/2.txt', 'good'))],
  });
  project.hook(
    'pre-commit',
    'sed "s/ *$//" notes.txt > tidy; git diff --cached --quiet notes.txt || { cat tidy > notes.txt; git add notes.txt; }; rm tidy',
  );
  await project.run();
  await project.command('rewind', '2');
  expect(expectChangesAsInGit(project)).toMatchObject([
    { path: 'notes.txt', tasks: [] },
    { path: 'parts/1.txt', tasks: [1] },
  ]);
});

test('work that a person has taken back with git is not among the changes', async () => {
  const project = new Project({ tasks: 2, script: writeParts(2) });
  await project.run();
  project.git('rm', '-q', 'parts/2.txt');
  project.commit('Drop part 2');
  await project.command('rewind', '2');
  expect(expectChangesAsInGit(project)).toHaveLength(1);
});
