// A clause is a move only if all of it fits one of these. "Go back" in "my notes go back years" is therefore none.
import { any, clausesOf, mayBeQuestion, somewhere, whole } from './clauses.ts';

const UNIT = any(
  'steps?, stages?, tasks?, ones?, parts?, things?, items?, phases?, instructions?, sections?, pages?, bits?',
);
const WORK = any(`${UNIT}, changes?, commits?, edits?, diff, patch, attempt, work, action, code, fix, refactor`);
const THAT =
  any(`it, this, that, everything, (all of |all )?(this|that|it), it all, what you (just )?(did|wrote|changed),
  (the|this|that|those|these|your|my) ((last|latest|previous|current|whole|first|second|third) )?${WORK}, last ${WORK}, ${UNIT} \\d+`);
const SESSION =
  any(`it, this, that, everything, here, there, things, all( of)? (this|that|it), it all, work, working, (talking|speaking)( to me)?, cooking, going, (it )?right (there|here), (that )?i (asked|said (that|it|anything)), out( of (this|here|it))?,
  what you (are|were) doing, (that|this) (for|right) \\w+, speaking, listening, what i (just )?(said|asked)( you)?( to do| for)?, doing (this|that|it),
  ((the|this|that|my|our|your) )?((last|previous|current|whole|latest) )?(run|task|session|program|app|guide|process|job|conversation|chat|call|recipe|plan|request|command|action|operation|thing|one|question|instruction|order|discussion|activity)`);
const FOR_NOW = any(
  `here, (for|until|till) (the )?(now|today|tonight|tomorrow|day|night|evening|moment|later|monday|weekend|a (while|bit|moment)), immediately, at once`,
);

/** Ways of asking for something, before the verb. */
const ASKING =
  any(`let us, let me, (can|could|may|shall) (we|i), (can|could|would|will) you, (i|we) (want|need|would like|would love|wish|have|have got|got|would prefer) to,
  i (want|need|would like) you to, (i|we) (will|should|must|can|would rather|had better|better), you (can|may|should|need to), (i am|we are) (going|ready) to,
  ready to, (it is )?time to, (okay|good|fine|safe|free) to, feel free to, go ahead( and)?, please, just, now, really, how about we, why do not we, want to, need to, got to, have to, must`);
const asked = (pattern: string): RegExp => whole(`(?:${ASKING} )*(?:${pattern})`);

const NEXT_ONE = `(?:the )?(?:next|following)(?: ${UNIT})?`;
const ONWARD = any(
  `go, move, continue, proceed, advance, carry, head, skip, jump, get, press, push, take (me|us), going, moving`,
);

export const NEXT = asked(
  any(`${NEXT_ONE}( is)?, (on ?to|ready for|(i am|we are) ready for|time for|on with|up) ${NEXT_ONE}, continue( on)?( with ${any(`the (plan|run|rest|task|recipe|work), ${NEXT_ONE}`)})?,
  proceed( with (the (plan|rest)|${NEXT_ONE}))?, advance, resume, onwards?, forwards?, go, go for it, roll on,
  ${ONWARD}( right)? (on|ahead|forwards?|along|onwards?|further)( (a|one) ${UNIT})?, ${ONWARD}( on| ahead| forward| over)?( (to|onto|with))? ${NEXT_ONE},
  keep (going|moving|rolling|on going|it coming|them coming), get on with it, skip( ${THAT})?,
  (do|start|begin|run|take|show|give|tell|read|bring|see|hear|have|try|tackle|know)( me| us)?( on| with| about)? ${NEXT_ONE},
  (ship|merge|land|commit|approve|accept) ${THAT}, (i )?approved?, accepted, lgtm, sgtm, move it along`),
);

/** A task's number is left out, as it may be another's. */
const SKIP = asked(
  `skip(?: over)?(?: (?:it|this|that|(?:(?:this|that|the) )?(?:current |failed )?(?:task|step|one)))?(?: for now)?`,
);

