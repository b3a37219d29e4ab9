// The record of a task's end: completed, left to a person, or failed.

import { join } from 'node:path';
import type { AttemptKey } from '../../../machines/shared/keys.ts';
import type { Failure, PendingConfirmation } from '../../../machines/shared/vocabulary.ts';
import type { taskEffects } from '../../../machines/task.ts';
import { discoveriesIn, handoverIn, MAX_QUESTION_CHARS } from '../../core/conversation/report.ts';
import { isLockFile } from '../../core/gate/setups.ts';
import { changeSetOf } from '../../core/patch/change-set.ts';
import { sizeOf } from '../../core/patch/render.ts';
import { isGlob } from '../../core/rules/paths.ts';
import { oneLine } from '../../core/text/printable.ts';
import { count, list } from '../../core/text/wording.ts';
import { UNTIL_ACCEPTED } from '../../persistence/run/progress.ts';
import { readNotes } from '../../persistence/views/notes-file.ts';
import { statAt } from '../../workspace/files/places.ts';
import { isQuick } from '../commands/list.ts';
import { mayEndRed, readGate } from '../gate/checks.ts';
import { confirmTasks, nextBaseline } from '../shared/baseline.ts';
import { type Actor, type CommandScope, inAttempt } from '../shared/scope.ts';
import { endsInACommit } from '../suite/confirm.ts';

const HOOK_SAID = 'The commit-msg hook has refused a commit message, saying:';

/** What a hook wants of a message is passed on once, so that later tasks get theirs right the first time. */
function lessonOfHook({ store, layout }: CommandScope, key: AttemptKey): string[] {
  const isReworded = store.attempts.get(key).rewording !== '' && !readNotes(layout).includes(HOOK_SAID);
  const runs = isReworded ? store.testRuns.of(key) : [];
  const refusal = runs.find(
    ({ runBy, command, exitCode }) => runBy === 'hook' && command !== 'pre-commit' && exitCode !== 0,
  );
  return refusal ? [oneLine(`${HOOK_SAID} ${refusal.output.replace(/<!--|-->/g, '')}`, 400)] : [];
}

/** The files that a task names and has left alone. Unless they are its scope, one that it has changed speaks for all that exist. */
function leftAlone(
  { root, store }: CommandScope,
  task: number,
  changed: readonly string[],
): { missing: string[]; untouched: string[] } {
  const { files, isScoped } = store.tasks.get(task).spec;
  const single = files.filter((path) => /\.\w+$/.test(path) && !isGlob(path) && !isLockFile(path));
  const left = single.filter((path) => !changed.some((one) => `/${one}`.endsWith(`/${path}`)));
  const missing = left.filter((path) => (isScoped || path.includes('/')) && !statAt(join(root, path)));
  const isTelling = changed.length > 0 && (isScoped || left.length === single.length);
  return { missing, untouched: isTelling ? left.filter((path) => !missing.includes(path)) : [] };
}

