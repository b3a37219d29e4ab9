// Backlog.md keeps one task in each file. Its criteria and its plan are parts of that task.
import { visibleText } from '../../text/visible.ts';
import { draftOf, draftTask } from '../draft.ts';
import type { FrontMatter } from '../markdown/front-matter.ts';
import type { Outline } from '../markdown/outline.ts';
import { textBetween } from '../markdown/task.ts';
import type { Draft } from '../plan.ts';
import { standOf } from '../status.ts';

export function readBacklogTask(outline: Outline, matter: FrontMatter): Draft | undefined {
  const [id, title, place] = [matter.text('id'), visibleText(matter.text('title')), matter.place('status')];
  const isBacklog = /^task-\d/i.test(id) || (/^[a-z]+-\d/i.test(id) && matter.text('created_date') !== '');
  if (!isBacklog || !title || !place) return undefined;
  const stand = standOf(matter.text('status'));
  const body = visibleText(textBetween(outline, matter.end, outline.lines.length)).trim();
  return draftOf({
    dialect: 'backlog.md',
    title,
    tasks: [draftTask({ id, title, body, line: 1, done: stand === 'done', isDropped: stand === 'dropped' })],
    marks: [{ tasks: [1], ...place, isDone: stand === 'done', done: 'Done', open: 'To Do' }],
  });
}
