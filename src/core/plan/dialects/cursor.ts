// Cursor's plans: todos in the front matter, and below it a document that is about all of them.
import { oneLine } from '../../text/printable.ts';
import { draftOf, draftTask } from '../draft.ts';
import type { FrontMatter } from '../markdown/front-matter.ts';
import { omissionsIn } from '../markdown/left-out.ts';
import type { Outline } from '../markdown/outline.ts';
import { textBetween } from '../markdown/task.ts';
import type { Draft } from '../plan.ts';
import { standOf } from '../status.ts';

export function readCursorPlan(outline: Outline, matter: FrontMatter): Draft | undefined {
  const todos = matter.entries('todos').filter((index) => matter.text('todos', index, 'content') !== '');
  if (todos.length === 0) return undefined;
  const ids = new Set(todos.map((index) => matter.text('todos', index, 'id')));
  const tasks = todos.map((index) => {
    const [content, stand] = [matter.text('todos', index, 'content'), standOf(matter.text('todos', index, 'status'))];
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
      done: stand === 'done',
      isDropped: stand === 'dropped',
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
