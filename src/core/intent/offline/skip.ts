// In a guide, to skip a stage is to go on. In a run it is not: going on keeps a task's commit, or halts at its failure.
import { clausesOf, mayBeQuestion } from './clauses.ts';
import { any, somewhere, whole } from './grammar.ts';
import { SKIP } from './moves.ts';

const SKIPPING = somewhere(
  any(`skip\\w*, skp, sikp, omit, bypass, ditch, (leave|left)( \\w+){0,3} out, pass (on|over), ^pass$, (jump|step) over,
  (drop|ignore|forget|scrap|abandon|without|not (need|want)|bother with|give up on)( about)? (it|this|that|(the )?task)`),
);
const OF_THE_TASK = whole(
  `(?:.* )?${any('skip (the |this )?task( \\w+)?, leave (it|this|that|(the|this|that) (task|one)) out, drop (the|this|that) task')}`,
);
const GOES_ON = /^(|no|go on|move on|continue|carry on|next)$/;

/**
 * A skip is `asked` for by words that say nothing else, and `suggested` in a question or beside other words. It is only
 * `mentioned` if it may be about something other than a task, as in "skip blank lines".
 */
export function skipIn(text: string): 'asked' | 'suggested' | 'mentioned' | null {
  const clauses = clausesOf(text).map(({ words }) => words);
  const rest = clauses.filter((words) => !GOES_ON.test(words));
  if (rest.length > 0 && rest.every((words) => SKIP.test(words)) && !mayBeQuestion(text)) return 'asked';
  if (clauses.some((words) => SKIP.test(words) || OF_THE_TASK.test(words))) return 'suggested';
  return clauses.some((words) => SKIPPING.test(words)) ? 'mentioned' : null;
}
