import { type Situation, stageNamed } from '../context.ts';
import { type CustomRules, type Intent, isMove, type Move, STATUSES } from '../status.ts';
import { type Clause, clausesOf, isQuestion, mayBeQuestion, normalised } from './clauses.ts';
import {
  DONE_WITH,
  EXIT,
  FAREWELL,
  FINISHED,
  LEAVING,
  MENTIONS_A_MOVE,
  NEXT,
  PREVIOUS,
  TOWARDS,
  WHAT_NEXT,
} from './moves.ts';
import {
  ABOUT_THE_WORK,
  ACKNOWLEDGEMENT,
  CARE,
  CARRIES_ON,
  COMPLAINT,
  CORRECTION,
  gistOf,
  HELLO,
  HELP,
  HESITATION,
  isNegated,
  NO,
  SMALL_TALK,
  WORKING,
  YES,
} from './remarks.ts';

/** `finished` is a NEXT that gives way to anything else. `other` is talk that no rule knows. */
type Meaning =
  | Intent
  | 'finished'
  | 'working'
  | 'acknowledgement'
  | 'hesitation'
  | 'complaint'
  | 'correction'
  | 'denial'
  | 'padding'
  | 'other';

/** Words that may come between a person's opening and the point: "great job go on". In "no need to", the no is the point. */
const OPENING =
  /^(?:(?:hi|hey|hello|no(?! (?:need|time|want|wish|good|\w+ing)\b)|nope|wait|great|good|nice|cool|perfect|awesome|excellent|fine|lovely|sweet|job|work|done|finished|got it|looks (?:good|great|fine)|sounds good|lgtm|that is (?:it|all|done|great|good|fine|wrong)|i am (?:done|finished|ready)|okay|thanks|now|please|and|so) )+/;
const ASKS_WHAT_TO_DO = /^what (do|should|shall) (i|we)( need to| have to)? do( with( \w+){1,4})?$/;
const ORDINARY = new Set(
  'what when where which that this with have does will your from about there they them then than should would could much many long make take'.split(
    ' ',
  ),
);

const wordsOf = (text: string): string =>
  normalised(text)
    .replace(/[^\p{L}\p{N}]+/gu, ' ')
    .trim();

/** The intent that the user's own rules give a text. The longest phrase wins, and one that is denied or asked about is none. */
export function byRules(text: string, rules: CustomRules): Intent | undefined {
  const said = ` ${wordsOf(text)} `;
  const matches = STATUSES.flatMap((intent) =>
    (rules[intent] ?? []).map((phrase) => ({ intent, phrase, words: wordsOf(phrase) })),
  )
    .filter(({ phrase, words }) => (words === '' ? text.includes(phrase) : said.includes(` ${words} `)))
    .sort((a, b) => b.words.length - a.words.length);
  return matches.find(({ intent, words }) => {
    const rest = said.replace(` ${words} `, ' ').trim();
    return (
      !isMove(intent) ||
      !(isNegated(rest) || HESITATION.test(rest) || /^(how|why|what|when|should|is|does)\b/.test(rest))
    );
  })?.intent;
}

/** A move to a named stage. Only the neighbours can be reached, and where the person is may not be known. */
function towards(words: string, { context, stage }: Situation): Meaning | undefined {
  const [target, done] = [TOWARDS.exec(words)?.groups, DONE_WITH.exec(words)?.groups];
  const name = target?.stage ?? done?.stage ?? done?.subject;
  const named =
    name &&
    context &&
    stageNamed(name, { stages: context.stages.map((one) => ({ ...one, stage: wordsOf(one.stage) })) });
  if (done) return named && (stage ?? named) === named ? 'finished' : undefined;
  if (!target) return undefined;
  if (named && stage)
    return named === stage - 1 ? 'PREVIOUS' : named === stage + 1 && !target.back ? 'NEXT' : 'UNKNOWN';
  return target.back && (named || /^(step|stage|task) \w+$/.test(target.stage ?? '')) ? 'PREVIOUS' : undefined;
}

