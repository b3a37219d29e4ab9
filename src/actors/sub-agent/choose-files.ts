import { basename, join } from 'node:path';
import type { PlanTask } from '../../core/plan/plan.ts';
import { isNamedBy } from '../../core/rules/paths.ts';
import { pageOf } from '../../core/text/excerpt.ts';
import { outlineOf } from '../../llm/retrieval/outline.ts';
import { type SearchResult, type Sign, WEIGHTS } from '../../llm/retrieval/search-index.ts';
import { documentsBeside, RULES_FILES } from '../../workspace/files/documents.ts';
import { listTrackedFiles } from '../../workspace/files/listing.ts';
import { isSetOfFiles, statAt } from '../../workspace/files/places.ts';
import type { CommandScope, Retrieval } from '../shared/scope.ts';
import { CHARS_PER_TOKEN } from './conversation.ts';

const MAX_NAMED = 200;
const MAX_FOUND = 10;
/** With less room than this, the start of a file is not worth showing. */
const SMALLEST_PART_CHARS = 2000;
const OUTLINE_CHARS = 1500;
/** A sign that adds less than this to a file's score is not given as a reason. */
const TELLING_SCORE = 0.15;

const REASONS: Record<Sign, string> = {
  words: "holds the task's words",
  path: "its path has the task's words",
  similar: 'changed by similar commits',
  recent: 'changed lately',
  partner: 'the test or source of another',
  imported: 'imported by another',
};

type Shown = { path: string; text: string; note: string; why: string };

type ChosenFiles = { files: Shown[]; outlines: Shown[]; missing: string[]; leftOut: string[] };

/** Words of a text that look like paths: with a dot or a slash inside them, or alone in a code span. */
const pathsIn = (text: string): string[] =>
  text
    .split(/[\s"'(),;:<>*]+/)
    .flatMap((word) =>
      /[./`]/.test(word) && word.length < 300 ? [word.replaceAll('`', '').replace(/[.!?]+$/, '')] : [],
    );

/** The readable files that a task lists or mentions, in that order. */
async function namedBy(
  { root, git, access }: Pick<CommandScope, 'root' | 'git' | 'access'>,
  task: PlanTask,
  signal: AbortSignal,
): Promise<{ texts: Map<string, string>; missing: string[] }> {
  const isSet = (entry: string): boolean => isSetOfFiles(root, entry);
  const [sets, single] = [task.files.filter(isSet), task.files.filter((entry) => !isSet(entry))];
  // A folder that a task merely mentions may be half of the project.
  const members =
    sets.length > 0 && task.isScoped
      ? (await listTrackedFiles(root, git, signal)).filter((path) => isNamedBy(sets, path))
      : [];
  const candidates = [...new Set([...single, ...pathsIn(`${task.title}\n${task.body}`), ...members])].slice(
    0,
    MAX_NAMED,
  );
  const files = candidates.map((path) => access.read(path));
  return {
    texts: new Map(
      files.flatMap((file) => ('denied' in file || RULES_FILES.includes(file.path) ? [] : [[file.path, file.text]])),
    ),
    missing: single.filter((path) => (task.isScoped || path.includes('/')) && !statAt(join(root, path))),
  };
}

function reasonFor({ signs, changedBy }: SearchResult & { changedBy: number | undefined }): string {
  const shares = (Object.keys(REASONS) as Sign[])
    .map((sign) => ({ sign, share: signs[sign] * WEIGHTS[sign] }))
    .sort((a, b) => b.share - a.share);
  const telling = shares.filter(({ share }, rank) => rank === 0 || share >= TELLING_SCORE);
  return telling
    .map(({ sign }) => (sign === 'recent' && changedBy ? `changed by task ${changedBy}` : REASONS[sign]))
    .join('; ');
}

/** Adds a file whole, or its start, or its outline, or only its name, whichever there is room for. Gives the room taken. */
function place(chosen: ChosenFiles, file: Omit<Shown, 'note'>, roomChars: number, mayBeCut: boolean): number {
  const isWhole = file.text.length < roomChars;
  const hasStart = isWhole || (mayBeCut && roomChars / 2 >= SMALLEST_PART_CHARS);
  const chars = isWhole ? roomChars : roomChars / 2;
  const { text, last, total } = hasStart
    ? pageOf(file.text, { first: 1, lines: Number.POSITIVE_INFINITY, chars })
    : { text: '', last: 0, total: 1 };
  const outline = last < total ? outlineOf(file.text, Math.min(OUTLINE_CHARS, roomChars - text.length), last + 1) : '';
  if (hasStart)
    chosen.files.push({
      ...file,
      text,
      note: last < total ? `lines 1-${last} of ${total}; read_file gives the rest` : '',
    });
  if (outline.length > 1) chosen.outlines.push({ ...file, text: outline, note: '' });
  else if (!hasStart) chosen.leftOut.push(file.path);
  return text.length + outline.length;
}

/** The files that a task names, the plan's spec, and then those that it is likely to need, as far as they fit into `roomChars`. */
export async function chooseFiles(
  scope: CommandScope & Retrieval,
  task: PlanTask,
  roomChars: number,
  signal: AbortSignal,
): Promise<ChosenFiles> {
  const { root, run, access, settings, retriever } = scope;
  const { texts, missing } = await namedBy(scope, task, signal);
  const chosen: ChosenFiles = { files: [], outlines: [], missing, leftOut: [] };
  let room = roomChars;
  for (const [path, text] of texts) room -= place(chosen, { path, text, why: 'named by the task' }, room, true);
  const read = (path: string): string => {
    const file = access.read(path);
    return 'denied' in file ? '' : file.text;
  };
  for (const path of documentsBeside(root, run.source).filter(
    (one) => basename(one) === 'spec.md' && !texts.has(one),
  )) {
    const text = read(path);
    // The start of a spec would pass for the whole, and the code needs room too.
    if (text === '' || text.length >= room / 2) continue;
    texts.set(path, text);
    room -= place(chosen, { path, text, why: "the plan's spec" }, room, false);
  }

  room = Math.min(room, settings.foundTokens * CHARS_PER_TOKEN);
  const found =
    room > 0
      ? await retriever.find(`${task.title}\n${task.body}`, [...texts.keys(), ...RULES_FILES], read, MAX_FOUND)
      : [];
  for (const finding of found) {
    const file = { path: finding.path, text: read(finding.path), why: reasonFor(finding) };
    // No one guess may take more than half of what is left.
    if (file.text !== '') room -= place(chosen, file, room / 2, false);
  }
  return chosen;
}

/** What was shown and why, for the attempt's record. */
export const describeChoice = ({ files, outlines }: ChosenFiles): string =>
  [
    ...files.map(({ path, why }) => `- ${path}: ${why}`),
    ...outlines.map(({ path, why }) => `- ${path}, in outline: ${why}`),
  ].join('\n');
