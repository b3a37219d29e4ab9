import type { DraftTask } from './plan.ts';

const MEANT_TO_FAIL =
  /\b(write|add|create) (a |the )?failing (\w+ )?tests?\b|\b(tests?|they|it) (must|should|will) fail\b(?! (if|when|with|on|for)\b)|\((must|should) fail\b|\b(verify|confirm|ensure) (that )?(they|it|(the |all |new )*tests?) fails?\b(?! (if|when|with|on|for)\b)/i;
const ALSO_MAKES_THEM_PASS = /\b(implement|make (them|it|the tests?) pass|then)\b/i;

const WRITES_TESTS = /^\W*(\w+ ){0,3}(tests?|specs?)\b/i;
const STAYS_RED =
  /\b(fail(ing)?|red) (until|for now|at (this point|first)|before|first|initially)\b|\b(expected|meant|supposed) to fail\b(?! (if|when|with|on)\b)|\b(leave|stay|remain)s? (them |it )?(red|failing)\b/i;
const TURNS_GREEN = /\b(then|and|now) (implement|make|fix)\b|^\W*(step \d+\W*)?implement\b/im;

/** Whether a task's own words, or those of its groups, say that it ends with failing tests. */
export function endsRedByItsWords({ title, body, groups }: DraftTask): boolean {
  if (MEANT_TO_FAIL.test(title)) return !ALSO_MAKES_THEM_PASS.test(title);
  if (!WRITES_TESTS.test(title) || TURNS_GREEN.test(body)) return false;
  return [title, body, ...groups.flatMap((group) => [group.title, group.notes])].some(
    (text) => MEANT_TO_FAIL.test(text) || STAYS_RED.test(text),
  );
}
