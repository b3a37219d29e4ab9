// The record of an attempt's start, and of its failure.

import { Failure } from '../../../machines/shared/vocabulary.ts';
import type { taskEffects } from '../../../machines/task.ts';
import { firstFailure } from '../../core/text/excerpt.ts';
import { oneLine } from '../../core/text/printable.ts';
import { renderPrompt } from '../../llm/prompts.ts';
import type { TestRun } from '../../persistence/run/tables/commands.ts';
import { type Actor, type CommandScope, inAttempt } from '../shared/scope.ts';

const openAttempt: Actor<typeof taskEffects.openAttempt> = ({ store }, { task, isDelegated }, step) => {
  const key = store.attempts.nextKey(task);
  step.record(() => {
    store.attempts.add(key, 'task');
    store.attempts.note(key, { isDelegated: isDelegated ? 1 : 0, hint: store.tasks.get(task).hint });
    store.tasks.count(task, { attempts: 1 });
    store.tasks.setStatus(task, 'in progress', { attempt: store.attempts.get(key).number });
    store.journal.log({ type: 'attempt.started', ...inAttempt(store, key) });
  });
  return { attempt: key.attempt };
};

const isOwn = (runBy: TestRun['runBy']): boolean => runBy === 'sub-agent' || runBy === 'shell';

export function causeOf({ kind, detail }: Failure, run: TestRun | undefined): string {
  const evidence = run && run.exitCode !== null && firstFailure(run.output);
  const because = evidence ? `: ${evidence}` : '';
  const causes: Record<Failure['kind'], string> = {
    testsFailed: detail,
    testsWeakened: `protected tests were changed: ${detail}`,
    setupFailed: `set-up: ${detail}`,
    notDone: detail,
    unfinished: `its report says that it is unfinished: ${oneLine(detail)}`,
    findings: `the review found: ${oneLine(detail.replace(/^\W+/, ''))}`,
    asked: detail,
    hookRefused: `the ${detail} hook refused the commit${because}`,
    conflict: detail,
    noChange: 'nothing was changed',
    nothingToChange: 'found nothing to change',
    goingInCircles: 'it kept making the same calls, with the same results',
    callAsText: 'the model writes its tool calls as text; see that its server parses tool calls',
    outOfTurns: 'no report within the limit of turns',
    outOfContext: "the model's context kept filling up",
    incompleteReplies: `its replies kept being ${detail}`,
    modelRefused: `the model refused${detail && `: ${oneLine(detail)}`}`,
    agentFailed: detail,
    changesRefused: `its changes were refused: ${detail}`,
    outOfScope: detail,
    violation: detail,
    unsafe: detail,
    modifiedExternally: 'something else changed its files',
    withdrawn: 'the task was changed or decided on',
    reassigned: 'the run goes on with another agent',
  };
  return causes[kind];
}

const closeAttempt: Actor<typeof taskEffects.closeAttempt, Pick<CommandScope, 'store' | 'workspaces'>> = (
  { store, workspaces },
  { failure, isSpent, hasFailed, ...key },
  step,
) => {
  workspaces.release(key);
  const runs = store.testRuns.of(key);
  const run = runs.findLast(({ runBy, exitCode }) => !isOwn(runBy) && runBy !== 'withoutChange' && exitCode !== 0);
  const cause = causeOf(failure, run);
  const summary =
    failure.kind === 'asked' ? `Stopped to ask: ${oneLine(cause)}` : `${hasFailed ? 'Failed' : 'Abandoned'} – ${cause}`;
  const analysis = renderPrompt('analysis', {
    ...Object.fromEntries(Failure.shape.kind.options.map((kind) => [kind, kind === failure.kind])),
    detail: failure.detail,
    refusal: failure.refusal,
    command: run?.command,
    timedOut: run?.exitCode === null,
    isUntested: !store.attempts.get(key).isDelegated && !runs.some(({ runBy }) => isOwn(runBy)),
    hadShell: runs.some(({ runBy }) => runBy === 'shell'),
    isRepeated: store.attempts
      .of(key.task)
      .some((earlier) => earlier.failure === failure.kind && earlier.cause === cause),
  });
  // Conflicts and findings are not held against the task, but the next attempt has to hear of them.
  const outcome = hasFailed ? 'failed' : 'abandoned';
  step.record(() => {
    store.attempts.note(key, {
      outcome,
      summary,
      analysis,
      failure: failure.kind,
      cause,
      commitId: null,
      endedAtMs: Date.now(),
    });
    store.gates.clear(key);
    store.tasks.count(key.task, { spent: Number(isSpent), attempts: outcome === 'failed' ? 0 : -1 });
    store.journal.log({ type: 'attempt.ended', ...inAttempt(store, key), outcome, summary, commit: null });
    if (!isSpent) store.tasks.setStatus(key.task, 'pending');
  });
};

export const attemptActors = { openAttempt, closeAttempt };
