import type { AttemptKey } from '../../../machines/shared/keys.ts';
import { namesOf } from '../../core/gate/check-result.ts';
import { isLockFile } from '../../core/gate/setups.ts';
import { changeSetOf } from '../../core/patch/change-set.ts';
import { renderDiff } from '../../core/patch/render.ts';
import { gitWritesIn } from '../../core/rules/commands.ts';
import { projectCommands } from '../../core/rules/project-commands.ts';
import { failuresOf, headOf } from '../../core/text/excerpt.ts';
import { describeEvidence, list } from '../../core/text/wording.ts';
import { renderPrompt } from '../../llm/prompts.ts';
import type { Store } from '../../persistence/run/store.ts';
import type { Attempt } from '../../persistence/run/tables/attempts.ts';
import { questionOf } from '../../persistence/run/tables/attempts.ts';
import { MAX_NOTES_CHARS, readNotes } from '../../persistence/views/notes-file.ts';
import { documentsBeside } from '../../workspace/files/documents.ts';
import { readText } from '../../workspace/files/files.ts';
import { outline } from '../../workspace/files/listing.ts';
import { gateOf, namedFor, ratchetedOf } from '../commands/list.ts';
import { isBaselineGreen } from '../shared/baseline.ts';
import {
  type CommandScope,
  inAttempt,
  type Retrieval,
  type RunScope,
  type StoreScope,
  type WorkspaceScope,
} from '../shared/scope.ts';
import { chooseFiles, describeChoice } from './choose-files.ts';
import { renderRules, rulesForTask } from './project-rules.ts';
import { hasShell } from './tools/run.ts';

const SHOWN_ATTEMPTS = 3;
const SHOWN_QUESTIONS = 5;

const diffOf = (store: Store, key: AttemptKey, maxChars: number): string =>
  renderDiff(
    changeSetOf(store.edits.ownOf(key)).filter(({ path }) => !isLockFile(path)),
    maxChars,
  );

/** An abandoned attempt is shown too, since its change may be worth taking over. */
function earlierAttempts(store: Store, task: number, roomChars: number): Record<string, string | number>[] {
  const failed = store.attempts
    .of(task)
    .filter(({ outcome, purpose }) => purpose === 'task' && (outcome === 'failed' || outcome === 'abandoned'))
    .slice(-SHOWN_ATTEMPTS);
  const share = (part: number): number => Math.max(300, Math.floor((roomChars * part) / failed.length));
  return failed.map((attempt) => {
    const run = store.testRuns
      .of(attempt)
      .findLast(({ exitCode, runBy }) => exitCode !== 0 && !['shell', 'withoutChange'].includes(runBy));
    return {
      number: attempt.number,
      failures: headOf(attempt.failedTests, Math.min(share(0.2), 8000)),
      analysis: attempt.analysis,
      command: run?.command ?? '',
      output: failuresOf(run?.output ?? '', Math.min(share(0.3), 12_000)),
      diff: diffOf(store, attempt, share(0.4)),
      report: headOf(attempt.report, share(0.1)),
    };
  });
}

/** What the task is judged by, and how the suite stands. */
function gateParts(scope: RunScope, task: number): Record<string, unknown> {
  const { kind, expectsFailure } = scope.store.tasks.get(task).spec;
  const gate = gateOf(scope, task);
  const baselines = ratchetedOf(scope).flatMap((command) => {
    const baseline = scope.store.baselines.get(command);
    return baseline ? [{ command, baseline }] : [];
  });
  const red = kind === 'repair' ? [] : baselines.filter(({ baseline }) => !isBaselineGreen(scope, baseline));
  const isExcused = (command: string): boolean => red.some((one) => one.command === command);
  const others = namedFor(scope, task).filter(
    (one) => gitWritesIn(one).length === 0 && !gate.some(({ command }) => command === one),
  );
  return {
    commands: gate.map(({ command, isOwn }) => ({ command, isRed: !isOwn && isExcused(command) })),
    hasCommands: gate.length > 0,
    otherCommands: list(
      others.map((command) => `\`${command}\``),
      20,
    ),
    failingAlready: list(
      baselines.flatMap(({ baseline }) => (kind === 'repair' ? [] : namesOf(baseline.results?.failed ?? []))),
      20,
    ),
    expectsFailure,
  };
}

/** What the task has asked so far. The answer to each is the hint that the next attempt began with, if that was new. */
function questionsOf(attempts: readonly Attempt[]): { question: string; answer: string }[] {
  return attempts
    .flatMap((attempt, index) => {
      const [question, { hint }] = [questionOf(attempt), attempt];
      const next = attempts[index + 1]?.hint ?? hint;
      return question ? { question, answer: next === hint ? '' : (next ?? '') } : [];
    })
    .slice(-SHOWN_QUESTIONS);
}

