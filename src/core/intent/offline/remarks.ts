// What is said without moving. A mistake here costs little, so a cue anywhere in a clause is enough.

import type { Intent } from '../status.ts';
import { any, somewhere, whole } from './clauses.ts';

const FEELING =
  any(`worried, worry(ing)?, anxious, anxiety, nervous, scared, afraid, frightened, terrified, fearful, panick?(ing|ed|y)?, stressed, stress, overwhelmed,
  sad, unhappy, upset, depressed, miserable, hopeless, helpless, heartbroken, gloomy, crying, lonely, alone, isolated, lonesome, angry, mad, furious, annoyed,
  irritated, frustrated, pissed, livid, enraged, outraged, fed up, tired, exhausted, sleepy, drained, weary, fatigued, worn out, burn(ed|t) out, discouraged, disappointed,
  uneasy, tense, concerned, bored, ashamed, embarrassed, devastated, desperate, restless, jittery, on edge, freak(ing|ed) out, insecure, dreading, struggling, grumpy, shaking, sick of,
  petrified, horrified, spooked, alarmed, intimidated, threatened, unsafe, paranoid, apprehensive, agitated, edgy, jumpy, shaky, trembling, troubled, distressed, distraught, uncomfortable,
  infuriated, irate, fuming, seething, raging, rage, anger, aggravated, exasperated, irritable, cranky, bitter, resentful, offended, disgusted, ticked off, worked up, displeased,
  sadness, sorroww*, grie(f|ving), glum, melancholw+, dejected, despairw*, bummed, crushed, gutted, in tears, tearful, depression, demotivated, unmotivated, defeated, guilty,
  loneliness, abandoned, neglected, unloved, unwanted, friendless, homesick, rejected, ignored, excluded, by myself, on my own,
  drowsy, knackered, shattered, wiped out, run down, overworked, sluggish, lethargic, exhaustion, fatigue, burnout, yawning, (falling|half) asleep, fear, nerves, butterflies, goosebumps`);
const BADLY = any(
  'bad(ly)?, awful, terrible, horrible, down, low, blue, sick, ill, unwell, stupid, useless, worthless, empty, dumb, crap(py)?, lousy, rotten, hurt, left out, like (crap|crying|a failure|giving up)',
);

export const CARE = somewhere(
  any(`^(?!.*\\b(not|never|no)\\b)(?=(\\w+ ?){1,6}$).*\\b${FEELING}, (i|me|my|we|feel|feeling|feels|so|getting|being)\\b.*(?<!not |never |no longer )\\b${FEELING}, i am (so |totally |dead )?(beat|spent|cross|not okay)$, (day|week|life|everything|today) (is|was|has been)( \\w+)? ${BADLY}, ^((so|very|really|super|too|totally|quite|pretty|extremely|a (bit|little)|kinda|kind of|getting) )*(${FEELING}|${BADLY}$),
  (feel|feeling|felt|i am)( \\w+){0,3} ${BADLY}, (i am|i do|feel|feeling) not( \\w+){0,2} (okay|good|well|happy|fine|great|alright|confident), ^not( (so|very|too|feeling|doing))+ (good|well|great|happy),
  (life|day|everything|world) is( \\w+)? ${FEELING}, what an? (\\w+ )?${BADLY} (day|week|life), (everything|it all) (is going|goes|went) wrong, losing (hope|it|patience), (worn|wears|wearing|tired|tires) me out, could (sleep|scream|cry), (there is|i have) no ?(one|body), on my feet, about to (explode|cry|scream|snap|collapse|pass out), want to (punch|hit|smash|break|throw), ^not (good|great|well|happy)$,
  (is|was|so|really|how|very|too|getting) (terrifying|frightening|horrifying|tiring|maddening|unbearable|unfair|outrageous|sad|creepy|frustrating|stressful|exhausting|overwhelming|scary|depressing|annoying|infuriating|upsetting|hopeless|too (hard|much)),
  driv(es|ing) me (crazy|nuts|mad|insane), (scar|worr|frighten|annoy|terrif|upset|kill|stress|irritat|infuriat|bother|freak|piss|ang[e]?r|exhaust|depress)\\w* me, on my nerves, blood boil\\w*, heart is (racing|pounding|broken), had enough of, lost my temper, i (hate|fear|dread|miss (my|him|her|them)), i can not (take|stand|handle|cope|do this|sleep|bear|deal|keep my eyes),
  (bad|rough|terrible|awful|hard|long|horrible) (day|week|night|mood), no ?(body|one) (cares|likes|loves|understands|to talk), (no|do not have any) (friends|energy), i (need|want|could use|wish i had) (a (hug|nap|rest|friend|vacation|holiday)|(some |to |more )?(sleep|rest|company|friends|lie down)|some(one|body)), (have|got) no ?(one|body), (not|barely|hardly) (slept|sleep|stay awake),
  want to (cry|scream|sleep), i (hurt|cut|burn(ed|t)) (myself|my), losing my mind, tearing my hair, ^(ugh+|argh+|ffs|fml|damn( it)?|sigh)$, (this|life|everything) sucks`),
);

