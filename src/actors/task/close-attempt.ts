import { Failure } from '../../../machines/shared/vocabulary.ts';
import type { taskEffects } from '../../../machines/task.ts';
import { firstFailure } from '../../core/text/excerpt.ts';
import { oneLine } from '../../core/text/printable.ts';
import { renderPrompt } from '../../llm/prompts.ts';
import type { TestRun } from '../../persistence/run/tables/test-runs.ts';
import { type Actor, type CommandScope, inAttempt } from '../shared/scope.ts';

const isOwn = (runBy: TestRun['runBy']): boolean => runBy === 'sub-agent' || runBy === 'shell';

function summaryOf({ kind, detail }: Failure, run: TestRun | undefined): string {
  const evidence = run && run.exitCode !== null && firstFailure(run.output);
  const because = evidence ? `: ${evidence}` : '';
  const summaries: Record<Failure['kind'], string> = {
    testsFailed: `Failed – ${detail}`,
    testsWeakened: `Failed – protected tests were changed: ${detail}`,
    setupFailed: `Failed – set-up: ${detail}`,
    notDone: `Failed – ${detail}`,
    unfinished: `Failed – its report says that it is unfinished: ${oneLine(detail)}`,
    findings: `Failed – the review found: ${oneLine(detail.replace(/^\W+/, ''))}`,
    asked: `Stopped to ask: ${oneLine(detail)}`,
    hookRefused: `Failed – the ${detail} hook refused the commit${because}`,
    conflict: `Failed – ${detail}`,
    noChange: 'Failed – nothing was changed',
    nothingToChange: 'Failed – found nothing to change',
    goingInCircles: 'Failed – it kept making the same calls, with the same results',
    callAsText: 'Failed – the model writes its tool calls as text; see that its server parses tool calls',
    outOfTurns: 'Failed – no report within the limit of turns',
    outOfContext: "Failed – the model's context kept filling up",
    incompleteReplies: `Failed – its replies kept being ${detail}`,
    modelRefused: `Failed – the model refused${detail && `: ${oneLine(detail)}`}`,
    agentFailed: `Failed – ${detail}`,
    changesRefused: `Failed – its changes were refused: ${detail}`,
    outOfScope: `Failed – ${detail}`,
    violation: `Failed – ${detail}`,
    unsafe: `Failed – ${detail}`,
    modifiedExternally: 'Abandoned – something else changed its files',
    withdrawn: 'Abandoned – the task was changed or decided on',
    reassigned: 'Abandoned – the run goes on with another agent',
  };
  return summaries[kind];
}

export const closeAttempt: Actor<typeof taskEffects.closeAttempt, Pick<CommandScope, 'store' | 'workspaces'>> = (
  { store, workspaces },
  { failure, isSpent, hasFailed, ...key },
  step,
) => {
  workspaces.release(key);
  const runs = store.testRuns.of(key);
  const run = runs.findLast(({ runBy, exitCode }) => !isOwn(runBy) && runBy !== 'withoutChange' && exitCode !== 0);
  const summary = summaryOf(failure, run);
  const analysis = renderPrompt('analysis', {
    ...Object.fromEntries(Failure.shape.kind.options.map((kind) => [kind, kind === failure.kind])),
    detail: failure.detail,
    refusal: failure.refusal,
    command: run?.command,
    timedOut: run?.exitCode === null,
    isUntested: !store.attempts.get(key).isDelegated && !runs.some(({ runBy }) => isOwn(runBy)),
    hadShell: runs.some(({ runBy }) => runBy === 'shell'),
    isRepeated: store.attempts.of(key.task).some((earlier) => earlier.summary === summary),
  });
  // Conflicts and findings are not held against the task, but the next attempt has to hear of them.
  const outcome = hasFailed ? 'failed' : 'abandoned';
  step.record(() => {
    store.attempts.note(key, {
      outcome,
      summary,
      analysis,
      failure: failure.kind,
      question: failure.kind === 'asked' ? failure.detail : '',
      commitId: null,
      endedAtMs: Date.now(),
    });
    store.gates.clear(key);
    store.tasks.count(key.task, { spent: Number(isSpent), attempts: outcome === 'failed' ? 0 : -1 });
    store.journal.log({ type: 'attempt.ended', ...inAttempt(store, key), outcome, summary, commit: null });
    if (!isSpent) store.tasks.setStatus(key.task, 'pending');
  });
};
