// The readings of a Markdown plan: how likely each is to be the author's, and what is doubtful about the one that is taken.
import { oneLine } from '../../text/printable.ts';
import { count } from '../../text/wording.ts';
import {
  findBmadTasks,
  findExecPlanTasks,
  readBacklogTask,
  readCursorPlan,
  readGsdPlan,
} from '../dialects/markdown-tools.ts';
import { findTableRows } from '../dialects/table.ts';
import { draftOf, type LazyReading, readingOf } from '../draft.ts';
import { draftFrom } from './draft.ts';
import { FrontMatter } from './front-matter.ts';
import { type Outline, outlineOf } from './outline.ts';
import { isAside, omissionsIn, roleIn, roleOf, roleUnder, startsWithVerb } from './roles.ts';
import { type Candidate, candidatesIn, type Found } from './rules.ts';

/** Readings whose scores are nearer than this are both likely. */
const CLOSE = 1;
/** Below this, a reading rests on little more than a guess. */
const WEAK = 5;
/** A longer section counts no more than one of this many lines. */
const FULL_SECTION_LINES = 20;
const HEADING_LINES = 3;

type Scored = Candidate & { score: number };

const shareOf = (found: readonly Found[], holds: (one: Found) => unknown): number =>
  found.filter(holds).length / found.length;

/** By line: whether it is a part of one of the tasks. */
function linesOf({ lines }: Outline, found: readonly Found[]): Uint8Array {
  const inside = new Uint8Array(lines.length);
  for (const { node } of found) inside.fill(1, node.line, node.end);
  return inside;
}

/** The share of the sections that may hold work, by their length, in which the reading has a task. */
function coverageOf(outline: Outline, found: readonly Found[]): number {
  const headings = outline.nodes.filter(({ type }) => type === 'heading');
  const inside = linesOf(outline, found);
  let [covered, all] = [0, 0];
  for (const [index, heading] of headings.entries()) {
    const end = headings[index + 1]?.line ?? outline.lines.length;
    const isCovered = inside.subarray(heading.line, end).includes(1);
    const isWork = !(heading.isTitle && !isCovered) && [undefined, 'work'].includes(roleUnder(heading));
    const length = outline.lines.slice(heading.line + 1, end).filter((line) => line.trim()).length;
    const weight = isWork && length > 0 ? Math.min(FULL_SECTION_LINES, length + HEADING_LINES) : 0;
    [covered, all] = [covered + (isCovered ? weight : 0), all + weight];
  }
  return all === 0 ? 1 : covered / all;
}

/** A heading such as "2. Risks" or "3. Implementation" is a section of the document, whatever its number. */
const isNoTask = ({ node, title, form, runsOn }: Found): boolean =>
  (isAside(node) && !runsOn) ||
  title === '' ||
  /^\(.*\)$|\?$/.test(title) ||
  ((form ?? 'number') === 'number' && node.type === 'heading' && roleIn(title) !== undefined);

function scored(outline: Outline, candidate: Candidate): Scored {
  const { found, weight } = candidate;
  if (weight === undefined) return { ...candidate, score: Number.POSITIVE_INFINITY };
  const score =
    weight +
    3 * coverageOf(outline, found) +
    1.5 * shareOf(found, ({ node }) => roleOf(node) === 'work') +
    shareOf(found, ({ title }) => startsWithVerb(title)) -
    5 * shareOf(found, isNoTask) -
    (found.length === 1 ? 1.5 : 0);
  return { ...candidate, score };
}

/** Items with no label, of which no heading says that they are the work. */
const isMereList = ({ found }: Candidate): boolean =>
  found.every(({ node, form }) => node.type === 'item' && !form && roleOf(node) !== 'work');

/** A list that follows the prose of its section may be no more than that section's steps. */
const followsProse = ({ lines }: Outline, { found: [first] }: Candidate): boolean =>
  first?.node.parent?.isTitle === false &&
  lines.slice(first.node.parent.line + 1, first.node.line).some((line) => line.trim());

/**
 * The likeliest first. What lies inside headings that call themselves tasks or steps is their steps, however much it looks
 * like work. A guess comes before no reading but a mere list of steps.
 */
function ranked(outline: Outline, candidates: readonly Candidate[]): Scored[] {
  const all = candidates.map((candidate) => scored(outline, candidate));
  for (const outer of all.filter(({ name, found }) => /^(task|step)-headings$/.test(name) && !found.some(isNoTask))) {
    const inside = linesOf(outline, outer.found);
    for (const inner of all)
      if (
        (inner.weight ?? Number.POSITIVE_INFINITY) < (outer.weight ?? 0) &&
        shareOf(inner.found, ({ node }) => inside[node.line]) > 0.5
      )
        inner.score = Math.min(inner.score, outer.score - 2 * CLOSE);
  }
  const reasoned = all.filter((one) => !one.isGuess && !(isMereList(one) && followsProse(outline, one)));
  if (reasoned.length > 0)
    for (const guess of all.filter(({ isGuess }) => isGuess))
      guess.score = Math.min(guess.score, Math.max(...reasoned.map(({ score }) => score)) - CLOSE / 2);
  return all.sort((a, b) => b.score - a.score || 0);
}