export const HELLO = new RegExp(
  `^${any(`h+i+, he+y+a?, h[eua]llo+, hiya, howdy, yo, hola, aloha, ahoy, bonjour, greetings, salutations, g day, (good )?(morning|afternoon|evening)(?!( \\w+){2}), good (morning|afternoon|evening|day), (wh?as+|what is )?sup, wh?addup`)}\\b`,
);

const WELL = any('okay, well, good, alright, fine, great');
export const SMALL_TALK = whole(
  any(`(.* )?how (is (the (bot|ai)|tricks|you|my \\w+ (ai|bot|friend))|are you|you are|have you been|you (doing|been|feeling)|do you (do|feel)|goes it|is it (going|hanging)|((are|have|is|was|has|did) )?(things|life|everything|(your|the) (day|morning|evening|night|week|weekend|family)))(?! (going to|able|programmed|supposed|different|so))( \\w+){0,5},
  what (is|has been) (up|new|happening|good|going on|cracking|shaking|the (good )?word)( with you| in your (life|world))?( today| lately)?, what (are you|have you been) up to( \\w+)?,
  (are|have) you( been)?( (doing|feeling|having a|in a))? (${WELL}|there|nice)( day| today| mood)*, you (doing )?(there|${WELL})|you doing, (is |are )?(everything|things|all|life|your day)( going)? ${WELL}( with you)?( today)?(?<!^all good),
  (i )?(hope|trust) (you are|you have|all is|your day is|everything is|things are)( \\w+){1,4}, (it is )?(nice|good|great|pleased|glad|a pleasure) to (meet|see|hear from) you( again)?,
  long time no see, my name is \\w+( \\w+)?, i am back, (is )?any(one|body) (there|here|home), (.* )?(to say|saying) (hi|hello)`),
);

