// What failed before the run: what the judge is asked about it, and what follows from the ruling.

import { NO_ATTEMPT } from '../../../machines/shared/keys.ts';
import type { suiteEffects } from '../../../machines/suite.ts';
import { verdictOn } from '../../core/gate/old-failures.ts';
import { mayStopAtFailure } from '../../core/results/commands.ts';
import { firstFailure } from '../../core/text/excerpt.ts';
import { oneLine } from '../../core/text/printable.ts';
import { count, list } from '../../core/text/wording.ts';
import { readText } from '../../workspace/files/files.ts';
import { oldQuestions } from '../judge.ts';
import type { Actor, CommandScope } from '../shared/scope.ts';
import { describeRed, withheldFrom } from './baseline.ts';

const SHOWN_TESTS = 20;

const triageOldFailures: Actor<typeof suiteEffects.triageOldFailures, CommandScope> = (scope, _, step) => {
  const { store, settings, workspaces } = scope;
  const { tasks, attempts, baselines, journal, notable } = store;
  const questions = oldQuestions(scope);
  if (questions.some(({ isUnruled }) => isUnruled)) {
    step.record(() => {
      if (attempts.of(NO_ATTEMPT.task).length > 0) return;
      // The judge's usage is kept with an attempt.
      tasks.addUnlisted(NO_ATTEMPT.task, 'The suite');
      attempts.add(NO_ATTEMPT, 'review');
      attempts.note(NO_ATTEMPT, { outcome: 'abandoned', endedAtMs: Date.now() });
    });
    return { kind: 'unruled' };
  }
  workspaces.release(NO_ATTEMPT);

  const all = questions.map((question) => {
    const { command, baseline, run, tests, ruling } = question;
    const facts = {
      isCheck: settings.checks.includes(command),
      mayStop: mayStopAtFailure(command, run.output, (path) => readText(scope.root, path)),
    };
    return {
      ...question,
      ...facts,
      verdict: ruling?.kind === 'granted' ? verdictOn(tests, baseline, facts) : undefined,
    };
  });
  const changed = all.filter(({ old, verdict }) => verdict !== old.verdict);
  step.record(() => {
    for (const { command, old, tests, verdict } of all)
      baselines.noteOld(command, { tests: verdict === 'known' ? tests : old.tests, verdict });
    for (const { run, tests } of changed.filter(({ verdict }) => verdict === 'known')) {
      const names = list(
        tests.map(({ name }) => `"${oneLine(name)}"`),
        SHOWN_TESTS,
      );
      const message = `\`${oneLine(run.command, 60)}\` has ${count(tests.length, 'known failure')} from before the run, which the plan does not ask to mend: ${names}.`;
      journal.log({ type: 'warning', message });
    }
  });

  const tooRed = all.find(({ verdict }) => verdict === 'tooRed');
  if (!tooRed) return { kind: changed.some(({ verdict }) => verdict) ? 'excused' : 'unchanged' };
  const example = firstFailure(tooRed.baseline.results?.failed[0]?.message ?? '');
  const hasPaused = notable
    .until(journal.latest().seq)
    .some((event) => event.type === 'run.stopped' && event.reason?.code === 'BASELINE_RED');
  const message = [
    "The plan does not ask to mend what fails already, so the tests would show little of a task's work.",
    `${describeRed(scope, tooRed)}${example && `, as in: ${example}`}`,
    tooRed.mayStop &&
      tooRed.tests.length > 0 &&
      'It may stop at a failure, and leave later tests or steps out. If it does not, list these in "knownFailures".',
    withheldFrom(scope, tooRed.run),
    'Mend it, or choose other tests with --test. If you resume as it is, tasks stay provisional.',
  ]
    .filter(Boolean)
    .join('\n');
  return {
    kind: 'tooRed',
    isFirstTime: !hasPaused && attempts.lastTask() === undefined,
    reason: { code: 'BASELINE_RED', message },
  };
};

export const oldFailureActors = { triageOldFailures };
