// Issue trackers' exports, in which each issue is a task.
import { findNodeAtLocation, getNodeValue, type Node } from 'jsonc-parser';
import { z } from 'zod';
import { describeIssue, parseJson } from '../../text/json.ts';
import { oneLine, visibleText } from '../../text/printable.ts';
import { draftOf, draftTask, type Positions, parseStatus } from '../draft.ts';
import { type Draft, type Mark, planError } from '../plan.ts';
import { treeOf } from './json.ts';

// The output of `gh issue list --json number,title,body,state`.

const GithubIssue = z.object({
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
  const parsed = z.array(GithubIssue).min(1).safeParse(getNodeValue(root));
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

// The JSON Lines in which beads keeps its issues.

const words = z.string().transform(visibleText).catch('');
const Bead = z.object({
  id: z.string(),
  title: z.string().transform(visibleText),
  description: words,
  design: words,
  acceptance_criteria: words,
  notes: words,
  status: words,
  issue_type: words,
  priority: z.number().nullable().catch(null),
  dependencies: z.array(z.object({ depends_on_id: z.string(), type: z.string().catch('blocks') })).catch([]),
});
type Bead = z.infer<typeof Bead> & { line: number; mark: Pick<Mark, 'column' | 'length'> | undefined };

function issueOn(text: string, line: number): Bead {
  const tree = treeOf(text, () => line);
  const { data, error } = Bead.safeParse(getNodeValue(tree));
  if (error) throw planError(line, `this is no issue (${describeIssue(error)}).`);
  const status = findNodeAtLocation(tree, ['status']);
  return { ...data, line, mark: status && { column: status.offset, length: status.length } };
}

const linksOf = ({ dependencies }: Bead, wanted: string): string[] =>
  dependencies.flatMap(({ type, depends_on_id }) => (type === wanted ? depends_on_id : []));
const parentOf = (issue: Bead): string | undefined =>
  linksOf(issue, 'parent-child')[0] ?? /^(.+)\.\d+$/.exec(issue.id)?.[1];

function bodyOf({ description, design, acceptance_criteria, notes }: Bead): string {
  const parts = { Design: design, 'Acceptance criteria': acceptance_criteria, Notes: notes };
  return [description, ...Object.entries(parts).map(([name, text]) => text && `${name}:\n${text}`)]
    .filter(Boolean)
    .join('\n\n');
}

export function readBeads(text: string): Draft | undefined {
  const lines = text.split('\n').flatMap((json, index) => (json.trim() === '' ? [] : { json, line: index + 1 }));
  const first = parseJson(lines[0]?.json ?? '', Bead);
  if ('problem' in first || (lines.length === 1 && !first.value.status)) return undefined;
  // A merge may leave an issue twice, and the later line is then the newer.
  const issues = new Map(lines.map(({ json, line }) => issueOn(json, line)).map((issue) => [issue.id, issue]));
  const all = [...issues.values()];
  const children = new Map<string | undefined, Bead[]>();
  for (const issue of all)
    if (children.get(parentOf(issue))?.push(issue) === undefined) children.set(parentOf(issue), [issue]);
  const linked = new Set(
    all.flatMap((issue) => (issue.dependencies.length > 0 ? [issue.id, ...linksOf(issue, 'blocks')] : [])),
  );
  const isGroup = ({ id, issue_type }: Bead): boolean => issue_type === 'epic' && (children.has(id) || linked.has(id));
  const whyLeftOut = (issue: Bead): string =>
    issue.status === 'tombstone'
      ? 'it is deleted'
      : isGroup(issue)
        ? 'it is an epic, whose work is in other issues'
        : '';

  const kept = all.filter((issue) => !whyLeftOut(issue));
  const tasks = kept.map((issue) => {
    const { id, line, priority, status } = issue;
    const epic = [issues.get(parentOf(issue) ?? '') ?? []].flat().filter(isGroup);
    // What blocks an epic blocks its issues, and an issue that an epic blocks waits for all of the epic's.
    const blockers = [issue, ...epic]
      .flatMap((one) => linksOf(one, 'blocks'))
      .flatMap((other) => issues.get(other) ?? []);
    const needs = blockers
      .flatMap((other) => (isGroup(other) ? (children.get(other.id) ?? []) : other))
      .filter(
        (other) =>
          !whyLeftOut(other) &&
          other !== issue &&
          (epic.length === 0 || parentOf(other) !== epic[0]?.id || linksOf(issue, 'blocks').includes(other.id)),
      );
    const [done, isDropped] = [parseStatus(status) === 'done', parseStatus(status) === 'dropped'];
    return draftTask({
      ...{ id, line, priority, done, isDropped },
      title: oneLine(issue.title, 1000),
      body: bodyOf(issue),
      groups: epic.map(({ title, description }) => ({ title, notes: description })),
      needs: done || needs.length === 0 ? null : needs.map((other) => other.id),
    });
  });
  return draftOf({
    dialect: 'beads',
    tasks,
    leftOut: all.flatMap((issue) =>
      whyLeftOut(issue) ? { line: issue.line, text: oneLine(issue.title, 100), why: whyLeftOut(issue) } : [],
    ),
    marks: kept.flatMap(({ mark, line, status }, index) =>
      mark
        ? {
            tasks: [index + 1],
            line,
            ...mark,
            isDone: parseStatus(status) === 'done',
            done: '"closed"',
            open: '"open"',
          }
        : [],
    ),
  });
}