export const HELP = somewhere(
  any(`help(?! (me )?(find|book|buy|order|get|to find)), assist(ance)?, explain\\w*, explanation, clarify, clarification, elaborate, rephrase, reword, confus(ed|ing), unclear, stuck, clueless, (i am|feel|got) (a bit |so |totally )?lost, hint, guidance, instructions, usage,
  (do|did|can) not( \\w+)? (understand|get (it|that|this|you|what)|follow|catch|hear|see (why|how|what)), not (understanding|following|clear), (not know|no idea|no clue|not sure|unsure) (what|how|where|why|which|about), (no|not make( any| much)?) sense,
  what (do|did|does|is) .*\\bmeant?, what you (mean|meant|said), (say|tell me|go over|run through) (that|it|this)( \\w+)? (again|more|differently|once more), ^(can|could|would) you repeat, ^repeat, come again, ^pardon, ^huh, ^what$, (more|in) details?, tell me more, more (clearly|simply|specific|info\\w*), simpler, in other words, walk me through, what did you (just )?(say|do|change),
  what( \\w+){0,4} (can|could) (you|i) (\\w+ )?(do|say|ask|answer|tell|offer|handle|talk), what( \\w+){0,4} (you|i) (can|could) (do|say|ask|answer|tell), (you|your) .*\\b(capable|able to|capabilities|abilities|skills|features|functions|programmed|good (at|for)), (things|questions|topics|subjects) .*\\b(you|ask), what do you (do|know( about| how to do)?)$, what are you for, what you (know|do|offer)\\b, (how|ways) (can|could|are) you (be|\\w+ me), (allowed|able|supposed) to (ask|say), (put|say|phrase|word|tell me) (that|it|this) (\\w+ )?(another|a different|other), more (precise|detailed|exact), go into (that|it|this|more), (what|whatever) you (are|were) (saying|talking|trying|getting|referring), (kinds?|types?|sorts?) of (\\w+ ){1,2}(can|do|are) (you|i), (can|may) i ask you, what (should|to) (i )?ask,
  (describe|define|demonstrate|illustrate|simplify|specify|expand on|break down|restate) (that|it|this|what|your|more|again), (give|show) me an example, (do|did) you mean, not (sure|clear) (i|on), (your|that|the) (last )?(answer|response|reply|point|meaning), (once|one) (more|again), make (it|that|me|yourself) (\\w+ )?(clear|understand), understand\\w* (you|that|this|it),
  (my|the|what) (options|commands|choices), where (am i|are we|was i|were we), (which|what) (stage|step|task), how (does|do) (this|it|you) work, what (do|should|am) i (supposed to |need to |have to )?do$, ^how$, ^why( not)?$, ^status$, ^progress$, how far,
  ^(what|how (much|many)|(is there |are there )?any\\w*)( \\w+){0,3} (left|remain\\w*|to go|to come|(after|before)( (this|that|it))?( one)?)$,
  what (changed|happened|failed|broke|went wrong), (show|see|view|print)( me)? (the |that |its )?(diff|changes|logs?|output|errors?|tests?|results?|failures?|report|summary)`),
);

/** In a question, these show that it is about the work in hand, and not about the world. */
export const ABOUT_THE_WORK = somewhere(
  any(`^why (did|does|is|was|has|are|were|do) (not )?(it|this|that|you|they), ^(what|how|when|where|which) (\\w+ )?(is|was|does|did|will|has) (it|this|that)\\b(?! (in|like|going|called|take to)), ^(is|was|does|did) (it|this|that) (\\w+ ?){1,2}$,
  (tests?|diff|commit|attempts?|stages?|steps?|task|build|suite|files?|errors?|lint\\w*|patch|tokens|fail\\w*|retr(y|ies)), how (long|much|many)\\b.*\\b(it|this|that|them|left)$,
  ^(how|for how) (much|many|long|hot|big|thick|often|high|fine|small|large)\\b.*\\b(should|(do|will|would|must) (i|we)|need(s|ed)?|to (use|add|wait|cook|bake)), ^how (much|many)( of (the|each))?( (?!is|are|does|do|did)\\w+){0,4}$, ^(for )?how (much|many|long)\\b.*\\b(required|necessary|enough|goes in|this|these|them|recipe), how long( for)?$, ^(for )?how long (does|will) (it|this|that|the \\w+) (take|need|go|stay)(?! to (get|drive|fly|walk)), ^(at |to )?what (temperature|temp|size|setting|speed|heat)$,
  ^(at |to |on )?(what|which) (\\w+ )?(temperature|temp|size|setting|speed|heat|amount|tool|order)\\b.*\\b(should|do i|need|to|for), instead, substitut\\w+, alternative, replace\\w*, in place of, ^(what (else )?)?(can|could|may) i (use|leave out|omit|swap), ^is it (okay|fine|alright) (to|if), ^what if i`),
);

