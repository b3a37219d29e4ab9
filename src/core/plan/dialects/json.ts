import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from 'jsonc-parser';
import { oneLine } from '../../text/printable.ts';
import { draftOf, draftTask, type Positions } from '../draft.ts';
import { type Draft, type DraftTask, type Mark, planError } from '../plan.ts';

const LISTS = ['userStories', 'user_stories', 'stories', 'tasks', 'features'];
const DONE_FLAGS = ['passes', 'complete', 'completed', 'done'];
const DEPENDENCIES = ['dependencies', 'dependsOn', 'depends_on'];
/** Fields about a task, as opposed to those that say what to do. */
const BOOKKEEPING =
  /^(id|title|status|priority|complexity\w*|recommendedSubtasks|expansionPrompt|parentId|parentTaskId|\w+(At|_at)|branchName|metadata)$/;

type Fields = Record<string, unknown>;

const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const textOf = (value: unknown): string =>
  typeof value === 'string' || typeof value === 'number' ? `${value}`.trim() : '';

/** A value as Markdown for a model to read. */
function describe(value: unknown): string {
  if (Array.isArray(value)) return value.map((item) => `- ${describe(item).replace(/\n+/g, '\n  ')}`).join('\n');
  if (!isFields(value)) return textOf(value);
  const parts = Object.entries(value).flatMap(([name, field]) => {
    const text = BOOKKEEPING.test(name) || DEPENDENCIES.includes(name) ? '' : describe(field);
    const label = name.replace(/_|(?<=[a-z])(?=[A-Z])/g, ' ').toLowerCase();
    return text === ''
      ? []
      : name === 'description'
        ? [text]
        : [`${label}:${Array.isArray(field) ? '\n' : ' '}${text}`];
  });
  return parts.join('\n\n');
}

/** Subtasks are steps, and keep their titles. */
const withStepTitles = (fields: Fields): Fields => ({
  ...fields,
  subtasks: Array.isArray(fields.subtasks)
    ? fields.subtasks.map((step) => (isFields(step) ? { step: step.title, ...step } : step))
    : undefined,
});

function findList(root: Node): Node | undefined {
  const listAt = (...path: string[]): Node | undefined =>
    [findNodeAtLocation(root, path)].find((node) => node?.type === 'array');
  const plain =
    root.type === 'array'
      ? root
      : [...LISTS.map((name) => listAt(name)), listAt('master', 'tasks')].find((node) => node?.children?.length);
  if (plain || root.type !== 'object') return plain;
  // Task Master keeps a list for each tag.
  const tags = Object.keys(getNodeValue(root)).filter((tag) => listAt(tag, 'tasks')?.children?.length);
  if (tags.length > 1)
    throw planError(
      null,
      `it has tasks under the tags ${tags.join(', ')}, and none under "master". Keep one, or copy it to a file of its own.`,
    );
  return tags[0] === undefined ? undefined : listAt(tags[0], 'tasks');
}

function taskOf(fields: Fields, line: number, ids: ReadonlySet<string>): DraftTask {
  const id = textOf(fields.id) || undefined;
  const title = oneLine(textOf(fields.title) || textOf(fields.description) || textOf(fields.name), 1000);
  if (title === '') throw planError(line, 'this task has no "title" or "description".');
  const body = describe(withStepTitles(fields));
  const status = textOf(fields.status).toLowerCase();
  const written = DEPENDENCIES.map((name) => fields[name]).find((value) => value !== undefined && value !== null);
  // A dependency on a subtask, such as 3.2, is one on its task.
  const needs = [written ?? []]
    .flat()
    .map(textOf)
    .filter(Boolean)
    .flatMap((name) => {
      const parent = name.replace(/\.\d+$/, '');
      return ids.has(name) || !ids.has(parent) ? [name] : parent === id ? [] : [parent];
    });
  return draftTask({
    id,
    title,
    line,
    body,
    done: DONE_FLAGS.some((name) => fields[name] === true) || /^(done|completed?)$/.test(status),
    isDropped: /^(cancell?ed|deferred)$/.test(status),
    isOptional: fields.optional === true,
    priority: typeof fields.priority === 'number' ? fields.priority : null,
    needs: written === undefined ? null : needs,
  });
}

function marksOf(item: Node, task: DraftTask, number: number, positions: Positions): Mark[] {
  const [flag, status] = [
    DONE_FLAGS.map((name) => findNodeAtLocation(item, [name])).find((node) => node?.type === 'boolean'),
    findNodeAtLocation(item, ['status']),
  ];
  const node = flag ?? status;
  const words = flag ? { done: 'true', open: 'false' } : { done: '"done"', open: '"pending"' };
  return node
    ? [{ tasks: [number], ...positions.of(node.offset), length: node.length, isDone: task.done, ...words }]
    : [];
}

/** `lineOf` gives the line of an offset, for an error. */
export function treeOf(text: string, lineOf: (offset: number) => number): Node {
  if (/(?:[[{]\s*){200}|(?:\{\s*"\w*"\s*:\s*\[?\s*){200}/.test(text))
    throw planError(null, 'this JSON is nested too deeply.');
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  const [error] = errors;
  if (error || !root)
    throw planError(
      lineOf(error?.offset ?? 0),
      `this is not valid JSON (${error && printParseErrorCode(error.error)}).`,
    );
  return root;
}

/** Reads a plan of Ralph or Task Master, or any JSON list of tasks. */
export function readJsonPlan(root: Node, positions: Positions): Draft {
  const list = findList(root);
  const items = (list?.children ?? []).map((node) => {
    const value: unknown = getNodeValue(node);
    return { node, fields: isFields(value) ? value : { title: value } };
  });
  const ids = new Set(items.map(({ fields }) => textOf(fields.id)));
  const tasks = items.map(({ node, fields }) => ({ node, task: taskOf(fields, positions.of(node.offset).line, ids) }));
  // Other lists may hold tasks too, which no sub-agent should see.
  const top: Fields = root.type === 'object' ? getNodeValue(root) : {};
  const about = Object.fromEntries(
    Object.entries(top).filter(([, value]) => [value].flat().every((item) => typeof item === 'string')),
  );
  return draftOf({
    dialect:
      items.some(({ fields }) => 'passes' in fields) || !items.some(({ fields }) => 'status' in fields)
        ? 'ralph'
        : 'task-master',
    title: textOf(top.title) || textOf(top.project) || textOf(top.name),
    preamble: describe(about),
    tasks: tasks.map(({ task }) => task),
    marks: tasks.flatMap(({ node, task }, index) => marksOf(node, task, index + 1, positions)),
  });
}
