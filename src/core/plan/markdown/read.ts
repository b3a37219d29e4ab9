import { readBacklogTask } from '../dialects/backlog.ts';
import { findBmadTasks } from '../dialects/bmad.ts';
import { readCursorPlan } from '../dialects/cursor.ts';
import { findExecPlanTasks } from '../dialects/exec-plan.ts';
import { readGsdPlan } from '../dialects/gsd.ts';
import { findTableRows } from '../dialects/table.ts';
import { draftOf, type Proposal, proposalOf } from '../draft.ts';
import { draftFrom } from './draft.ts';
import { doubtsAbout, ranked, type Scored } from './evidence.ts';
import { FrontMatter } from './front-matter.ts';
import { omissionsIn } from './left-out.ts';
import { type Outline, outlineOf } from './outline.ts';
import { findingsIn } from './rules.ts';

/** The dialects whose tasks are not headings, items or rows, and what they are instead. */
const READERS = [
  [readCursorPlan, 'todos'],
  [readGsdPlan, '<task> elements'],
  [readBacklogTask, 'whole text'],
] as const;
const FINDERS = [findBmadTasks, findExecPlanTasks, findTableRows];

const placesOf = ({ found }: Scored): string => found.map(({ node }) => node.line).join();

function proposalsFor(outline: Outline): Proposal[] {
  const matter = new FrontMatter(outline);
  const findings = ranked(outline, [...FINDERS.flatMap((find) => find(outline) ?? []), ...findingsIn(outline)]);
  const places = findings.map(placesOf);
  const distinct = findings.filter((_, index) => places.indexOf(places[index] ?? '') === index);
  const ofTools = READERS.flatMap(([read, what]) => {
    const draft = read(outline, matter);
    return draft ? proposalOf(draft.dialect, what, draft) : [];
  });
  return [
    ...ofTools,
    ...findings.map((finding) => ({
      name: finding.name,
      what: finding.what,
      tasks: finding.found.length,
      first: finding.found[0]?.title ?? '',
      isRepeat: !distinct.includes(finding),
      draft: () => draftFrom(outline, matter, finding),
      doubts: () =>
        doubtsAbout(
          outline,
          finding,
          distinct.filter((other) => other !== finding),
        ),
    })),
  ];
}

/** The likeliest first. A plan that is indented as a whole, as when it was pasted, is a code block to Markdown but not to its writer. */
export function markdownProposals(text: string): Proposal[] {
  const outline = outlineOf(text);
  const strict = proposalsFor(outline);
  const [margin] = /^( {4}|\t)[ \t]*(?=\S)/m.exec(text) ?? [];
  const all = strict.length > 0 || !margin ? strict : proposalsFor(outlineOf(text, margin));
  return all.length > 0
    ? all
    : [
        proposalOf(
          'none',
          '',
          draftOf({ dialect: 'checklist', tasks: [], leftOut: omissionsIn(outline, [], undefined) }),
        ),
      ];
}