const completeTask: Actor<typeof taskEffects.completeTask, CommandScope> = (
  scope,
  { pendingConfirmation, ...key },
  step,
) => {
  const { store } = scope;
  scope.workspaces.release(key, true);
  const { commitId: commit, testedHead, testedWork, suspicion, flaky, verdict, report } = store.attempts.get(key);
  const checks = store.gates.checks(key);
  const origin = {
    head: commit ?? testedHead,
    work: testedWork,
    redTask: mayEndRed(store, key) ? { task: key.task, edits: readGate(scope, key).edits } : undefined,
  };
  const ratcheted = checks.filter(({ role }) => role === 'suite' || role === 'check');
  const kept = ratcheted.flatMap(({ command, result }) =>
    result ? [nextBaseline(scope, command, result, origin)] : [],
  );
  const awaitsSuite = isQuick(scope, checks);
  const waits: Record<PendingConfirmation, string> = {
    none: '',
    suite: awaitsSuite
      ? 'until the whole suite has run'
      : ratcheted.some(({ role }) => role === 'suite')
        ? 'until the suite is green'
        : 'until the project has a test command',
    person: `${UNTIL_ACCEPTED}: ${suspicion || 'no test fails without its change'}`,
  };
  const neededNoChange = store.rulings.grants(key, 'noChange');
  const { evidence, suspectDiff, startedAtMs } = store.attempts.get(key);
  const changes = changeSetOf(store.edits.ownOf(key));
  const [changed, size] = [changes.map(({ path }) => path), sizeOf(changes)];
  const { missing, untouched } = leftAlone(scope, key.task, changed);
  const remarks = [
    missing.length > 0 && `it did not create ${list(missing, 5)}`,
    untouched.length > 0 && `it did not touch ${list(untouched, 5)}`,
  ].filter(Boolean);
  const note = [
    waits[pendingConfirmation],
    neededNoChange && 'needed no change',
    !suspicion && suspectDiff && 'it changed existing tests',
    ...remarks,
    flaky && `flaky: ${flaky}`,
    verdict !== 'no findings' && verdict && `its review has ${verdict}`,
  ]
    .filter(Boolean)
    .join('; ');
  const summary = `Success${pendingConfirmation === 'none' ? note && '; ' : ', provisional '}${note}`;
  // A fix keeps the work of the attempt before it, and so its notes, unless it has its own.
  const before = store.attempts.of(key.task).at(-2);
  const left =
    [report, before?.failure === 'findings' ? before.report : '']
      .map(neededNoChange ? discoveriesIn : handoverIn)
      .find((some) => some.length > 0) ?? [];
  const notes = [...left, ...lessonOfHook(scope, key)];

  step.record(() => {
    for (const { write } of kept) write();
    store.gates.clear(key);
    if (!awaitsSuite) store.attempts.noteSuiteRun();
    store.attempts.note(key, {
      awaitsSuite: awaitsSuite ? 1 : 0,
      outcome: 'passed',
      summary,
      remarks: remarks.join('\n'),
      size,
      endedAtMs: Date.now(),
    });
    store.journal.log({ type: 'attempt.ended', ...inAttempt(store, key), outcome: 'passed', summary, commit });
    store.tasks.setStatus(key.task, pendingConfirmation === 'none' ? 'completed' : 'provisional', {
      note: note || undefined,
      needsPerson: pendingConfirmation === 'person',
      evidence: changed.length > 0 ? evidence : 'not needed',
    });
    for (const line of notes) store.handovers.add(key, line);
    if (notes.length > 0) store.journal.log({ type: 'notes.left', ...inAttempt(store, key), notes });
    if (pendingConfirmation === 'none') confirmTasks(store);
    if (store.run.get().passesOnlyWith.length > 0) store.run.set({ ...store.run.get(), passesOnlyWith: [] });
  });
  const isFresh = checks.find(({ role }) => role === 'suite')?.isFresh === true;
  // Without commits, nothing else shows that a person's decision has changed the files under its gate.
  const isOvertaken = commit === null && store.attempts.passedSince(startedAtMs + 1).length > 0;
  return {
    isConfirmed:
      pendingConfirmation === 'none' && isFresh && !isOvertaken && (testedWork === '' || !endsInACommit(scope)),
  };
};

const completeCommitTask: Actor<typeof taskEffects.completeCommitTask> = ({ store }, { task }, step) => {
  step.record(() =>
    store.tasks.setStatus(task, 'completed', { note: 'needs no step of its own, as the engine makes the commits' }),
  );
};

function noteOn({ kind, detail, refusal }: Failure, idle: string): string {
  if (kind === 'asked') return `the sub-agent asks: ${oneLine(detail, MAX_QUESTION_CHARS)}`;
  if (refusal === undefined) return idle;
  return `${detail || 'the sub-agent changed nothing'}, and the judge did not allow that: "${refusal}"`;
}

const deferTask: Actor<typeof taskEffects.deferTask> = ({ store }, { task, failure }, step) => {
  const said = oneLine(
    store.attempts
      .of(task)
      .at(-1)
      ?.report.replace(/^#+ .*$/gm, '') ?? '',
    200,
  );
  const idle = `the sub-agent found nothing to change. It said: "${said}"`;
  const note = failure ? noteOn(failure, idle) : 'it is to be done by hand';
  step.record(() => store.tasks.setStatus(task, 'waiting', { note }));
};

const failTask: Actor<typeof taskEffects.failTask> = ({ store }, { task, code }, step) => {
  const { number, title, attempts } = store.tasks.get(task);
  const cause = store.attempts.of(task).at(-1)?.cause;
  const verdict =
    code === 'ATTEMPTS_EXHAUSTED' || code === 'SUITE_RED'
      ? `failed ${count(attempts, 'attempt')}. The last`
      : 'was stopped';
  const message = `Task ${number} (${oneLine(title, 80)}) ${verdict}: ${cause}`;
  step.record(() => store.tasks.setStatus(task, 'failed', { reason: { code, message } }));
};

export const endingActors = { completeTask, completeCommitTask, deferTask, failTask };