const describe = ({ found, what }: Candidate): string =>
  `its ${what} (${count(found.length, 'task')}, from "${oneLine(found[0]?.title || found[0]?.node.text || '', 50)}")`;

/** Bare numbers say so little of a heading that any table may be the work. Beside other chapters it takes one with ids. */
const mayBeChapters = ({ name }: Candidate, table: Candidate): boolean =>
  name === 'numbered-headings' ||
  (/^(counted-)?headings$/.test(name) && (!table.isGuess || table.found.some(({ id }) => id)));

/**
 * Another reading is a rival if it is about as likely, or if it finds work that `taken` does not touch. So is a table
 * beside what may be chapters, and so are plain headings if `taken` is a short list under few of them.
 */
function doubtsAbout(outline: Outline, taken: Scored, others: readonly Scored[]): string[] {
  if (taken.weight === undefined) return [];
  const inside = linesOf(outline, taken.found);
  const isUntouched = ({ node }: Found): boolean => !inside.subarray(node.line, node.end).includes(1);
  const looksLikeWork = ({ node, title, form }: Found): boolean =>
    !isAside(node) &&
    !node.box?.isTicked &&
    (node.box !== undefined || form === 'task' || form === 'step' || form === 'milestone' || startsWithVerb(title));
  const isRival = (other: Scored): boolean => {
    const { found, score, name, dialect, isGuess } = other;
    if (dialect === 'table' && mayBeChapters(taken, other)) return true;
    const isShortList = isMereList(taken) && taken.found.length <= 3 * found.length;
    if (name === 'headings' && isShortList && found.filter(isUntouched).length * 2 > found.length) return true;
    const missed = found.filter((one) => isUntouched(one) && looksLikeWork(one)).length;
    return (
      taken.score - score < CLOSE || (name !== 'bullets' && !isGuess && missed >= 2 && missed * 4 >= taken.found.length)
    );
  };
  const rivals = others.filter(isRival).slice(0, 2);
  const isWeak = taken.score < WEAK && others.length + outline.nodes.length > taken.found.length + 2;
  return [
    ...rivals.map(
      (rival) =>
        `The tasks were taken to be ${describe(taken)}, but may be ${describe(rival)}. For those, pass --reading ${rival.name}.`,
    ),
    ...(taken.isGuess || (rivals.length === 0 && isWeak)
      ? [`The tasks were taken to be ${describe(taken)}, but little shows that these are the work.`]
      : []),
  ];
}

/** The dialects whose tasks are not headings, items or rows, and what they are instead. */
const READERS = [
  [readCursorPlan, 'todos'],
  [readGsdPlan, '<task> elements'],
  [readBacklogTask, 'whole text'],
] as const;
const FINDERS = [findBmadTasks, findExecPlanTasks, findTableRows];

const placesOf = ({ found }: Scored): string => found.map(({ node }) => node.line).join();

function readingsFor(outline: Outline): LazyReading[] {
  const matter = new FrontMatter(outline);
  const candidates = ranked(outline, [...FINDERS.flatMap((find) => find(outline) ?? []), ...candidatesIn(outline)]);
  const places = candidates.map(placesOf);
  const distinct = candidates.filter((_, index) => places.indexOf(places[index] ?? '') === index);
  const ofTools = READERS.flatMap(([read, what]) => {
    const draft = read(outline, matter);
    return draft ? readingOf(draft.dialect, what, draft) : [];
  });
  return [
    ...ofTools,
    ...candidates.map((candidate) => ({
      name: candidate.name,
      what: candidate.what,
      tasks: candidate.found.length,
      first: candidate.found[0]?.title ?? '',
      isRepeat: !distinct.includes(candidate),
      draft: () => draftFrom(outline, matter, candidate),
      doubts: () =>
        doubtsAbout(
          outline,
          candidate,
          distinct.filter((other) => other !== candidate),
        ),
    })),
  ];
}

/** The likeliest first. A plan that is indented as a whole, as when it was pasted, is a code block to Markdown but not to its writer. */
export function markdownReadings(text: string): LazyReading[] {
  const outline = outlineOf(text);
  const strict = readingsFor(outline);
  const [margin] = /^( {4}|\t)[ \t]*(?=\S)/m.exec(text) ?? [];
  const all = strict.length > 0 || !margin ? strict : readingsFor(outlineOf(text, margin));
  return all.length > 0
    ? all
    : [
        readingOf(
          'none',
          '',
          draftOf({ dialect: 'checklist', tasks: [], leftOut: omissionsIn(outline, [], undefined) }),
        ),
      ];
}
