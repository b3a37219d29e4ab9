import { NOT_TEXT, plainText } from '../text/encoding.ts';
import { link } from './dependencies.ts';
import { readBeads, readGithubIssues } from './dialects/issues.ts';
import { readJsonPlan, treeOf } from './dialects/json.ts';
import { type LazyReading, Positions, readingOf } from './draft.ts';
import { markdownReadings } from './markdown/read.ts';
import { type Plan, planError } from './plan.ts';
import { withOrder } from './schedule.ts';

const MAX_TASKS = 100_000;
/** An object, or a list of objects or strings. A Markdown link or checkbox also starts with a bracket. */
const JSON_START = /^\s*(\/\/.*\n\s*)*(\{\s*("|\}|\/[/*])|\[\s*([{"]|\]\s*$))/;
const REWRITE = '"agentic-flow plan --from FILE" has a model rewrite any document as a plan.';

/**
 * A reading that a person has `asked` for must be there. One that a run has `kept` may be gone, as when the plan has been
 * rewritten, and then gives way to the one that finds most of the run's `titles`.
 */
export type ReadingChoice = { asked?: string; kept?: string; titles?: readonly string[] };

/** An ExecPlan is often saved with the fence in which it was written. Its lines keep their numbers. */
const withoutWrapper = (text: string): string =>
  /^\s*`{3,}(md|markdown)[ \t]*\n/.test(text) && text.trimEnd().endsWith('\n```')
    ? text.trimEnd().slice(0, -3).replace(/`+\w+/, '')
    : text;

function jsonReadings(text: string): LazyReading[] {
  const beads = readBeads(text);
  if (beads) return [readingOf('beads', 'issues', beads)];
  const positions = new Positions(text);
  const root = treeOf(text, (offset) => positions.of(offset).line);
  const issues = readGithubIssues(root, positions);
  return [
    issues
      ? readingOf('github', 'open issues', issues)
      : readingOf('json', 'list of tasks', readJsonPlan(root, positions)),
  ];
}

/** Of readings that find equally many of the titles, the likeliest. */
function closestTo(titles: readonly string[], readings: readonly LazyReading[]): LazyReading | undefined {
  if (titles.length === 0) return readings[0];
  const known = new Set(titles);
  const found = readings.map(({ draft }) => draft().tasks.filter(({ title }) => known.has(title)).length);
  return readings[found.indexOf(Math.max(...found))];
}

/** Reads a plan in any dialect, however it was saved. Throws if it has no task, or if its dependencies cannot be met. */
export function readPlan(bytes: Buffer, { asked, kept, titles = [] }: ReadingChoice = {}): Plan {
  const text = plainText(bytes);
  if (text === undefined) throw planError(null, NOT_TEXT);
  // JSON that was pasted with its fence keeps its line numbers.
  const json = /^\s*```/.test(text) ? text.replace(/^```\w*[ \t]*$/gm, '') : text;
  const readings = JSON_START.test(json) ? jsonReadings(json) : markdownReadings(withoutWrapper(text));
  const chosen = readings.find(({ name }) => name === (asked ?? kept));
  const taken = chosen ?? closestTo(titles, readings);
  const draft = taken?.draft();
  if (!taken || !draft?.tasks.length) {
    const [nearest] = draft?.leftOut ?? [];
    const hint = nearest ? ` Line ${nearest.line} looks like one, but ${nearest.why}.` : '';
    throw planError(
      null,
      `no task was found.${hint} Write each as a heading, "## Task 1: Title", or as a checkbox, "- [ ] Title". ${REWRITE}`,
    );
  }
  const distinct = readings.filter(({ isRepeat }) => !isRepeat);
  if (asked !== undefined && !chosen)
    throw planError(
      null,
      `it has no reading "${asked}". Its readings are ${distinct.map(({ name }) => name).join(', ')}.`,
    );
  if (draft.tasks.length > MAX_TASKS)
    throw planError(null, `it has ${draft.tasks.length} tasks, and the limit is ${MAX_TASKS}.`);
  const doubts = chosen ? [] : taken.doubts();
  return {
    ...draft,
    reading: taken.name,
    otherReadings: distinct.flatMap(({ name, what, tasks, first }) =>
      name === taken.name ? [] : { name, what, tasks, first },
    ),
    doubts: [
      ...doubts.map((doubt, index) => (index === doubts.length - 1 ? `${doubt} Or ${REWRITE}` : doubt)),
      ...draft.doubts,
    ],
    tasks: withOrder(link(draft.tasks), draft.dialect),
  };
}
