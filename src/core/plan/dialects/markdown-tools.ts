// The planning tools that write Markdown in a form of their own.

import { unescapeAll } from 'markdown-it/lib/common/utils.mjs';
import { oneLine, visibleText } from '../../text/printable.ts';
import { draftOf, draftTask, parseStatus } from '../draft.ts';
import type { FrontMatter } from '../markdown/front-matter.ts';
import { labelOf } from '../markdown/labels.ts';
import type { Outline } from '../markdown/outline.ts';
import { omissionsIn } from '../markdown/roles.ts';
import { asTask, boxesUnder, type Candidate } from '../markdown/rules.ts';
import { textBetween } from '../markdown/task.ts';
import { filesIn, isCommand, ON_ANOTHER_MACHINE, spansIn } from '../mentions.ts';
import type { Draft, DraftTask } from '../plan.ts';

// Backlog.md keeps one task in each file. Its criteria and its plan are parts of that task.

export function readBacklogTask(outline: Outline, matter: FrontMatter): Draft | undefined {
  const [id, title, place] = [matter.text('id'), visibleText(matter.text('title')), matter.place('status')];
  const isBacklog = /^task-\d/i.test(id) || (/^[a-z]+-\d/i.test(id) && matter.text('created_date') !== '');
  if (!isBacklog || !title || !place) return undefined;
  const state = parseStatus(matter.text('status'));
  const body = visibleText(textBetween(outline, matter.end, outline.lines.length)).trim();
  return draftOf({
    dialect: 'backlog.md',
    title,
    tasks: [draftTask({ id, title, body, line: 1, done: state === 'done', isDropped: state === 'dropped' })],
    marks: [{ tasks: [1], ...place, isDone: state === 'done', done: 'Done', open: 'To Do' }],
  });
}

// A BMAD story: the boxes under "Tasks / Subtasks", with notes for all of them further down.

const RECORDS = /^(dev agent record|qa results|change log|senior developer review)/i;

export function findBmadTasks({ nodes }: Outline): Candidate | undefined {
  const headings = nodes.filter(({ type }) => type === 'heading');
  if (!/^\W*story\b/i.test(headings[0]?.text ?? '')) return undefined;
  const section = headings.find(({ text }) => /^\W*tasks\b.*subtasks|^\W*tasks$/i.test(text));
  const hasTaskHeadings = headings.some(({ text }) => labelOf(text, 'task'));
  const found = section && !hasTaskHeadings ? boxesUnder(section, nodes).map(asTask) : [];
  const notes = headings.filter(
    ({ line, depth, text }) => section && line >= section.end && depth === section.depth && !RECORDS.test(text),
  );
  if (found.length > 0) return { name: 'bmad', what: 'boxes under "Tasks"', dialect: 'bmad', found, notes };
  // A story that nobody has broken down is one task. Its ticked criteria do not make it done, as its status would.
  const isWhole = !section && !hasTaskHeadings && headings.some(({ text }) => /^\W*acceptance criteria/i.test(text));
  const whole = headings.slice(0, 1).map((node) => ({ ...asTask(node), facts: { done: false } }));
  return isWhole ? { name: 'story', what: 'whole story', dialect: 'bmad', weight: 1, found: whole } : undefined;
}

// Cursor's plans: todos in the front matter, and below it a document that is about all of them.

export function readCursorPlan(outline: Outline, matter: FrontMatter): Draft | undefined {
  const todos = matter.entries('todos').filter((index) => matter.text('todos', index, 'content') !== '');
  if (todos.length === 0) return undefined;
  const ids = new Set(todos.map((index) => matter.text('todos', index, 'id')));
  const tasks = todos.map((index) => {
    const [content, state] = [
      matter.text('todos', index, 'content'),
      parseStatus(matter.text('todos', index, 'status')),
    ];
    const title = oneLine(content.split('\n')[0] ?? '', 1000);
    const needs = matter
      .entries('todos', index, 'dependencies')
      .map((nth) => matter.text('todos', index, 'dependencies', nth))
      .filter((id) => ids.has(id));
    return draftTask({
      id: matter.text('todos', index, 'id') || undefined,
      title,
      body: content === title ? '' : content,
      line: matter.place('todos', index)?.line ?? 1,
      done: state === 'done',
      isDropped: state === 'dropped',
      needs: needs.length > 0 ? needs : null,
    });
  });
  return draftOf({
    dialect: 'cursor',
    title: matter.text('name'),
    preamble: `${matter.text('overview')}\n\n${textBetween(outline, matter.end, outline.lines.length)}`.trim(),
    tasks,
    leftOut: omissionsIn(outline, [{ line: 0, end: matter.end }], 'todos'),
    marks: todos.flatMap((index, nth) => {
      const place = matter.place('todos', index, 'status');
      return place
        ? { tasks: [nth + 1], ...place, isDone: tasks[nth]?.done === true, done: 'completed', open: 'pending' }
        : [];
    }),
  });
}

// Codex's ExecPlans. Only their Progress list says what is done, and the other sections describe the same work.

const OWN_SECTIONS = /^\P{L}*(plan of work|concrete steps|decision log|surprises (&|and) discoveries)/iu;
const TIMESTAMP = /^\(?\d{4}-\d\d-\d\d[^)]{0,30}\)[\s:–—-]*/;

