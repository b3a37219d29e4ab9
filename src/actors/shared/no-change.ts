import type { AttemptKey } from '../../../machines/shared/vocabulary.ts';
import { noChangeClaimIn } from '../../core/conversation/report.ts';
import { cannotFail } from '../../core/gate/definition.ts';
import { changeSetOf } from '../../core/patch/change-set.ts';
import { spansIn } from '../../core/plan/mentions.ts';
import { demandOf, isAbout } from '../../core/plan/no-change.ts';
import { leafOf } from '../../core/results/results.ts';
import { oneLine } from '../../core/text/printable.ts';
import { namedFor, ratchetedOf } from './commands/list.ts';
import type { RunScope } from './scope.ts';

/** Commands that only look, and so pass whatever the project holds. */
const ONLY_LOOKS = /^(cat|ls|head|tail|pwd|find|wc|sed|git)\b/;

/** `support` says what shows that the task is done, and is null if only the report does. */
type Judgement = { isStudy: boolean; support: string | null };

/**
 * Judges an attempt that has changed nothing. Gives nothing if it has a change, or does not claim that none is needed.
 * Only a study is done on the report's word. Any other task needs a test or a command that has passed.
 */
export function judgeNoChange(scope: RunScope, key: AttemptKey, report: string): Judgement | undefined {
  const { store } = scope;
  const { spec } = store.tasks.get(key.task);
  const [demand, claim] = [demandOf(spec), noChangeClaimIn(report)];
  if (spec.kind !== 'edit' || (demand === 'change' && claim === undefined)) return undefined;
  if (changeSetOf(store.edits.of(key)).length > 0) return undefined;
  if (demand === 'study')
    return report.trim() ? { isStudy: true, support: 'its findings go to later tasks' } : undefined;

  const suite = ratchetedOf(scope);
  const lastRuns = new Map(store.testRuns.of(key).map(({ command, exitCode }) => [command, exitCode]));
  const ran = [...lastRuns].flatMap(([command, exitCode]) => (exitCode === 0 ? command : []));
  // The gate is about to run the task's own commands.
  const commands = [...spec.tests, ...ran].filter((command) => !cannotFail(command) && !ONLY_LOOKS.test(command));
  const isTelling = (command: string): boolean =>
    suite.includes(command)
      ? demand === 'conditional' && (isAbout(spec, command) || /\btests?\b/i.test(spec.title))
      : spec.tests.includes(command) || namedFor(scope, key.task).includes(command) || isAbout(spec, command);
  const named = spansIn(oneLine(claim ?? '', 4000));
  const isNamed = (text: string): boolean => named.some((name) => oneLine(text, 4000).includes(name));
  const command = commands.filter(isTelling).find((one) => claim === undefined || isNamed(one));
  const tests = suite.flatMap((one) => store.baselines.get(one)?.results?.passed ?? []);
  const test = tests.find((name) => (named.includes(name) || named.includes(leafOf(name))) && isAbout(spec, name));
  const support = command ?? test;
  return { isStudy: false, support: support === undefined ? null : `\`${oneLine(support, 120)}\` passes` };
}
