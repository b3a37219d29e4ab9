// Which comments ask for work, and the hidden markers by which our own writes are known again.
import { firstIdOf } from '../rules/run-id.ts';
import { visibleText } from '../text/printable.ts';

/** A `review` is the text of one that requests changes. Ids are unique across the kinds. */
export type Comment = {
  id: string;
  kind: 'plain' | 'review' | 'inline';
  /** The same for inline comments that answer one another. Any other comment is a thread of its own. */
  thread: string;
  author: string;
  text: string;
  url: string;
  /** `path` is from the top of the repository. A line that `isRemoved` is counted in the file as it was before the change. */
  place?: { path: string; firstLine?: number | null; line: number | null; isRemoved: boolean; commit: string };
};

const COMMAND = /^\s*\/agentic-flow(?![\w-])[\s:,]*/i;
const ANSWERS = /^<!-- agentic-flow answers (.*) -->\s*$/m;

export const markerFor = (ids: readonly string[]): string => `<!-- agentic-flow answers ${ids.join(' ')} -->`;

/** The comments that a reply of ours has answered. Any other text gives none. */
export const answeredBy = ({ text }: Comment): string[] => ANSWERS.exec(text)?.[1]?.split(' ') ?? [];

/** What a comment asks for, as its page shows it. It is empty if it is no feedback. */
export function requestIn(comment: Comment): string {
  const text = visibleText(comment.text.replaceAll('\r\n', '\n')).replace(/!\[[^\]]*\]\(/g, '![](');
  const isFeedback = answeredBy(comment).length === 0 && (comment.kind !== 'plain' || COMMAND.test(text));
  return isFeedback ? text.replace(COMMAND, '').trim() : '';
}

const SECTION = /<!-- agentic-flow report \S+ -->[\s\S]*<!-- agentic-flow end -->/;

export const sectionMarker = (runId: string): string => `<!-- agentic-flow report ${firstIdOf(runId)} -->`;

/** A description with the run's report in it. What a person has written around that stays. */
export function withReport(description: string, runId: string, report: string): string {
  const section = `${sectionMarker(runId)}\n\n${report}\n\n<!-- agentic-flow end -->`;
  return SECTION.test(description)
    ? description.replace(SECTION, () => section)
    : `${description}\n\n${section}`.trim();
}