/** These ask to be given the next stage. Being questions, they move nobody without a yes. */
export const WHAT_NEXT = whole(
  `(?:${ASKING} )*(?:(?:tell|show) me |know |let me know )?${any(`what( is| comes| happens| goes)? (up )?next, what( is| would be| will be| about) (the|my|our) (next|following)( ${UNIT})?( (then|to do|now|i .*|after .*|in .*|of .*|for .*))?,
  what (do|should|shall|can|must|will|would) (i|we)( (need|have|want) to)?( be)? do(ing)? (next|now|then|after( that| this|wards)?|with (it|them|that|this|the \\w+( \\w+)?) (next|now)), what (am i|are we) (doing|supposed to do|to do) (next|now),
  what (to do|i should do|i do|i need to do) (next|now), what (is|is there) to do next, what now, how (do|should|shall) (i|we) (start|begin|proceed|get started)( (now|next|from here))?, (what is|tell me) (the )?first ${UNIT}, what (do|should) (i|we) do first, now what( do i do| should i do)?, then what( do i do)?, what then, and then, what else( do i (need to )?do| should i do| is there( to do)?)?,
  what (do|should|shall) (i|we)( need to| have to)? do (after|once|when|now that) .*, what(?! (happens|would happen) (if|when))( (?!say|type|press)\\w+){1,6} next, (which|what) ${UNIT} (is|comes) next, is there (a next ${UNIT}|another ${UNIT}|anything (else|more|left)( (i need )?to do)?),
  next ${UNIT} is what, (how|where) (do|should|shall) (i|we) go (from here|next)`)}`,
);

const SO_GOOD = any(
  'good, great, fine, right, correct, perfect, okay, alright, nice, solid, clean, reasonable, excellent, awesome',
);
/** These say that the stage is over, which is a wish to go on unless something else is said too. */
export const FINISHED = whole(
  any(`((it|this|that|all|everything|the ${WORK}|this ${WORK}|that ${WORK}|${UNIT} \\d+) )?(all )?(looks?|seems?) (all |really |very |pretty )?${SO_GOOD}( to me)?,
  ((it|this|that|everything|(the|this|that) ${WORK}|${UNIT} \\d+) is |(this|that|the) ${UNIT} |${UNIT} (\\d+ )?|all )?(all |now )?(done|finished|completed?),
  all green, (that|it) worked,
  ((i am|we are|i have|we have|i|we) )?(just |already )?(done|finished|completed|did)( with)? ${THAT}, i (have )?(just )?(finished|completed)`),
);

const EARLIER_ONE = `(?:the )?(?:previous|last|prior|earlier|preceding)(?: ${UNIT})?|the ${UNIT} before(?: (?:this|that|it))?`;
const A_BIT = `(?:a|one|1) (?:${UNIT}|little|second|moment)|one|again`;
export const PREVIOUS = asked(
  any(`(the )?(previous|prior)( ${UNIT})?( again)?, (one|a) ${UNIT} back, ((go|going|move|step|head|jump|get|skip|scroll|turn|take (me|us)|bring (me|us)|send me)( (${A_BIT}))? )?back(wards?)?( up)?( (by )?(${A_BIT}))?,
  (((go|going|move|step|head|jump|get|take (me|us)|bring (me|us)) )?back to|(go|move|return|jump|switch|revert|rewind|take (me|us)) to|revisit|redo|repeat|(show|give|tell|read)( me)?|see) (?!(the )?last( ${UNIT})?$(?<!back to.*))(${EARLIER_ONE}|where (we|i) (were|was)|what (we|i) did before)( again)?,
  (undo|revert|rewind|rollback|roll back|reverse|unwind|back out|discard|reject|redo|retry|backtrack)( ${THAT}| (${A_BIT}))?, (take|roll|put|change|set) ${THAT} back( out)?, back ${THAT} out,
  throw ${THAT} (away|out), take back ${THAT}, (do|try|run) ${THAT} (again|over), try again, ctrl z, git revert`),
);