const NOT = somewhere(any('not, never, no, nope, nah, dont, neither, nor, without, instead of, rather than'));
export const isNegated = (words: string): boolean => NOT.test(words);

/** Something that makes a move beside it doubtful: a condition, a delay, or a thing to be done first. */
export const HESITATION = somewhere(
  any(`^(if|unless|when|once|after|before|until|as soon as|only|provided|assuming|suppose|imagine), ^(not|maybe|perhaps)( (yet|now|sure|really|quite|later))?$, ^(hold|hang) on, ^(no need|not (needed|necessary))$, (one|a) (sec|second|minute|moment)$, first$, not (yet|ready|done|finished|sure),
  still (working|need|have|doing|reading|checking|looking|reviewing), kidding, (said|says|told me|typed|wrote|reads|prints|called|named)$, ^(almost|nearly)`),
);

/** The person has taken in what the stage asks for, which does not say that it is done. */
export const ACKNOWLEDGEMENT = somewhere(
  `^${any(`(i )?got (it|you|this), gotcha, understood, i (see|understand|get it), noted, roger, copy, ack\\w*, (that )?makes sense, (that )?sounds, (that )?works,
  can do, no (problem|worries), fair enough, thing$, thumbs up, good to know, (i am |we are )?(ready|all set|all good|good to go)`)}`,
);

const INTENDS = any(
  '(i |we )?will, let me, ((i am|we are) )?(going|about) to, (i )?(still )?(need|have|have got|got) to',
);

/** The person is at work on the stage, or is about to be. */
export const WORKING = somewhere(
  any(`^${INTENDS}, ^((i am|we are|now|still|just|currently|busy) )*(?!\\w*thing|morning|evening|amazing|.*\\b(done|finished|complete|passed)\\b)\\w{2,}ing,
  (working|(^|am |are |right |get )on) (on )?(it|this|that), back (at|on|to) (it|work), still, busy, in progress, wip, under ?way, half( ?way)?, midway, in the middle, partly, so far, started, almost, nearly, brb, bear with,
  (a|one|few|\\d+) (more )?(secs?|seconds?|mins?|minutes?|moment)`),
);

/** "Keep going" is said to the program, and "I will keep going" is about the person's own work on this stage. */
export const CARRIES_ON = whole(
  `${INTENDS} (?:just |now )?(?!.*\\b(?:next|following|previous|later|tomorrow|another|morning|\\w+day)\\b)${any('keep, continue, carry on, go ahead, go for it, proceed, press on, push on, get on, resume, try, retry, redo, do, run, commit, merge, ship, land, close, kill, terminate')}\\b.*`,
);

export const COMPLAINT = somewhere(
  any(
    '(?<!no |nothing )(wrong|broken|broke|breaks|fail\\w*|missing|bugs?|typo|mistake|forgot|incorrect|errors?|red), not (right|correct|good|work\\w*|pass\\w*|what), ^(fix|change|rename|add|remove|delete|make|use|update)',
  ),
);

export const CORRECTION = whole(any('no, no no, nope, wait, no wait, wait no, i mean, on second thoughts?, rather'));

export const YES = whole(
  any(`y, yes+, yeah, yep, yup, sure, okay, alright, right, correct, confirm(ed)?, absolutely, definitely, certainly, of course, indeed, affirmative, please,
  do (it|that|so), go ahead, go for it, i am sure, i do, that is right, exactly, do, sure thing, thumbs up`),
);
export const NO = whole(
  any(
    `n, no+, nope, nah, not (yet|now|really), do not( do (it|that))?, never mind, cancel( that)?, forget it, keep it, leave it, wait, no way, negative, better not`,
  ),
);

// The last resort, for wordings that no pattern foresees: a clause that has a telling word, and otherwise only words
// that cannot be about anything else. "Cancel that last thing I said" passes, and "cancel my flight" does not.

const wordsIn = (text: string): string[] => text.trim().split(/\s+/);

