import { join } from 'node:path';
import type { PlanTask } from '../../plan/plan.ts';
import { isNamedBy } from '../../rules/paths.ts';
import { pageOf } from '../../text/page.ts';
import { listFiles } from '../../workspace/listing.ts';
import { look } from '../../workspace/places.ts';
import type { Scope } from '../scope.ts';

const MAX_CANDIDATES = 200;
/** With less room than this, the start of a file is not worth showing. */
const SMALLEST_PART_CHARS = 2000;

export type NamedFiles = {
  files: { path: string; text: string; note: string }[];
  missing: string[];
  leftOut: string[];
};

/** Words of a text that look like paths: with a dot or a slash inside them, or alone in a code span. */
const pathsIn = (text: string): string[] =>
  text
    .split(/[\s"'(),;:<>*]+/)
    .flatMap((word) =>
      /[./`]/.test(word) && word.length < 300 ? [word.replaceAll('`', '').replace(/[.!?]+$/, '')] : [],
    );

/** The files that a task lists or mentions, in that order, as far as they fit into `roomChars`. */
export async function namedFiles(
  { root, git, access }: Scope,
  task: PlanTask,
  roomChars: number,
  signal: AbortSignal,
): Promise<NamedFiles> {
  const isSet = (entry: string): boolean => /[*?{]|\/$/.test(entry) || look(join(root, entry))?.isDirectory() === true;
  const [sets, single] = [task.files.filter(isSet), task.files.filter((entry) => !isSet(entry))];
  // A folder that a task merely mentions may be half of the project.
  const members =
    sets.length > 0 && task.isScoped
      ? (await listFiles(root, git, signal)).filter((path) => isNamedBy(sets, path))
      : [];
  const candidates = [...new Set([...single, ...pathsIn(`${task.title}\n${task.body}`), ...members])].slice(
    0,
    MAX_CANDIDATES,
  );

  const named: NamedFiles = {
    files: [],
    missing: single.filter((path) => task.isScoped || path.includes('/')).filter((path) => !look(join(root, path))),
    leftOut: [],
  };
  const seen = new Set(['AGENTS.md']);
  let room = roomChars;
  for (const file of candidates.values()) {
    const read = access.read(file);
    if ('denied' in read || seen.has(read.path)) continue;
    seen.add(read.path);
    const chars = read.text.length < room ? room : room / 2;
    if (read.text.length >= room && chars < SMALLEST_PART_CHARS) {
      named.leftOut.push(read.path);
      continue;
    }
    const { text, last, total } = pageOf(read.text, { first: 1, lines: Number.POSITIVE_INFINITY, chars });
    named.files.push({
      path: read.path,
      text,
      note: last < total ? `lines 1-${last} of ${total}; read_file gives the rest` : '',
    });
    room -= text.length;
  }
  return named;
}
