import type { gateEffects } from '../../../machines/gate-setup.ts';
import type { AttemptKey } from '../../../machines/shared/vocabulary.ts';
import { advance } from '../../core/gate/baseline.ts';
import { unrunTitles, whyNotDone } from '../../core/gate/not-done.ts';
import { type CheckFailure, shortNames } from '../../core/gate/ratchet.ts';
import { disablingIn, weakeningsIn } from '../../core/gate/weakening.ts';
import { changeSetOf } from '../../core/patch/change-set.ts';
import { renderDiff } from '../../core/patch/render.ts';
import { headOf } from '../../core/text/excerpt.ts';
import { buildChecksOf, isQuick } from '../commands/list.ts';
import { isBaselineGreen, isRequired } from '../shared/baseline.ts';
import type { Actor, CommandScope, RunScope } from '../shared/scope.ts';
import { inWorkspace } from '../shared/scope.ts';
import { type AttemptRules, comparisonsOf, describeFailures, rulesOf } from './rules.ts';

const DIFF_CHARS = 20_000;

type Findings = {
  rules: AttemptRules;
  disabling: string | undefined;
  weakenings: CheckFailure[];
  notDone: string | undefined;
  /** Set if none of its new tests ran. A quick gate need not run them. */
  unrun: CheckFailure | undefined;
};

/** What the stored results of an attempt's checks come to. */
export function findingsOf(scope: RunScope, key: AttemptKey): Findings {
  const { store } = scope;
  const checks = store.gates.checks(key);
  const rules = rulesOf(scope, key, checks);
  const comparisons = comparisonsOf(scope, checks, rules);
  const own = checks.flatMap(({ command, role }) => (role === 'own' ? command : []));
  const { expectsFailure } = store.tasks.get(key.task).spec;
  const titles = rules.mayEndRed || isQuick(scope, checks) ? [] : unrunTitles(comparisons, rules.edits.newTitles);
  return {
    rules,
    disabling: disablingIn(comparisons, rules),
    weakenings: weakeningsIn(comparisons, rules),
    notDone: store.edits.pathsOf(key).length > 0 ? whyNotDone(comparisons, { own, expectsFailure }) : undefined,
    unrun:
      titles.length > 0 ? { summary: `none of its new tests ran (${shortNames(titles)})`, failures: [] } : undefined,
  };
}

/** Whether the whole suite will be green once the attempt has landed. */
function endsGreen(scope: RunScope, key: AttemptKey, { edits, mayEndRed }: AttemptRules): boolean {
  const checks = scope.store.gates.checks(key);
  const redTask = mayEndRed ? { task: key.task, edits } : undefined;
  const required = checks.flatMap(({ command, role, result }) => {
    const baseline = result && advance(scope.store.baselines.get(command), result, redTask);
    return (role === 'suite' || role === 'check') && isRequired(scope, command, baseline)
      ? { command, role, baseline }
      : [];
  });
  return (
    !isQuick(scope, checks) &&
    required.every(({ baseline }) => baseline && isBaselineGreen(scope, baseline)) &&
    required.some(({ command, role }) => role === 'suite' || buildChecksOf(scope).includes(command))
  );
}

const evaluateChecks: Actor<typeof gateEffects.evaluateChecks, CommandScope> = (scope, key, step) => {
  const { store, secrets } = scope;
  const { rules, disabling, weakenings, notDone, unrun } = findingsOf(scope, key);
  const [{ edits }, [weakening]] = [rules, weakenings];
  const suspicion = secrets.mask([weakening?.summary, disabling].filter(Boolean).join(', and '));
  const shown = suspicion ? [...edits.protectedPaths, ...edits.rewrittenPaths] : edits.rewrittenPaths;
  const suspect = changeSetOf(store.edits.of(key)).filter(({ path }) => shown.includes(path));
  step.record(() =>
    store.attempts.note(key, {
      suspicion,
      suspectDiff: secrets.mask(headOf(renderDiff(suspect), DIFF_CHARS)),
      suspectPaths: suspect.flatMap(({ path, before }) => (before ? path : [])).join('\n'),
      failedTests: describeFailures(weakening?.failures ?? []),
    }),
  );
  if (disabling) return { kind: 'disabled', detail: suspicion };
  if (notDone) return { kind: 'notDone', detail: secrets.mask(notDone) };
  const isGreen = endsGreen(scope, key, rules);
  const { isSourceChanged, definitionPaths } = edits;
  if (weakening)
    return {
      kind: 'weakened',
      isGreen,
      detail: suspicion,
      isSourceChanged,
      isCommandChanged: definitionPaths.length > 0,
    };
  return unrun ? { kind: 'newTestsUnrun', isGreen, detail: secrets.mask(unrun.summary) } : { kind: 'passed', isGreen };
};

export const evaluationActors = { evaluateChecks: inWorkspace(evaluateChecks) };
