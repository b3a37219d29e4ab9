/** Alternatives for a regular expression, with commas between. Any space in one stands for a single space. */
export const any = (alternatives: string): string =>
  `(?:${alternatives.trim().split(/,\s+/).join('|').replace(/\s+/g, ' ')})`;

export const whole = (pattern: string): RegExp => new RegExp(`^(?:${pattern})$`);
export const somewhere = (pattern: string): RegExp => new RegExp(`\\b(?:${pattern})\\b`);

const SPELLINGS: readonly (readonly [RegExp, string])[] = [
  [/👍|👌/gu, ' thumbs up '],
  [/✅/gu, ' done '],
  [/\b(what|that|it|how|where|there|here|who|everything)'?s\b/g, '$1 is'],
  [/\bit is been\b/g, 'it has been'],
  [/\b(let)'?s\b/g, 'let us'],
  [/\bi'?m\b/g, 'i am'],
  [/\b(i|we|you|how|they)'?ve\b/g, '$1 have'],
  [/\b(?:(we|you|they|what|how)'|(you))re\b/g, '$1$2 are'],
  [/\b(i|we|you|that|it)'ll\b/g, '$1 will'],
  [/\b(i|we|you)'d\b/g, '$1 would'],
  [/\b(can'?t|cannot)\b/g, 'can not'],
  [/\bwon'?t\b/g, 'will not'],
  [/\b(do|does|did|is|are|was|were|have|has|had|should|would|could|must)n'?t\b/g, '$1 not'],
  [/\bwanna\b/g, 'want to'],
  [/\bgonna\b/g, 'going to'],
  [/\bgotta\b/g, 'got to'],
  [/\b(u|ya)\b/g, 'you'],
  [/\b(pls|plz)\b/g, 'please'],
  [/\b(thx|ty|thank you|thankyou|many thanks)\b/g, 'thanks'],
  [/\b(ok+|okey|kk?)\b/g, 'okay'],
  [/\ball right\b/g, 'alright'],
  [/\b(stop|next|back|no|bye|help)( \1\b)+/g, '$1'],
  [/\b(good ?bye|bye[ -]bye|buh[ -]?bye|bye+)\b/g, 'bye'],
  [/\b(nevermind|nvm)\b/g, 'never mind'],
  [/\b(nxt|nex|nextt|netx|enxt)\b/g, 'next'],
  [/\b(contine|contiue|continu|contnue|cotinue|countinue|continune|conitnue)\b/g, 'continue'],
  [/\b(procede|proced|preceed)\b/g, 'proceed'],
  [/\b(prev|previos|previus|pervious|prevous)\b/g, 'previous'],
  [/\b(bakc|bck|bacl)\b/g, 'back'],
  [/\b(qiut|quti)\b/g, 'quit'],
  [/\b(exti|eixt)\b/g, 'exit'],
  [/(\p{L})\1{2,}/gu, '$1'],
  [/\b(hlep|halp|hepl)\b/g, 'help'],
  [/\b(at (?:stage|step|task) \w+) (?:and )?(?=\w)/g, '$1, '],
  [/^:w?q!?$/, 'quit'],
];

/** Words at either end of a clause that change nothing about it. */
const PADDING =
  any(`okay, alright, well, so, and, now, please, thanks( (a lot|so much|very much|again|anyway))?( for (?!.*(chat|talk|conversation)).*)?, cheers,
  just, kindly, um+, uh+, hm+, oh, ah, oops, whoops, yes, yeah, yep, yup, sure, alexa, computer, assistant, ai, bot, buddy,
  mate, man, dude, (my )?friend, sorry, anyway, though, too, for me, i think, i guess, i believe, honestly, right (now|away), asap`);
const LEADING = new RegExp(
  `^(?:(?:${PADDING.replace(/thanks.*?\|cheers/, 'thanks(?! for)|cheers')}|then|right|also)(?: |$))+`,
);
const TRAILING = new RegExp(`(?:(?:^| )(?:${PADDING.replace('|well|so|', '|')}|then|already))+$`);

const QUESTION_WORD = any('what, why, how, when, where, which, who');
const AUXILIARY = any(
  'is, are, am, was, were, do, does, did, can, could, may, might, shall, should, would, will, have, has',
);
const SUBJECT = any('i, we, you, it, this, that, there, the, these, they, my, all, everything, any\\w*');
const ASKS = new RegExp(`^(?:${QUESTION_WORD}\\b|(?!do (?:it|that|this|the)\\b)${AUXILIARY} (?:not )?${SUBJECT}\\b)`);
const BREAK =
  /([.,;:!?()…–—\n]+|\s-+\s|\b(?:but|however|and then|because|actually)\b|\s(?:so|and)\s(?=(?:let us|i|we|now (?=\w)|go|move|continue|stop|quit|undo|revert|try|what|you)\b))/;
/** Speech comes without punctuation. These phrases begin a new thought wherever they stand. */
const FRESH_START =
  / (?=(?:what(?: is next| next| now| is the next| should i do (?:next|now)| do i do (?:next|now))|let us|now what|please (?:give|tell|go|continue|move|stop|cancel))\b)/;
const ASKS_INDIRECTLY = whole(
  '.*\\b(know|tell me|show me|wonder|wondering|see|sure|ask|asking|explain|idea|not|never)',
);

export type Clause = {
  /** In lower case, spelt out, and without padding. It is empty if there was nothing else. */
  words: string;
  isQuestion: boolean;
  /** The word that joins it to the clause before, such as `but`. */
  link: string;
};

export const normalised = (text: string): string =>
  SPELLINGS.reduce(
    (spelt, [pattern, replacement]) => spelt.replace(pattern, replacement),
    text
      .normalize('NFKC')
      .toLowerCase()
      .replace(/[’‘`´]/g, "'")
      .replace(/\p{Cf}/gu, '')
      .trim(),
  );

/** In "what now", "then what" and "for now", the little word is the point. */
function unpadded(part: string): string {
  if (/^(okay )?and (now|then)$/.test(part)) return 'and then';
  const kept = part
    .replace(/\b(now|then) what\b/, '$1_what')
    .replace(/\b(\w+) (now|then)$/, (all, word) =>
      word === 'for' || word === 'not' || /\bwhat\b/.test(part) ? all.replace(' ', '_') : all,
    );
  return kept.replace(LEADING, '').replace(TRAILING, '').replaceAll('_', ' ');
}

function apart(piece: string): string[] {
  const [head = '', ...rest] = piece.split(FRESH_START);
  return ASKS_INDIRECTLY.test(head) ? [piece] : [head, ...rest];
}

export function clausesOf(text: string): Clause[] {
  const pieces = normalised(text).split(BREAK);
  return pieces.flatMap((piece, index) => {
    if (index % 2 === 1) return [];
    const plain = piece.replace(/[^\p{L}\p{N}]+/gu, ' ').trim();
    const link = `${pieces[index - 2]?.trim() ? '' : (pieces[index - 3] ?? '')}${pieces[index - 1] ?? ''}`.replace(
      /\W/g,
      '',
    );
    return apart(plain).flatMap((part, position, parts) => {
      const words = unpadded(part);
      const isMarked = position === parts.length - 1 && Boolean(pieces[index + 1]?.includes('?'));
      return part === '' ? [] : [{ words, link, isQuestion: isMarked || ASKS.test(words) || /^now what\b/.test(part) }];
    });
  });
}

export const isQuestion = (text: string): boolean =>
  /[?？¿؟]/.test(text) || clausesOf(text).some((clause) => clause.isQuestion);

/** Questions that are indirect, cut short, or not at the start of their clause. */
const MAY_ASK = somewhere(
  any(`(?<!(undo|revert|stop|cancel|back to) )${QUESTION_WORD}, whether, wonder\\w*, curious, (to|me) know, (tell|show|remind|read) (me|us), (see|hear) the,
  ^(is|are|am|was|were|does|has|shall|any\\w*|much|many), (can|could|may|shall|should|must|do) (i|we), (is|are) (not )?(it|we)$, or,
  ^((okay|good|fine|safe|free|possible|allowed) )?to, mind if, ^(we|you|that) (done|finished|all|it)$, (steps?|stages?|next) (is|being)$, ^(?!(no|nothing)\\b).*(left|remaining)$`),
);
const TAG = /(?<!\b(?:looks?|seems?|is|all)) (?:right|correct|eh)\W*$|, (?:yes|no)\W*$|\band (?:then|now)\W*$/;

/** Whether a text could be a question. It errs towards yes. */
export const mayBeQuestion = (text: string): boolean =>
  isQuestion(text) || TAG.test(normalised(text)) || clausesOf(text).some(({ words }) => MAY_ASK.test(words));
