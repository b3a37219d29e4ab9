import { expect, test } from 'vitest';
import { readPlan } from '../../../src/core/plan/read.ts';
import { visibleText } from '../../../src/core/text/printable.ts';

test.each([
  ['a <!-- b\nc --> d <!-- e -->', 'a  d '],
  ['a\n<!-- never closed\nb', 'a\n'],
  ['<div><!-- never closed\nb', '<div>'],
  ['a <!-- b --\u200B> c --> d', 'a  d'],
  ['a\u200B\u202E\u00AD\uFE0F\u3164\u{E0048}\u{E0100}\u001Bb', 'ab'],
  ['A comment opens with `<!--`.\r\n\tné 日本', 'A comment opens with `<!--`.\n\tné 日本'],
])('a page shows %j as %j', (text, shown) => expect(visibleText(text)).toBe(shown));

const text = 'Add it<!-- walrus -->\u{E0048}';

test.each([
  ['github issues', JSON.stringify([{ number: 7, title: text, body: text }])],
  ['beads', JSON.stringify({ id: 'a-1', status: 'open', title: text, description: text, design: text, notes: text })],
  ['backlog.md', `---\nid: task-1\ntitle: ${text}\nstatus: To Do\n---\n\n${text}\n`],
])('a task from %s holds no hidden text', (dialect, file) => {
  const plan = readPlan(Buffer.from(file));
  expect(plan).toMatchObject({ dialect, tasks: [{ title: 'Add it', body: expect.stringContaining('Add it') }] });
  expect(JSON.stringify(plan)).not.toMatch(/walrus|\u{E0048}/u);
});
