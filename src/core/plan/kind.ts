import type { Kind } from './plan.ts';

const any = (words: string): string => `(?:${words.trim().split(/\s+/).join('|').replaceAll('_', ' ')})`;

const EDIT =
  any(`add write create implement fix update remove delete rename move refactor replace extend make(?!_sure) set_up
  configure document support handle change migrate extract introduce integrate define allow enable address resolve automate`);
const CHECKS = any('tests? test_suite suite specs');
const GENERIC =
  any(`a all and the that it its everything whole full final complete entire existing project build tests? suite
  works? pass(es)? passing still is are green end to run verification verify validation check`);

const ASKS_FOR_EDIT = new RegExp(`(^|\\b(and|then) |[,:;] )${EDIT}\\b`, 'i');
const STEP_ASKS_FOR_EDIT = new RegExp(`^[\\W\\d]*(x\\] *)?(\\W*step \\d+\\W*)?${EDIT}\\b`, 'im');
const MARKED_MANUAL = /[([]manual(ly)?[)\]]|^manual(ly)?:/i;
const BY_HAND = [
  /\bmanual(ly)?\b.*\b(verif|test|check|qa\b|review|inspect|confirm|validat|smoke)/i,
  /\b(verif|test|check|review|inspect|confirm|validat|try)\w*\b.*\b(manually|by hand|by eye|visually)\b/i,
  /^(visually (verify|check|inspect|confirm)|ask (the )?\w+ to|get (sign-?off|approval))\b/i,
  /手動.*(確認|テスト|検証)|手动.*(测试|验证)|수동.*(테스트|확인)|вручную|ручн\S+ (провер|тестир)|manuell\S* (test|prüf)|\b(prueba|verificación|teste|test|vérification)s? manu[ae]l/i,
];
/** What takes an account, a browser or a device, and leaves nothing in the repository. */
const NEEDS_ACCESS = [
  /^(sign up|register|apply) for an? (\S+ ){1,2}(account|api key)$/i,
  /^(Create|Open|Set up) an? ([A-Z]\S+ (developer )?account|(\S+ )?account (on|at|with) [A-Z]\S+)$/,
  /^(obtain|request|purchase|buy) .*\b(api keys?|credentials|licen[cs]e|domain)( from \S+)?$/i,
  /^(submit|upload|publish) .*\bto (the )?(app store|play store|chrome web store|.*add-ons|npm|pypi|crates\.io)$/i,
  /^(test|try) .*\b(in|on|with) (an? |the )?(real |physical )?(browser|firefox|chrome|safari|devtools|phone|device)s?$/i,
];
const COMMIT_WORDS =
  any(`all the your these it this everything final changes? work code and to in git with a message prepare
  repository for version control push open create pull request PR tag`);
const COMMIT = new RegExp(`^((git |final )?commit|(submit|check in)(?=.*changes))(\\W+${COMMIT_WORDS}\\b)*\\W*$`, 'i');
const LEAVES_THE_MACHINE = /\b(push|pull request|PR|publish|tag|release)\b/i;
const RUNS_THE_TESTS = [
  new RegExp(`^(re-?)?(run|execute)\\b.*\\b${CHECKS}\\b`, 'i'),
  new RegExp(`^(verify|ensure|confirm|check|make sure)\\b.*\\b${CHECKS}\\b.*\\b(pass(es|ing)?|green|fail)\\b`, 'i'),
  /^(final )?checkpoint\s*($|[-–—:])/i,
];
/** "Run the tests in parallel" asks for a change to how they are run. */
const HOW_THEY_RUN = /\b(in parallel|in CI|on (every|each)|automatically|nightly|faster|concurrently)\b/i;
/** Tests that the engine's own command is unlikely to run. */
const OTHER_TESTS =
  /\b(e2e|end.to.end|integration|smoke|load|performance|stress|penetration|usability|accessibility|browser|device|staging|production|coverage)\b/i;
/** Its first group is what is run. */
export const RUNS_AND_VERIFIES = /^(?:re-?)?run (.+?),? (?:and|then|to) (?:verify|confirm|check|ensure|make sure)\b/i;
const WRITES = /install|generat|codegen|migrat|\binit\b|format(?!:check)|--(fix|write|update)/i;
const SAYS_ONLY_VERIFY = new RegExp(`^(${GENERIC}\\b\\W*)+$`, 'i');

/**
 * What sort of task this is. Only plain cases are taken for anything but an edit: a task wrongly called `verify` would be
 * completed with no work done, while one wrongly called `edit` costs two attempts and then waits for a person.
 */
export function kindOf(whole: string, prose: string, hasCommands: boolean): Kind {
  const title = whole.slice(0, 300);
  if (MARKED_MANUAL.test(title) || NEEDS_ACCESS.some((words) => words.test(title))) return 'manual';
  if (ASKS_FOR_EDIT.test(title)) return 'edit';
  if (BY_HAND.some((words) => words.test(title))) return 'manual';
  if (STEP_ASKS_FOR_EDIT.test(prose.replace(/\n\s*/g, '\n'))) return 'edit';
  if (HOW_THEY_RUN.test(title)) return 'edit';
  if (COMMIT.test(title)) return LEAVES_THE_MACHINE.test(title) ? 'manual' : 'commit';
  if (RUNS_THE_TESTS.some((words) => words.test(title)) && (hasCommands || !OTHER_TESTS.test(title))) return 'verify';
  if (hasCommands && RUNS_AND_VERIFIES.test(title) && !WRITES.test(title)) return 'verify';
  const isOnlyCommands = /^(run|verify|check|confirm)\b/i.test(title) && prose.trim() === '';
  return hasCommands && (isOnlyCommands || (SAYS_ONLY_VERIFY.test(title) && /verif|validat|check/i.test(title)))
    ? 'verify'
    : 'edit';
}

const VERB = new RegExp(
  `^\\W*(${EDIT}|${any('build install setup initiali[sz]e modify convert wire improve enforce run deploy generate split port upgrade drop expose use')})\\b`,
  'i',
);

export const startsWithVerb = (title: string): boolean => VERB.test(title);