export function findExecPlanTasks({ nodes }: Outline): Candidate | undefined {
  const headings = nodes.filter(({ type }) => type === 'heading');
  const progress = headings.find(({ text }) => /^\P{L}*progress$/iu.test(text));
  if (!progress || !headings.some(({ text }) => OWN_SECTIONS.test(text))) return undefined;
  const found = boxesUnder(progress, nodes)
    .map(asTask)
    .map((task) => ({ ...task, title: task.title.replace(TIMESTAMP, '') }));
  const notes = headings.filter(({ line, depth }) => line >= progress.end && depth === progress.depth);
  return found.length > 0
    ? { name: 'execplan', what: 'boxes under "Progress"', dialect: 'execplan', found, notes }
    : undefined;
}

// GSD's plans. Their tasks look like XML, but hold code with a bare < or &, which no XML parser takes.

const OPENS = /^\s*<task(\s[^>]*)?>/;
/** A check that is put in words, such as "npm test passes", is for the sub-agent to read. */
const PROSE =
  /\s(pass(es)?|succeeds|returns|shows|should|exits|works|runs|prints|compiles|completes|outputs|finds|with|and|without)\b|\s[-–—→]+\s|\s\(/;
const SERVES = /\b(dev|start|serve|watch)\b/;

const decoded = (text: string): string => text.replace(/&#?\w+;/g, unescapeAll);

function contentOf(xml: string, tag: string): string {
  const start = xml.indexOf(`<${tag}>`);
  const end = xml.indexOf(`</${tag}>`, start);
  return start < 0 || end < 0 ? '' : decoded(xml.slice(start + tag.length + 2, end)).trim();
}

function commandsIn(xml: string): string[] {
  const automated = contentOf(xml, 'automated').replace(/\\\n\s*/g, '');
  const lines = (automated || contentOf(xml, 'verify')).split('\n').map((line) => line.trim().replace(/^- /, ''));
  // A script of several lines cannot be taken apart.
  if (automated && lines.length > 1 && !lines.every(isCommand)) return [];
  const commands = lines.flatMap((line) => {
    const isAlone = /^(Run:? )?`[^`]+`( (passes|succeeds)\b.*|\.)?$/.test(line);
    return isAlone ? spansIn(line).slice(0, 1) : line.includes('`') || (!automated && PROSE.test(line)) ? [] : line;
  });
  return commands.filter(
    (command) =>
      isCommand(command) && !ON_ANOTHER_MACHINE.test(command) && !SERVES.test(command.replace(/\S*[/'"]\S*/g, '')),
  );
}

function gsdTaskOf(xml: string, line: number, isPlanDone: boolean): DraftTask {
  const attribute = (name: string): string =>
    new RegExp(`\\b${name}="([^"]*)"`).exec(OPENS.exec(xml)?.[0] ?? '')?.[1] ?? '';
  const name =
    ['name', 'title', 'what-built', 'decision', 'action'].map((tag) => contentOf(xml, tag)).find(Boolean) ??
    attribute('name');
  const [label = '', id] = /^Task ([\w.]+?)\s*[:.–—-]\s+/.exec(name) ?? [];
  const isCheckpoint = attribute('type').startsWith('checkpoint');
  return draftTask({
    id,
    title: oneLine(name.slice(label.length), 300) || `The task at line ${line}`,
    body: xml
      .replace(OPENS, '')
      .replace(/<\/task>[\s\S]*/, '')
      .trim(),
    line,
    kind: isCheckpoint ? 'manual' : 'edit',
    done: isPlanDone || parseStatus(attribute('status')) === 'done',
    files: contentOf(xml, 'files')
      .split(/[,\n]/)
      .flatMap((entry) => filesIn(`\`${entry.trim().replace(/^- /, '').split(' ')[0]}\``)),
    tests: isCheckpoint ? [] : commandsIn(xml),
  });
}

export function readGsdPlan(outline: Outline, matter: FrontMatter): Draft | undefined {
  const { lines } = outline;
  const starts = lines.flatMap((text, line) => (OPENS.test(text) ? line : []));
  // A document that only quotes the format has it in a fence.
  const firstFence = lines.slice(0, starts[0]).filter((text) => /^\s*```/.test(text)).length;
  if (starts.length === 0 || firstFence % 2 === 1) return undefined;
  const spans = starts.map((line, index) => {
    const own = lines.slice(line, starts[index + 1]);
    return { line, end: line + (own.findIndex((text) => text.includes('</task>')) + 1 || own.length) };
  });
  const around = [...lines.slice(matter.end, starts[0]), ...lines.slice(spans.at(-1)?.end)].join('\n');
  const isPlanDone = parseStatus(matter.text('status')) === 'done';
  return draftOf({
    dialect: 'gsd',
    title: oneLine(contentOf(around, 'objective').split('\n')[0] ?? '', 200),
    preamble: around.replace(/<\/?tasks>|<(execution_context|output)>[\s\S]*?<\/\1>/g, '').trim(),
    tasks: spans.map(({ line, end }) => gsdTaskOf(lines.slice(line, end).join('\n'), line + 1, isPlanDone)),
    leftOut: omissionsIn(outline, spans, '<task> elements'),
  });
}