export const EXIT = asked(
  any(`(stop|quit|exit|cancel|abort|pause|halt|end|terminate|close|kill|abandon|suspend|shut (down|off)|turn off|get out( of)?|get me out( of)?|scratch|scrap|disregard|forget( about)?)( ${SESSION})?( ${FOR_NOW})*,
  leave( ${FOR_NOW})?, hang up, say bye, hold off, (i am|we are) (done|finished|through) (talking|chatting|speaking|with (you|this (conversation|chat|session)))( (to|with) you)?, leave (it|things) (there|here|at that)( ${FOR_NOW})?, (shut|turn) (it|this) (down|off), wrap( it| this| things)? up( ${FOR_NOW})?, give up, (log|sign|logging|signing) (off|out)( ${FOR_NOW})?,
  call(ing)? it (a (day|night)|quits), take a break( ${FOR_NOW})?, (i am|we are) (leaving|off|out|quitting|stopping|outta here|out of here|heading (out|home|off)|(going|off) (home|to (bed|sleep))|(logging|signing) (off|out)|calling it a (day|night))( ${FOR_NOW})?,
  (i|we) (quit|give up), i want out, i (have )?changed my mind, shut up, (be )?quiet, silence, hush, ignore (that|my last \\w+|what i (just )?said), do not (bother|worry about (it|that)), end of (conversation|chat|session), (i|we) have (no|nothing) (more|else|other|further)( questions| to (ask|say|add))?, never mind( ${SESSION}| about .*)?, ((i am|we are) |all )?(done|finished|through)( ${FOR_NOW})+, (that is |that will be )?enough( of (this|that))?( ${FOR_NOW})?,
  that (is|was|will be|would be) (all|everything)( i (need|needed|wanted))?( ${FOR_NOW})?, that (is|will be) it( ${FOR_NOW})+, (no|nothing) (more|else)( ${FOR_NOW})?,
  (continue|finish|resume|carry on|pick (it|this) up|do|come back( to)?)( (this|it|the rest))?( again)? (later|tomorrow|another (day|time)|in the morning|next week|on \\w+day),
  (i|we) do not want to (continue|go on|do this|keep going|carry on) any ?more, (i )?(do not|no longer) (need|want) (that|it|this)( any ?more)`),
);

/** "I have to go" is leaving, and "let us go" is not. */
export const LEAVING = whole(
  `(?:(?:i|we) )?(?:really )?${any('have to, have got to, got to, need to, must, should, had better, better, (will|am going to|am about to)(?! run| get)')} ${any('go, run, leave, head (out|off), get going, be (going|off|leaving|on my way)')}|(?:it is )?time (?:for me )?to (?:go|leave)`,
);

/** A farewell may have a name or a kind word after it. */
export const FAREWELL = new RegExp(
  `^(?:.* )?bye(?: \\w+){0,3}$|^bye |^(?:i will )?(?:see|catch) you(?! (?:are|have|were|did|made|changed|added))(?: \\w+){0,4}$|^${any(`farewell, adios, ciao, sayonara, au revoir, cheerio, toodles, ttyl, cya, gtg, g2g, laters?( gator)?, that is it, peace( out)?, so long, good ?night, night night, take (care|it easy),
  ((i|we) will |hope to )?(see|catch|talk (to|with)|speak (to|with)|chat (to|with)) you( again)?( (later|soon|tomorrow|around|next \\w+|in the morning|another time))?, (talk|speak|chat) (soon|later|tomorrow), (un)?till? (next time|tomorrow|we meet again),
  (hope you |you )?have an? (good|nice|great|lovely|wonderful) (day|night|evening|one|weekend), (it (was|has been) )?(really |so )?(nice|good|great|fun|lovely|a pleasure) (talking|chatting|speaking)( (to|with) you)?( again| today)?,
  it (was|has been) (really |so )?(nice|good|great|fun|lovely|a pleasure)( to (talk|chat|speak|see|meet)| seeing| meeting).*, (i am )?(glad|happy) (that )?(we|i|to have) (got to |could )?(talk|chat|spoke).*, i (have )?(really )?(enjoyed|loved|liked) (our|this (chat|talk|conversation)|talking|chatting|speaking).*, (nice|good|great) (chat|talk|to (talk|chat|speak) (to|with) you), (i will )?be seeing you, all the best, be well, enjoy (your|the rest of your) (day|evening|weekend)`)}(?: (?:alligator|everyone|all|guys|folks|again|for now))?$`,
);

/** The words after this may name a stage. */
export const TOWARDS = asked(
  `(?:(?:go|move|jump|skip|head|proceed|continue|return|take me|take us|get)(?: on| ahead| forward)? |on |(?=back))(?<back>back )?(?:to|onto|with) (?<stage>.+)`,
);
export const DONE_WITH = whole(
  `(?:(?:i am|we are|i have|i) )?(?:done|finished)(?: with)? (?<stage>.+)|(?<subject>.+) is (?:done|finished|complete)`,
);

/** Any talk of moving, which in a question is a call for help. */
export const MENTIONS_A_MOVE = somewhere(
  any(
    `go(ing)? (back|on|forward|ahead), mov(e|ing) on, continue, proceed, undo\\w*, revert\\w*, rewind\\w*, roll ?back, quit\\w*, exit\\w*, stop, pause, skip, cancel, (next|previous|last) ${UNIT}, say (next|back)`,
  ),
);

// In a guide, to skip a stage is to go on. In a run it is not: going on keeps a task's commit, or halts at its failure.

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
