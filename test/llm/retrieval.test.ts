import { expect, test } from 'vitest';
import { outlineOf } from '../../src/llm/retrieval/outline.ts';
import { importsOf, subjectOf } from '../../src/llm/retrieval/search-index.ts';
import { nth, Project } from '../support/project.ts';
import { create, range, replies } from '../support/replies.ts';

const FILES = {
  ...Object.fromEntries(
    range(40).map((n) => [`src/other${n}.js`, `export const other${n} = () => 'the line, and the rest';\n`]),
  ),
  'src/billing.js': "import { round } from './money.js';\nexport function computeInvoiceTotal(lines) {}\n",
  'src/money.js': 'export const round = Math.round;\n',
  'test/billing.test.js': '// Nothing yet.\n',
  'src/report.js': `export function printInvoice() {\n${'  computeInvoiceTotal();\n'.repeat(5000)}}\nexport class InvoiceMailer {}\n`,
  '.env': 'INVOICE_TOTAL=computeInvoiceTotal\n',
  'plan.md':
    'Test: `true`\n\n## Task 1: Add tax\n\nHave compute_invoice_total add it to each line.\n\n## Task 2: Document it\n\nSay how.\n',
};
const script = [
  ...replies(1, create('src/levy.js', 'export const RATE = 0.2;')),
  ...replies(2, create('notes.md', 'So.')),
];
const shownIn = (text, tag) => Array.from(text.matchAll(new RegExp(`<${tag} path="([^"]+)"`, 'g')), ([, path]) => path);

test('a task that names no file is shown those of its words, their tests and imports, and what earlier tasks changed', async () => {
  const project = new Project({ files: FILES, script });
  await project.run();
  const [first, second] = [1, 2].map((task) => project.conversation(task).opening.text);
  expect(shownIn(first, 'file')).toEqual(
    expect.arrayContaining(['src/billing.js', 'test/billing.test.js', 'src/money.js']),
  );
  expect([shownIn(first, 'outline'), first]).toEqual([
    ['src/report.js'],
    expect.stringContaining('5003: export class InvoiceMailer'),
  ]);
  expect(first).not.toMatch(/Say how|INVOICE_TOTAL/);
  expect(project.read('.agentic/attempts/task_01_attempt_1.md')).toMatch(
    /- src\/billing.js: holds the task's words.*- test\/billing.test.js: the test or source/s,
  );
  expect([shownIn(second, 'file')[0], project.read('.agentic/attempts/task_02_attempt_1.md')]).toEqual([
    'src/levy.js',
    expect.stringContaining('src/levy.js: changed by task 1'),
  ]);
});

test.each([0, 60, 400])('what is found stays within a budget of %i tokens', async (foundTokens) => {
  const project = new Project({ files: FILES, script });
  await project.run({ foundTokens, stopAt: nth(1, 'model.replied') });
  const shown = project.conversation().opening.text.matchAll(/<(?:file|outline) .*\n([\s\S]*?)\n<\//g);
  const chars = Array.from(shown, ([, text]) => text).join('').length;
  expect([chars <= foundTokens * 3, chars > 0]).toEqual([true, foundTokens > 0]);
});

test.each([
  ['web/a.ts', "import x from '../lib/util.js'", 'lib/util.ts'],
  ['web/a.js', "require('../lib')", 'lib/index.js'],
  ['app/a.py', 'from shop.models import Order', 'src/shop/models.py'],
  ['src/a.rs', 'use crate::net::socket;', 'src/net/socket.rs'],
  ['a.c', '#include "net/socket.h"', 'include/net/socket.h'],
])('%s finds what `%s` imports', (path, line, imported) => {
  const all = [`elsewhere/${imported.split('/').at(-1)}`, imported];
  expect(importsOf(path, line, (subject) => all.filter((file) => subjectOf(file) === subject))).toEqual([imported]);
});

test('an outline has the definitions of most languages, and no statement', () => {
  const kept = ['class A:', '    def b(self):', 'pub fn c() {', 'func d() {', '  async e(f: F): G {', '## Heading'];
  const text = kept.flatMap((line) => [line, '  if (x) {', '    const y = z(1);']).join('\n');
  expect(outlineOf(text, 1000)).toBe(kept.map((line, index) => `${3 * index + 1}: ${line}`).join('\n'));
});

test.each([
  ['', true, false],
  ['Files: `src/`', true, false],
  ['See `src/private.js`.', true, true],
  ['', false, true],
])('given %j, and a repository (%s), an untracked file is shown: %s', async (line, git, isShown) => {
  const plan = `Test: \`true\`\n\n## Task 1: Add tax to the invoice total\n\n${line}\n`;
  const project = new Project({ files: { ...FILES, 'plan.md': plan }, script, git });
  project.write('src/private.js', '// The invoice total of the walrus, with tax.\n');
  project.write('AGENTS.md', 'Feed the pelican.\n');
  project.write('spec.md', 'Tax is a fifth.\n');
  await project.run({ stopAt: nth(1, 'model.replied') });
  const opening = JSON.stringify(project.conversation().opening);
  expect(['walrus', 'pelican', 'spec.md'].map((word) => opening.includes(word))).toEqual([isShown, true, true]);
});