function moveIn(words: string, isQuestion: boolean, situation: Situation): Meaning | undefined {
  // To skip the next stage is not to go to it.
  if (/\bskip (the )?next\b/.test(words)) return 'UNKNOWN';
  if (WHAT_NEXT.test(words)) return 'NEXT';
  if (LEAVING.test(words)) return 'EXIT';
  const named = towards(words, situation);
  if (named) return named;
  if (PREVIOUS.test(words)) return 'PREVIOUS';
  if (NEXT.test(words)) return 'NEXT';
  if (
    EXIT.test(words) ||
    (!isQuestion && !isNegated(words) && !/\b(say|said|word|means?)\b/.test(words) && FAREWELL.test(words))
  )
    return 'EXIT';
  return !isQuestion && FINISHED.test(words) ? 'finished' : undefined;
}

function isAboutTheTask(words: string, { context, stage }: Situation): boolean {
  const own = context?.stages[(stage ?? 0) - 1];
  const vocabulary = new Set(
    wordsOf(`${context?.task ?? ''} ${context?.description ?? ''} ${own?.stage ?? ''} ${own?.description ?? ''}`).split(
      ' ',
    ),
  );
  return words.split(' ').some((word) => word.length > 3 && !ORDINARY.has(word) && vocabulary.has(word));
}

function read({ words, isQuestion }: Clause, situation: Situation): Meaning {
  if (words === '') return 'padding';
  if (CORRECTION.test(words)) return 'correction';
  const point = words.replace(OPENING, '');
  const move = moveIn(words, isQuestion, situation) ?? moveIn(point, isQuestion, situation);
  if (move) return CARRIES_ON.test(point) && !LEAVING.test(point) ? 'working' : move;
  if (SMALL_TALK.test(words) || SMALL_TALK.test(words.replace(HELLO, '').replace(/^( there)? /, ''))) return 'HELLO';
  if (CARE.test(words) && !/^(how|what(?! an? )|why|who|which|where|when)\b(?!.*\b(i am|am i|i feel)\b)/.test(words))
    return 'CARE';
  if (HELP.test(words))
    return /\b(not|no) (need|want|more)?( any| your)? ?help|\bnot (stuck|confused)/.test(words) ? 'other' : 'HELP';
  if (isQuestion && (MENTIONS_A_MOVE.test(words) || ABOUT_THE_WORK.test(words) || isAboutTheTask(words, situation)))
    return 'HELP';
  if (HELLO.test(words) && words.replace(HELLO, '').split(' ').length <= 6) return 'HELLO';
  if (HESITATION.test(words)) return 'hesitation';
  if (
    (isNegated(words) && /\b(next|back|leave|ship|merge)\b/.test(words)) ||
    (isNegated(words) && MENTIONS_A_MOVE.test(words))
  )
    return 'denial';
  if (COMPLAINT.test(words)) return 'complaint';
  const gist = gistOf(words);
  if (gist) return gist;
  if (WORKING.test(words) || WORKING.test(point)) return 'working';
  if (ACKNOWLEDGEMENT.test(words)) return 'acknowledgement';
  return `${words} `.replace(OPENING, '') === '' ? 'padding' : 'other';
}

const readingsOf = (text: string, situation: Situation): (Clause & { reading: Meaning })[] =>
  clausesOf(text).map((clause) => ({ ...clause, reading: read(clause, situation) }));

