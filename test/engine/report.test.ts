// The report can be pasted into a pull request as it is.
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { report, reportParts } from '../../src/engine/queries/report.ts';
import { Project } from '../support/project.ts';
import { create, planOf, writeParts } from '../support/replies.ts';

const headed = (heading) => planOf(2).replace('# Parts\n', heading);
const KIRO = '# Implementation Plan\n\n- [ ] 1. Write part 1\n  - _Requirements: 1_\n- [ ] 2. Write part 2\n';

test.each([
  ['a title', planOf(2), undefined, 'Parts'],
  ['a title, and work left', planOf(2), '2', 'Parts (1 of 2 tasks done)'],
  ['no title', headed(''), undefined, 'Write part 1, and 1 more task'],
  ["its file's name for a title, and work left", headed('# PLAN\n'), '2', 'PLAN: Write part 2 (1 of 2 tasks done)'],
  ['a section at the top', headed('## Background\n'), undefined, 'Write part 1, and 1 more task'],
  ["its tool's fixed heading", KIRO, undefined, 'Write part 1, and 1 more task'],
  ['a reference in its title', headed('# Fix #12 in a*b\n'), undefined, 'Fix `#12` in a*b'],
])('the title for a plan with %s is true', async (_, plan, only, expected) => {
  const project = new Project({ files: { 'plan.md': plan }, script: writeParts(2) });
  await project.run({ only, test: 'sh test.sh' });
  const { title, body } = reportParts({ cwd: project.root });
  expect([title, report({ cwd: project.root })]).toEqual([expected, `# ${expected.replace('*', '\\*')}\n\n${body}`]);
});

test("a model's words stay text in every part, and its code spans are code", async () => {
  const words = 'Use `a || b` <img src=x> ![x](https://a.example/x.png), thanks @bob, fixes #12';
  const script = [
    { task: 1, calls: [create('parts/1.txt', 'good')] },
    { task: 1, text: `## Summary\n${words}\n## Analysis\nNothing of note here.\n\nCAVEAT: ${words}` },
    { task: 2, text: `QUESTION: ${words}` },
  ];
  const project = new Project({ tasks: 2, script });
  await project.run({ test: 'false || sh test.sh' });
  const { body } = reportParts({ cwd: project.root });
  const html = new MarkdownIt({ html: true, linkify: true }).render(body);
  expect([html.match(/<code>a \|\| b</g).length, html.match(/<code>false \|\| sh/g).length]).toEqual([4, 2]);
  expect(html.replace(/<code>.*?<\/code>/g, '')).not.toMatch(/<img|<a |@bob|#12|`|\\|Nothing of note/);
});
