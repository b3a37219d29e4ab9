// What the judge is shown: all that a person wrote for the task, and of the author's work only what the exception is about.

import { createHash } from 'node:crypto';
import type { judgeEffects } from '../../machines/judge.ts';
import type { AttemptKey, Exception } from '../../machines/shared/vocabulary.ts';
import { type Ruling, rulingIn } from '../core/conversation/ruling.ts';
import { findingsOf } from '../core/gate/verdict.ts';
import { renderDiff } from '../core/patch/render.ts';
import { isApproved } from '../core/plan/plan.ts';
import { verdictOf } from '../core/results/describe.ts';
import { plainText } from '../core/text/encoding.ts';
import { headOf } from '../core/text/excerpt.ts';
import { oneLine } from '../core/text/printable.ts';
import { renderPrompt } from '../llm/prompts.ts';
import type { Store } from '../persistence/run/store.ts';
import type { Hint } from '../persistence/run/tables/notes.ts';
import { readGate } from './gate/checks.ts';
import { type Actor, inAttempt, inWorkspace, type RunScope } from './shared/scope.ts';

const SHOWN_COMMANDS = 30;
const MESSAGE_CHARS = 300;

/** `task` is unset if a model or the engine has written it. The whole plan, which is behind it, then takes its place. */
type PersonsWords = { plan: string; groups: string[]; task: string | undefined; hints: Hint[]; notes: string[] };

/** What the gate has found. `subject` says it in one line. */
type Exhibit = {
  subject: string;
  findings: string[];
  tests: { name: string; message: string }[];
  diffs: string[];
  report: string;
  commands: string[];
};

const NOTHING = { findings: [], tests: [], diffs: [], report: '', commands: [] };

function wordsFor({ store }: RunScope, task: number): PersonsWords {
  const { spec } = store.tasks.get(task);
  return {
    plan: isApproved(spec) ? store.run.get().preamble : (plainText(store.run.planBytes()) ?? ''),
    groups: spec.groups.map(({ title, notes }) => `${title}\n\n${notes}`.trim()),
    task: isApproved(spec) ? `${spec.title}\n\n${spec.body}`.trim() : undefined,
    hints: store.hints.of(task),
    notes: store.notes.personsOf(task),
  };
}

const EXHIBITS: Record<Exception, (scope: RunScope, key: AttemptKey) => Exhibit> = {
  changedTests(scope, key) {
    const gate = readGate(scope, key);
    const { weakenings, unrun } = findingsOf(gate);
    const all = [...weakenings, ...(unrun ? [unrun] : [])];
    const tests = all.flatMap(({ failures }) => failures).toReversed();
    return {
      ...NOTHING,
      subject: all[0]?.summary ?? '',
      findings: [...new Set(all.map(({ summary }) => summary))],
      tests: [...new Map(tests.map((test) => [test.name, test])).values()].toReversed(),
      diffs: gate.edits.suspectChanges.map((change) => renderDiff([change])),
    };
  },
  endsRed: () => ({ ...NOTHING, subject: 'its new tests fail' }),
  noChange({ store }, key) {
    const lastRuns = new Map(store.testRuns.of(key).map((run) => [run.command, run]));
    const commands = [...lastRuns.values()].map(
      (run) => `\`${oneLine(run.command)}\` ${verdictOf(run)}, run by the ${run.runBy === 'gate' ? 'engine' : 'agent'}`,
    );
    const { report } = store.attempts.get(key);
    return { ...NOTHING, subject: 'it changed nothing', report, commands: commands.slice(-SHOWN_COMMANDS) };
  },
};

/** The subject of a question, and a digest that is the same whenever it is asked again. */
function questionOn(scope: RunScope, key: AttemptKey, exception: Exception): { subject: string; digest: string } {
  const { subject, tests, ...exhibit } = EXHIBITS[exception](scope, key);
  // A test's message may hold a time or a temporary path.
  const asked = [exception, wordsFor(scope, key.task), exhibit, tests.map(({ name }) => name)];
  return {
    subject: scope.secrets.mask(subject),
    digest: createHash('sha256').update(JSON.stringify(asked)).digest('base64url'),
  };
}

/** Cuts the longest texts first, so that no large file can push a small one out of sight. */
function sharing(texts: readonly string[], roomChars: number): string[] {
  const lengths = texts.map(({ length }) => length).sort((a, b) => a - b);
  let room = roomChars;
  for (const [index, length] of lengths.entries()) {
    const share = Math.floor(room / (lengths.length - index));
    if (length > share) return texts.map((text) => headOf(text, share));
    room -= length;
  }
  return [...texts];
}

/** The instructions and the first message for the attempt's open question. */
export function judgesBrief(scope: RunScope, key: AttemptKey, roomChars: number): { system: string; message: string } {
  const { exception } = scope.store.rulings.pending(key);
  const { findings, tests, diffs, report, commands } = EXHIBITS[exception](scope, key);
  const [words, { spec }] = [wordsFor(scope, key.task), scope.store.tasks.get(key.task)];
  const share = (part: number): number => Math.floor(roomChars * part);
  const is = { changedTests: false, endsRed: false, noChange: false, [exception]: true };
  const lines = tests.map(({ name, message }) => `- ${oneLine(name)}: ${oneLine(message, MESSAGE_CHARS)}`);
  const message = renderPrompt('judge', {
    ...is,
    ...words,
    plan: headOf(words.plan, Math.max(share(0.25), 2000)),
    addedTask: words.task === undefined ? headOf(`${spec.title}\n\n${spec.body}`, share(0.1)) : '',
    findings,
    tests: sharing(lines, share(0.15)).join('\n'),
    diff: sharing(diffs, share(0.6)).join('\n'),
    report: headOf(report, share(0.5)),
    commands,
  });
  return { system: renderPrompt('judge-system', is), message };
}

/** What the judge's last words come to. It has seen the person's with their secrets masked. */
export function rulingOn(scope: RunScope, { task }: AttemptKey, reply: string): Ruling {
  const { plan, groups, hints, notes, ...words } = wordsFor(scope, task);
  const texts = [plan, ...groups, words.task ?? '', ...hints.map(({ text }) => text), ...notes];
  return rulingIn(
    reply,
    texts.map((text) => scope.secrets.mask(text)),
  );
}

/** What has been granted is held against the attempt no longer. */
function close(store: Store, key: AttemptKey, ruling: Ruling): void {
  const { exception, subject } = store.rulings.pending(key);
  store.rulings.close(key, ruling);
  if (ruling.kind === 'granted' && exception !== 'noChange')
    store.attempts.note(key, { suspicion: '', failedTests: '' });
  store.journal.log({ type: 'ruling', ...inAttempt(store, key), exception, subject, ...ruling });
}

const openRuling: Actor<typeof judgeEffects.openRuling, RunScope> = (scope, { exception, ...key }, step) => {
  const { store } = scope;
  const { subject, digest } = questionOn(scope, key, exception);
  const precedent = store.rulings.precedent(key, digest);
  step.record(() => {
    store.rulings.open(key, { exception, subject }, digest);
    if (precedent) close(store, key, precedent);
  });
  return precedent ?? { kind: 'new', conversation: store.messages.nextNumber(key, 'judge') };
};

const recordRuling: Actor<typeof judgeEffects.recordRuling, RunScope> = (scope, key, step) => {
  const ruling = rulingOn(scope, key, scope.store.rulings.pending(key).reply);
  step.record(() => close(scope.store, key, ruling));
  return ruling;
};

export const judgeActors = { openRuling: inWorkspace(openRuling), recordRuling };
