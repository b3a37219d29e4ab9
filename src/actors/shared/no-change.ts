import type { AttemptKey } from '../../../machines/shared/vocabulary.ts';
import { noChangeClaimIn } from '../../core/conversation/report.ts';
import { cannotFail } from '../../core/gate/definition.ts';
import { changeSetOf } from '../../core/patch/change-set.ts';
import { spansIn } from '../../core/plan/mentions.ts';
import { demandOf, isAbout, isCheckOf } from '../../core/plan/no-change.ts';
import { leafOf } from '../../core/results/results.ts';
import { isCheck } from '../../core/rules/project-commands.ts';
import { oneLine } from '../../core/text/printable.ts';
import { namedFor, ratchetedOf } from './commands/list.ts';
import type { RunScope } from './scope.ts';

/** Commands that only look, and so pass whatever the project holds. */
const ONLY_LOOKS = /^(cat|ls|head|tail|pwd|find|wc|sed|git)\b/;

/** After a pipe or a semicolon, the exit code is only the last command's. */
const canFail = (command: string): boolean =>
  !cannotFail(command) && !ONLY_LOOKS.test(command) && !/[|;\n]/.test(command.replace(/'[^']*'|"[^"]*"/g, ''));

/** `support` says what shows that the task is done, and is null if only the report does. The gate runs `command` again. */
type Judgement = { isStudy: boolean; support: string | null; command?: string };

/**
 * Judges an attempt that has changed nothing. Gives nothing if it has a change, or does not claim that none is needed.
 * Only a study is done on the report's word. Any other task needs a test or a command that has passed.
 */
export function judgeNoChange(scope: RunScope, key: AttemptKey, report: string): Judgement | undefined {
  const { store } = scope;
  const { spec } = store.tasks.get(key.task);
  const [demand, claim] = [demandOf(spec), noChangeClaimIn(report)];
  if (spec.kind !== 'edit' || changeSetOf(store.edits.of(key)).length > 0) return undefined;
  // An attempt whose patches came to nothing has seen something to change.
  if (claim === undefined && (demand === 'change' || store.messages.hasCalled(key, 'apply_patch'))) return undefined;
  if (demand === 'study')
    return report.trim() ? { isStudy: true, support: 'its findings are in .agentic/notes.md' } : undefined;

  const suite = ratchetedOf(scope);
  const lastRuns = new Map(store.testRuns.of(key).map(({ command, exitCode }) => [command, exitCode]));
  const ran = [...lastRuns].flatMap(([command, exitCode]) => (exitCode === 0 ? command : []));
  const own = [...spec.tests, ...namedFor(scope, key.task)];
  const named = spansIn(oneLine(claim ?? '', 4000));
  const isSupport = (command: string): boolean => {
    const isNamed = named.some((name) => oneLine(command, 4000).includes(name));
    if (demand === 'conditional')
      return isNamed || own.includes(command) || (isCheck(command) && isCheckOf(spec.title, command));
    return isNamed && !suite.includes(command) && (own.includes(command) || isAbout(spec.title, command));
  };
  const command = [...spec.tests, ...ran].filter(canFail).find(isSupport);
  const test = suite
    .flatMap((one) => store.baselines.get(one)?.results?.passed ?? [])
    .find(
      (name) =>
        (named.includes(name) || named.includes(leafOf(name))) &&
        (demand === 'conditional' || isAbout(spec.title, name)),
    );
  const support = command ?? test;
  return { isStudy: false, support: support === undefined ? null : `\`${oneLine(support, 120)}\` passes`, command };
}