/** The one move that the clauses ask for, if nothing else in them puts it in doubt. */
function settledMove(clauses: readonly (Clause & { reading: Meaning })[]): Move | undefined {
  const takesBack = ({ reading, link }: (typeof clauses)[number]): boolean =>
    reading === 'correction' || link.includes('actually');
  const standing = clauses.slice(Math.max(0, clauses.findLastIndex(takesBack)));
  const has = (...readings: Meaning[]): boolean => standing.some(({ reading }) => readings.includes(reading));
  // "Never mind" before anything else only withdraws what was said earlier.
  const moves = standing.filter(
    ({ reading, words }, index) =>
      isMove(reading) &&
      !(
        /^(never mind|scratch|forget|cancel that|stop$)/.test(words) &&
        standing
          .slice(index + 1)
          .some(
            (later) =>
              later.reading !== 'EXIT' &&
              later.reading !== 'padding' &&
              (later.reading !== 'other' || words === 'never mind'),
          )
      ),
  );
  const [move = has('finished') ? 'NEXT' : undefined, ...others] = new Set(moves.map(({ reading }) => reading));
  if (move === undefined || !isMove(move) || others.length > 0 || has('hesitation', 'UNKNOWN')) return undefined;
  const last = standing.findLastIndex(({ reading }) => reading === move || reading === 'finished');
  const after = standing.slice(last + 1);
  if (
    after.some(
      ({ reading, link }) =>
        reading === 'denial' || (link.includes('but') && reading !== 'CARE' && reading !== 'padding'),
    )
  )
    return undefined;
  if (move !== 'NEXT')
    return after.some(({ reading, isQuestion }) => reading === 'HELP' && isQuestion) ? undefined : move;
  const isFirm = moves.some(({ isQuestion }) => !isQuestion);
  const isOverruled = standing[last]?.link.includes('but') === true && isFirm;
  if (has('HELP') || (has('complaint') && !isOverruled)) return undefined;
  if (moves.length > 0) return after.some(({ reading }) => reading === 'working') ? undefined : move;
  // A move that is only implied has to be the last word.
  const isLastWord = after.every(({ reading, isQuestion }) => !isQuestion && reading !== 'other');
  return isLastWord && !has('CARE', 'denial', 'working') ? move : undefined;
}

/** Classifies by rule. Where the words could mean a move and could mean something else, they are UNKNOWN. */
export function classifyOffline(text: string, situation: Situation = {}): Intent {
  if (/^\s*\?+\s*$/.test(text)) return 'HELP';
  const clauses = readingsOf(text, situation);
  // After a report of what has been done, "what should I do?" asks for the next stage and not for help with this one.
  const last = clauses.at(-1);
  if (last && ASKS_WHAT_TO_DO.test(last.words) && clauses.some(({ reading }) => reading === 'finished'))
    last.reading = 'NEXT';
  const has = (wanted: Meaning): boolean => clauses.some(({ reading }) => reading === wanted);
  return settledMove(clauses) ?? (['CARE', 'HELP', 'HELLO'] as const).find(has) ?? 'UNKNOWN';
}

/** Whether the words only acknowledge the stage, or say that work on it goes on. */
export function isStillAtWork(text: string, situation: Situation = {}): boolean {
  const readings = readingsOf(text, situation).map(({ reading }) => reading);
  if (readings.includes('working')) return true;
  if (readings.some((reading) => isMove(reading) || reading === 'finished')) return false;
  return readings.includes('acknowledgement') || readings.every((one) => one === 'padding');
}

/** Whether a move that any classifier finds in these words needs a yes first. A phrase of the user's own, said alone, does not. */
export function isTentative(text: string, situation: Situation = {}, rules: CustomRules = {}): boolean {
  const isOwnPhrase = Object.values(rules).some((phrases) => phrases.some((one) => wordsOf(one) === wordsOf(text)));
  if (isOwnPhrase) return isQuestion(text);
  return (
    mayBeQuestion(text) ||
    isStillAtWork(text, situation) ||
    classifyOffline(text, situation) === 'HELP' ||
    readingsOf(text, situation).some(({ reading }) => reading === 'hesitation')
  );
}

/** Reads the answer to a question that asks for yes or no. */
export function assentIn(text: string): 'yes' | 'no' | undefined {
  const pieces = normalised(text)
    .split(/[.,;!]+/)
    .map((piece) => wordsOf(piece).replace(/^(please|oh) | (please|thanks)$/g, ''))
    .filter((piece) => piece !== '' && piece !== 'thanks');
  if (pieces.length === 0 || text.includes('?')) return undefined;
  if (pieces.every((piece) => YES.test(piece) || YES.test(piece.replace(/^(yes|yeah|okay|sure) /, '')))) return 'yes';
  return pieces.every((piece) => NO.test(piece) || NO.test(piece.replace(/^no /, ''))) ? 'no' : undefined;
}
