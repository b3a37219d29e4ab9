import { plainText } from '../text/encoding.ts';
import { link } from './dependencies.ts';
import { readJsonPlan } from './json.ts';
import { readMarkdownPlan } from './markdown/read.ts';
import { type Plan, planError } from './plan.ts';
import { withOrder } from './schedule.ts';

const MAX_TASKS = 100_000;
/** An object, or a list of objects or strings. A Markdown link or checkbox also starts with a bracket. */
const JSON_START = /^\s*(\/\/.*\n\s*)*(\{\s*("|\}|\/[/*])|\[\s*([{"]|\]\s*$))/;

/** Reads a plan in any dialect, however it was saved. Throws if it has no task, or if its dependencies cannot be met. */
export function readPlan(bytes: Buffer): Plan {
  const text = plainText(bytes);
  if (text === undefined) throw planError(null, 'this is not a text file.');
  // JSON that was pasted with its fence keeps its line numbers.
  const json = /^\s*```/.test(text) ? text.replace(/^```\w*[ \t]*$/gm, '') : text;
  const draft = JSON_START.test(json) ? readJsonPlan(json) : readMarkdownPlan(text);
  if (draft.tasks.length > MAX_TASKS)
    throw planError(null, `it has ${draft.tasks.length} tasks, and the limit is ${MAX_TASKS}.`);
  if (draft.tasks.length === 0) {
    const [nearest] = draft.leftOut;
    const hint = nearest ? ` Line ${nearest.line} looks like one, but ${nearest.why}.` : '';
    throw planError(
      null,
      `no task was found.${hint} Write each as a heading, "## Task 1: Title", or as a checkbox, "- [ ] Title".`,
    );
  }
  return { ...draft, tasks: withOrder(link(draft.tasks), draft.dialect) };
}
