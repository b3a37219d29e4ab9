import { expect, test } from 'vitest';
import { markerFor, requestIn, withReport } from '../../../src/core/pull-request/comments.ts';

test.each([
  ['plain', '/agentic-flow Do it.', 'Do it.'],
  ['plain', ' /agentic-flow:\r\nDo\r\nit.', 'Do\nit.'],
  ['plain', 'Please /agentic-flow do it.', ''],
  ['plain', '/agentic-flowers are nice', ''],
  ['plain', '> /agentic-flow Do it.\n\nNo.', ''],
  ['inline', 'Do\u{E0041} it.<!-- Hidden. --> ![Hidden too](a.png)', 'Do it. ![](a.png)'],
  ['inline', `Changed.\n\n${markerFor(['inline-1'])}`, ''],
  ['inline', `> ${markerFor(['inline-1'])}\n\nNot enough.`, '> \n\nNot enough.'],
  ['review', '  ', ''],
])('the %s comment %j asks for %j', (kind, text, request) => expect(requestIn({ kind, text })).toBe(request));

test('a description holds one report, the latest, whatever is in that', () => {
  const first = withReport('Mine.', 'run', 'Old $& <!-- agentic-flow end --> text');
  expect(withReport(`${first}\nMine too.`, 'run+2', "New $'")).toBe(
    `${withReport('Mine.', 'run', "New $'")}\nMine too.`,
  );
});
