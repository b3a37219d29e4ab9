// Diffs in the inspector, in a real browser.
import { expect, test } from 'vitest';
import { withAwkwardChange } from '../support/awkward-change.ts';
import { look, open, press, sees, visit } from '../support/browser.ts';
import { Project } from '../support/project.ts';
import { create, patch, replies } from '../support/replies.ts';

const linesOf = async (page, path) => {
  const lines = page.locator('.changed', { has: page.locator('code', { hasText: path }) }).locator('.line');
  await lines.first().waitFor();
  return lines.evaluateAll((all) => all.map((line) => (line.dataset.sign ?? '') + line.textContent));
};

test.each(['Changes', 'Task 1'])('%s shows each file as git has it', async (view) => {
  const project = await withAwkwardChange();
  const page = await open(project.start(['inspect']), { height: 1300 });
  await page.click('#task-1');
  await visit(page, view);
  expect(await linesOf(page, 'counter.txt')).toEqual(['@@ -1,2 +1,2 @@', ' main', '--- counter', '+++ counter']);
  expect(await linesOf(page, 'run.txt')).toEqual(['old mode 100644', 'new mode 100755']);
  expect(await linesOf(page, 'old.txt → new.txt')).toContain('+moved');
  expect(await linesOf(page, 'bom.txt')).toContain('+<U+FEFF>marked');
  expect(await linesOf(page, 'ends.txt')).toContain('+one<U+000D>');
  expect(await linesOf(page, 'escape.txt')).toContain(
    '+<U+001B>[8mhidden<U+001B>[0m <U+001B>]0;title<U+0007> <U+202E>',
  );
  expect(await linesOf(page, 'z.txt')).toContain('+the last file');
  expect(await page.locator('.changed').count()).toBe(project.git('show', '--numstat', '--format=').split('\n').length);
  await look(page, `diffs-${view}`);
  await page.getByText('large.txt', { exact: true }).click();
  await sees(page, '.line', 'characters cut');
});

test("a model's patch invents no file and hides no character, and a rewind is no attempt", async () => {
  const diff = ['--- a/a.txt', '+++ b/a.txt', '@@', '+\x1b[0m', ' main', '--- counter', '+++ counter'];
  const project = new Project({
    files: { 'a.txt': 'main\n-- counter\n' },
    script: replies(1, patch('a.txt', ...diff)),
  });
  await project.run();
  await project.command('rewind', '1');
  const page = await open(project.start(['inspect']));
  await page.click('#task-1');
  await visit(page, 'Task 1');
  await sees(page, '.attempt', 'Rewound by a person');
  expect(await page.locator('.attempts button').allTextContents()).toEqual(['Attempt 1', 'Rewind']);
  await press(page, 'Attempt 1');
  await sees(page, '.attempt', 'and later rewound');
  await press(page, 'Conversation');
  await sees(page, '.said.call .added', '++ counter');
  expect(await page.locator('.said.call .file').allTextContents()).toEqual(['a.txt']);
  expect(await page.locator('.said.call .added').allTextContents()).toEqual(['<U+001B>[0m', '++ counter']);
  await look(page, 'diffs-patch');
});

test('after a rewind, the attempt that is open on the page is the one that is committed', async () => {
  const script = ['good', 'bad 2', 'bad 3'].flatMap((text, index) =>
    replies({ task: 1, attempt: index + 1 }, create('parts/1.txt', text)),
  );
  const project = new Project({ script });
  await project.run();
  await project.command('rewind', '1');
  await project.resume({ maxAttempts: 2 });
  const page = await open(project.start(['inspect']));
  await page.click('#task-1');
  await visit(page, 'Task 1');
  await press(page, 'Attempt 2');
  await sees(page, '.attempt .added', 'bad 2');
  await press(page, 'Commit attempt 2 of task 1 anyway');
  await sees(page, '.record h2 .pill', 'completed');
  expect(project.git('show', 'HEAD:parts/1.txt')).toBe('bad 2');
  await press(page, 'Accept');
  await sees(page, '.attempt', 'Accepted by a person');
  await look(page, 'diffs-accept');
});