/** What the plan and the person have said, which an attempt's author and its reviewer are both told. */
function instructionsOf(scope: CommandScope, { task }: AttemptKey, roomChars: number): string {
  const { store, run, layout } = scope;
  const { spec, hint } = store.tasks.get(task);
  const quarter = Math.max(Math.floor(roomChars / 4), 2000);
  const questions = questionsOf(store.attempts.of(task));
  return renderPrompt('instructions', {
    preamble: headOf(run.preamble, quarter),
    conventions: renderRules(rulesForTask(scope, task), quarter),
    handover: headOf(readNotes(layout), Math.min(quarter, MAX_NOTES_CHARS)),
    groups: spec.groups,
    title: spec.title,
    body: spec.body,
    questions,
    hint: questions.some(({ answer }) => answer === hint) ? '' : hint,
    notes: store.notes.of(task),
  });
}

/** The first message to a reviewer. It is not shown the author's report, so that only the work can persuade it. */
export function reviewersBrief(scope: CommandScope, key: AttemptKey, roomChars: number): string {
  const { store, settings } = scope;
  const earlier = store.attempts.of(key.task).findLast(({ verdict }) => verdict === 'findings');
  return renderPrompt('review', {
    instructions: instructionsOf(scope, key, roomChars / 2),
    evidence: describeEvidence(store.attempts.get(key), 10),
    paths: list(store.edits.pathsOf(key), 100),
    diff: diffOf(store, key, roomChars * 0.6),
    earlier: headOf(earlier?.review ?? '', roomChars * 0.1),
    maxTurns: settings.maxTurns,
  });
}

/** What is said when a hook has refused the commit message. With room, the task and its diff are shown as well. */
export function committersBrief({ store }: StoreScope, key: AttemptKey, roomChars: number): string {
  const run = store.testRuns.of(key).findLast(({ runBy }) => runBy === 'hook');
  return renderPrompt('reword', {
    hook: run?.command ?? '',
    output: headOf(run?.output ?? '', 4000),
    title: store.tasks.get(key.task).title,
    diff: roomChars > 0 ? diffOf(store, key, roomChars / 2) : '',
  });
}

/** The notes that a person has left become this task's. That is stored at once, so that no other job takes them too. */
function claimNotes({ store }: StoreScope, key: AttemptKey): void {
  if (store.notes.of(null).length === 0) return;
  store.journal.commit(() => {
    store.journal.log({ type: 'notes.shown', ...inAttempt(store, key), notes: store.notes.of(null) });
    store.notes.giveTo(key.task);
  });
}

/** What any author is told: the task, what it is held to, and the evidence of earlier attempts. */
function taskParts(
  scope: CommandScope,
  key: AttemptKey,
  roomChars: number,
): Record<string, unknown> & { progress: string } {
  const { root, store, run, settings } = scope;
  claimNotes(scope, key);
  const { spec } = store.tasks.get(key.task);
  const progress = diffOf(store, key, Math.floor(roomChars / 4));
  const before = store.attempts.of(key.task).at(-2);
  const findings = progress && before?.failure === 'findings' ? headOf(before.review, roomChars * 0.2) : '';
  const earlier = findings ? [] : earlierAttempts(store, key.task, roomChars * 0.4);
  return {
    instructions: instructionsOf(scope, key, roomChars),
    documents: documentsBeside(root, run.source).join(', '),
    scope: spec.isScoped || settings.strictFiles ? spec.files.join(', ') : '',
    ...gateParts(scope, key.task),
    earlier,
    hasEarlier: earlier.length > 0,
    findings,
    progress,
  };
}

/** The first message to a sub-agent that makes an attempt, and an account of the files that it shows. */
export async function authorsBrief(
  scope: WorkspaceScope & Retrieval,
  key: AttemptKey & { conversation: number },
  roomChars: number,
  signal: AbortSignal,
): Promise<{ message: string; context: string }> {
  const { root, store, access, settings, retriever } = scope;
  const parts = taskParts(scope, key, roomChars);
  const chosen = await chooseFiles(
    scope,
    store.tasks.get(key.task).spec,
    roomChars - JSON.stringify(parts).length,
    signal,
  );
  const { files, outlines, missing, leftOut } = chosen;
  const gate = gateOf(scope, key.task).map(({ command }) => command);
  const checks = projectCommands(gate, (path) => readText(root, path));
  const message = renderPrompt('task', {
    ...parts,
    subjects: (await retriever.recentSubjects()).map((subject) => `- ${subject}`).join('\n'),
    sight: {
      maxTurns: settings.maxTurns,
      projectCommands: hasShell(scope)
        ? ''
        : list(
            checks.map((command) => `\`${command}\``),
            20,
          ),
      listing: outline(root, access).join(', ') || 'nothing',
      files,
      outlines,
      missing: list(missing, 40),
      leftOut: list(leftOut, 40),
    },
    isContinued: parts.progress !== '' && key.conversation > 1,
  });
  return { message, context: describeChoice(chosen) };
}

/** An outside agent finds its own way round the project, and is shown no files. */
export function agentsBrief(scope: CommandScope, key: AttemptKey, roomChars: number): string {
  const parts = taskParts(scope, key, roomChars);
  const isContinued = parts.progress !== '' && scope.store.attempts.get(key).session !== null;
  return renderPrompt('task', { ...parts, subjects: '', sight: null, isContinued });
}