const SMALL =
  wordsIn(`i me my we us our you your it its this that these those the a an to of for with on in at about is are am was were be been have
  has had do does did can could would will should may please just now right really so very and all any some there here today okay
  again too as like want need let going get got ai bot thanks`);

type Gist = { intent: Intent; sign: RegExp; others: Set<string> };

const gist = (intent: Intent, sign: string, others: string): Gist => ({
  intent,
  sign: somewhere(sign),
  others: new Set([...SMALL, ...wordsIn(others)]),
});

const GISTS: readonly Gist[] = [
  gist(
    'EXIT',
    `^(?!.*\\b(go on|going on|get going)\\b)(?!(what|is|was|does|did|do|should|have|has|will) (?!you)|you (have|did|were)|it |th)(?!.*\\b(did|was|were|have|has|had) (\\w+ )?(cancel|stop|quit|end|abort|halt|forg|terminat)).*\\b${any('cancel\\w*, abort, stop, quit, terminate, halt, cease, discontinue, never mind, disregard, forget, scratch, nix')}`,
    `cancel canceled cancelled abort stop quit terminate halt cease discontinue never mind disregard forget scratch nix last previous current latest request command
    action thing one what whatever said say asked told requested doing talking speaking working running process operation order question altogether everything
    immediately ahead go wait no instead better time point there out off`,
  ),
  gist(
    'EXIT',
    `^(?!.*\\b(will|would|can|could|want|like|let) (\\w+ ){0,2}(talk|chat|speak))(?=.*\\b${any('nice, good, great, fun, lovely, pleasant, pleasure, enjoy\\w*, glad, wonderful, appreciate\\w*, thanks')}\\b).*\\b${any('talk\\w*, chat\\w*, speak\\w*, spoke, conversation, convers\\w+, catching up')}`,
    `nice good great fun lovely pleasant pleasure enjoy enjoyed enjoyable glad wonderful appreciate appreciated talk talked talking chat chatted chatting speak speaking
    spoke conversation conversing catching up time always such little able getting having being`,
  ),
  gist(
    'HELLO',
    `^(?!.*\\b(can|could|should|would|i do|do i|it work)\\b).*\\b(how|what is|are you|you are|is (it|everything|all))\\b.*\\b${any('doing, going, been, feeling, day, morning, evening, life, things, well, up, new, happening, today')}`,
    `how what doing feeling day morning evening afternoon life things everything well up new happening good fine great lately far tell know wondering hi hey hello
    treating world family holding alright having nice`,
  ),
  gist(
    'HELP',
    `(what|which|how|tell|list|show|know)\\b.*\\b(you|your)|you\\b.*\\b(what|which)`,
    `what which how tell list show know do ask answer questions question things stuff kind kinds type types sort sorts topics subjects areas able capable offer provide
    give information info else more other exactly actually possible ways way use used useful designed made trained knowledge handle understand mean meant said say saying
    talking talk discuss trying last answer response by from perform tasks services cover familiar`,
  ),
];

const CONTENT = somewhere(
  any(
    'good, great, fine, well, happy, glad, okay, alright, better, excited, ready, done, sure, sorry, close, confident, grateful, thankful, pleased, proud, calm, relaxed, awesome, amazing, lucky, hungry, busy, curious, new, free, like (a|an|some|\\w+ing)',
  ),
);
const OF_A_MOOD =
  /^(?:(?:i am |i have been )?feeling|i feel|i am (?:getting )?(?:so|very|really|too|extremely|super|totally|quite|pretty|completely|absolutely|incredibly|a (?:bit|little)))( \w+){1,4}$/;

export function gistOf(words: string): Intent | undefined {
  const all = words.split(' ');
  const found = GISTS.find(({ sign, others }) => all.every((word) => others.has(word)) && sign.test(words));
  // People say how they feel to a program mostly when they feel bad.
  return (
    found?.intent ?? (OF_A_MOOD.test(words) && !CONTENT.test(words) && !/\bnot\b/.test(words) ? 'CARE' : undefined)
  );
}
