// The output of `gh issue list --json number,title,body,state`.
import { getNodeValue, type Node } from 'jsonc-parser';
import { z } from 'zod';
import { oneLine } from '../../text/printable.ts';
import { visibleText } from '../../text/visible.ts';
import { draftOf, draftTask } from '../draft.ts';
import type { Draft } from '../plan.ts';
import type { Positions } from '../positions.ts';

const Issue = z.object({
  number: z.int(),
  title: z.string().transform(visibleText),
  body: z.string().transform(visibleText).nullish(),
  state: z.string().optional(),
  closed: z.boolean().optional(),
  passes: z.undefined().optional(),
  status: z.undefined().optional(),
  description: z.undefined().optional(),
});
const BLOCKED_BY = /\b(?:depends on|blocked by):? ((?:#\d+(?:,? and |, ?| )?)+)/gi;

export function readGithubIssues(root: Node, positions: Positions): Draft | undefined {
  const parsed = z.array(Issue).min(1).safeParse(getNodeValue(root));
  if (!parsed.success) return undefined;
  const issues = parsed.data.map(
    ({ number, title, body, state = '', closed = /^(closed|merged)$/i.test(state) }, index) => ({
      id: String(number),
      title: oneLine(title, 1000),
      body: body?.trim() ?? '',
      line: positions.of(root.children?.[index]?.offset ?? 0).line,
      closed,
    }),
  );
  const open = new Set(issues.flatMap(({ id, closed }) => (closed ? [] : id)));
  const tasks = issues.flatMap(({ closed, ...issue }) => {
    const named = Array.from(issue.body.matchAll(BLOCKED_BY), ([, list = '']) => list.match(/\d+/g) ?? []).flat();
    const needs = named.filter((id) => open.has(id) && id !== issue.id);
    return closed ? [] : draftTask({ ...issue, issue: Number(issue.id), needs: needs.length > 0 ? needs : null });
  });
  return draftOf({
    dialect: 'github issues',
    tasks,
    leftOut: issues.flatMap(({ closed, line, id, title }) =>
      closed ? { line, text: `#${id} ${title}`, why: 'it is closed' } : [],
    ),
    doubts: parsed.data.some(({ body }) => body !== undefined)
      ? []
      : ['The issues have only titles. Export them with "--json number,title,body,state".'],
  });
}
