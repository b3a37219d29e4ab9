// When a task may be done although nothing has changed.
import type { PlanTask } from './plan.ts';

const STUDY =
  /^\W*(analy[sz]e|investigate|review|study|research|explore|identify|audit|understand|read|examine|inspect|survey|assess|evaluate|find out|determine|look (at|into)|familiari[sz]e)\b/i;
const EDIT =
  'add|write|create|implement|fix|update|remove|delete|rename|move|refactor|replace|extend|change|improve|document|record|address|resolve|correct|apply|return|store|save';
const ALSO_EDITS = new RegExp(
  `(\\b(and|then) |[,:;] |^[\\W\\d]*)(${EDIT})\\b(?! (nothing|no )|\\W*$)|\\band (${EDIT})\\b`,
  'im',
);
/** "Read the port from the environment" and "Evaluate the expression" describe code. */
const DESCRIBES_CODE =
  /^\W*(read|evaluate|determine|identify|inspect)\b(?!.*\b(existing|current|codebase|code|options|whether|which|what|how|why|docs|documentation|spec\w*)\b)/i;
const CONDITIONAL =
  /\b((if|as|where|when) (needed|necessary|required|applicable|appropriate)|if (any|missing|not (already|yet|present))|(fix|resolve|address|correct|remove) (any|whatever|what it))\b|\b(run|check)\b.*\band fix\b|^\W*(verify|confirm|validate|check (that|whether|if))\b/i;

/**
 * A `study` only finds things out. A `conditional` task asks for a change only if a check calls for one. Any other asks
 * for a `change`, which an earlier task may happen to have made.
 */
export function demandOf({
  title,
  body,
  creates,
  tests,
  expectsFailure,
}: PlanTask): 'study' | 'conditional' | 'change' {
  const isStudy = STUDY.test(title) && !DESCRIBES_CODE.test(title) && !ALSO_EDITS.test(`${title}\n${body}`);
  if (isStudy && tests.length === 0 && !expectsFailure && creates.length === 0) return 'study';
  return CONDITIONAL.test(title) ? 'conditional' : 'change';
}

const COMMON = new Set(
  'that this with from test tests spec true echo node should when then into file files'.split(' '),
);
const wordsOf = (text: string): string[] =>
  (
    text
      .replace(/(?<=[a-z])(?=[A-Z])/g, ' ')
      .toLowerCase()
      .match(/\p{L}{3,}/gu) ?? []
  )
    .filter((word) => !COMMON.has(word) && !/^(the|and|for|run|npm|src|add|not|are|its)$/.test(word))
    .map((word) => word.replace(/(ing|ed|s)$/, ''));

/** Whether a test's name or a command has a word in common with the task, and so may be about it. */
export function isAbout({ title, body }: PlanTask, name: string): boolean {
  const isAlike = (a: string, b: string): boolean => a === b || (b.length > 3 && a.startsWith(b));
  const words = wordsOf(`${title} ${body}`);
  return wordsOf(name).some((word) => words.some((other) => isAlike(word, other) || isAlike(other, word)));
}
