// When a task may be done although nothing has changed.
import type { PlanTask } from './plan.ts';

const SUBJECTS =
  'code(base)?|implementation|docs|documentation|spec\\w*|options|patterns|conventions|whether|which|what|how|why';
const STUDY = new RegExp(
  `^\\W*(${[
    '(analy[sz]e|investigate|examine|explore|understand|assess|find out|look (at|into)|familiari[sz]e)\\b',
    // These are nouns too, as in "Audit log for admins".
    `(review|study|research|audit|survey) (the|all|our|existing|current|\\S+\\.\\w+|${SUBJECTS})\\b`,
    // These may describe code, as in "Read the port from the environment".
    `(read|evaluate|determine|identify|inspect)\\b.*\\b(${SUBJECTS})\\b`,
  ].join('|')})`,
  'i',
);
/** Whatever follows "and" may be a second thing to do, unless it is plainly more of the study. */
const DOES_MORE =
  /\b(and|then) (?!(the|its|their|list|note|report|summari[sz]e|identify|find|analy[sz]e|understand|how|what|where|why)\b)/i;
const EDIT =
  'add|write|create|implement|fix|update|remove|delete|rename|move|refactor|replace|extend|change|improve|document|record|address|resolve|correct|apply|return|store|save';
const ASKS_FOR_EDIT = new RegExp(`(\\b(and|then) |[,:;.] |^[\\W\\d]*)(${EDIT})\\b(?! (nothing|no ))`, 'im');
const CONDITIONAL =
  /\b((if|as|where|when) (needed|necessary|applicable)\W*$|(fix|resolve|address|correct) (any|whatever|what it)\b)|\b(run|check)\b.*\band fix\b|^\W*(verify|confirm|validate|check) (that|whether|if)\b/i;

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
  const isStudy = STUDY.test(title) && !DOES_MORE.test(title) && !ASKS_FOR_EDIT.test(`${title}\n${body}`);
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

/** Whether a test's name or a command has two words of a task's title, or its only one, and so may be about that task. */
export function isAbout(title: string, name: string): boolean {
  const isAlike = (a: string, b: string): boolean => a === b || (b.length > 3 && a.startsWith(b));
  const [wanted, words] = [[...new Set(wordsOf(title))], wordsOf(name)];
  const shared = wanted.filter((word) => words.some((other) => isAlike(word, other) || isAlike(other, word)));
  return shared.length >= Math.max(1, Math.min(2, wanted.length));
}

const TOOLS_FOR: [topic: RegExp, tools: RegExp][] = [
  [/lint|static analysis/i, /lint|ruff|clippy|vet|flake8|biome|rubocop/],
  [/\btyp(e|ing)|tsc|mypy/i, /type|tsc|mypy|pyright/],
  [/format|prettier/i, /format|fmt|prettier|black|biome/],
  [/\btests?\b|\bsuite\b/i, /test|spec|jest|mocha/],
  [/\bbuild|compil/i, /build|compile|tsc/],
];

/** Whether a command is the sort of check that a task's title speaks of. */
export const isCheckOf = (title: string, command: string): boolean =>
  TOOLS_FOR.some(([topic, tools]) => topic.test(title) && tools.test(command));
