// The last resort, for wordings that no pattern foresees: a clause that has a telling word, and otherwise only words
// that cannot be about anything else. "Cancel that last thing I said" passes, and "cancel my flight" does not.
import type { Intent } from '../status.ts';
import { any, somewhere } from './grammar.ts';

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
