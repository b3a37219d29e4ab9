import { expect, test } from 'vitest';
import { Project } from '../../support/project.ts';
import { replies } from '../../support/replies.ts';

const edit = (args) => ({ tool: 'apply_patch', args });

test("an edit may be old and new text, or a patch in OpenAI's form, under the rules of any diff", async () => {
  const calls = [
    edit({ path: 'parts/0.txt', diff: null, old_string: 'zero', new_string: 'one' }),
    edit({ input: '*** Begin Patch\n*** Add File: parts/1.txt\n+good\n*** End Patch' }),
    edit({ path: '.env', old_string: 'swordfish', new_string: 'x' }),
    edit({ path: 'copy', old_string: 'swordfish', new_string: 'x' }),
    edit({ path: 'parts/0.txt', old_string: 'one' }),
  ];
  const project = new Project({ files: { copy: 'swordfish-4711-x9\n' }, script: replies(1, calls) });
  project.write('.env', 'TOKEN=swordfish-4711-x9\n');
  await project.run();
  expect(project.filesOf().map(project.read)).toEqual(['one\n', 'good\n']);
  expect(project.results().slice(2)).toEqual(
    ['may hold secrets', 'is not in copy', 'needs a new_string'].map((why) => expect.stringContaining(why)),
  );
});
