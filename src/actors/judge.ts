// What the judge is shown: all that a person wrote for the task, and of the author's work only what the exception is about.

import { createHash } from 'node:crypto';
import type { judgeEffects } from '../../machines/judge.ts';
import type { AttemptKey } from '../../machines/shared/keys.ts';
import { NO_ATTEMPT } from '../../machines/shared/keys.ts';
import type { Exception } from '../../machines/shared/vocabulary.ts';
import { type Ruling, rulingIn } from '../core/conversation/ruling.ts';
import type { OldFailures } from '../core/gate/old-failures.ts';
import { outsideOf } from '../core/gate/old-failures.ts';
import { findingsOf } from '../core/gate/verdict.ts';
import { renderDiff } from '../core/patch/render.ts';
import { isApproved } from '../core/plan/plan.ts';
import { verdictOf } from '../core/results/describe.ts';
import { plainText } from '../core/text/encoding.ts';
import { failuresOf, headOf, sharing } from '../core/text/excerpt.ts';
import { oneLine } from '../core/text/printable.ts';
import { renderPrompt } from '../llm/prompts.ts';
import { isDrafted } from '../persistence/layout.ts';
import type { Store } from '../persistence/run/store.ts';
import type { Hint } from '../persistence/run/tables/notes.ts';
import type { RunRecord } from '../persistence/run/tables/run.ts';
import { ratchetedOf } from './commands/list.ts';
import { readGate } from './gate/checks.ts';
import { type Actor, inAttempt, inWorkspace, type RunScope } from './shared/scope.ts';
import type { Suite } from './suite/baseline.ts';
import { lastRunsOf } from './suite/baseline.ts';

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
  /** The end of what a command that names no tests has printed. */
  output: string;
};

const NOTHING = { findings: [], tests: [], diffs: [], report: '', commands: [], output: '' };

/** Made from the tasks and not from the file, so that ticking one off asks no new question. */
function wholePlan({ run, tasks }: Store): string {
  const specs = tasks.all().flatMap(({ spec }) => (spec.done || spec.isDropped ? [] : spec));
  const groups = new Set(specs.flatMap((spec) => spec.groups.map(({ title, notes }) => `${title}\n\n${notes}`.trim())));
  const texts = [run.get().preamble, ...groups, ...specs.map(({ title, body }) => `${title}\n\n${body}`.trim())];
  return texts.filter(Boolean).join('\n\n');
}

/** All that a person has said of a drafted plan is its goal. */
const goalOf = ({ source, goal }: RunRecord): string | undefined =>
  !isDrafted(source) ? undefined : goal?.isPersons ? goal.text : '';

function wordsFor({ store }: RunScope, task: number): PersonsWords {
  const goal = goalOf(store.run.get());
  if (task === NO_ATTEMPT.task) return { plan: goal ?? wholePlan(store), groups: [], task: '', hints: [], notes: [] };
  const { spec } = store.tasks.get(task);
  return {
    plan: goal ?? (isApproved(spec) ? store.run.get().preamble : (plainText(store.run.planBytes()) ?? '')),
    groups: isApproved(spec) ? spec.groups.map(({ title, notes }) => `${title}\n\n${notes}`.trim()) : [],
    task: isApproved(spec) ? `${spec.title}\n\n${spec.body}`.trim() : undefined,
    hints: store.hints.of(task),
    notes: store.notes.personsOf(task),
  };
}

/** The same whenever a question is asked again. A test's message and a command's output may hold a time or a temporary path. */
function digestOf(
  scope: RunScope,
  key: AttemptKey,
  exception: Exception,
  { subject, tests, output, ...exhibit }: Exhibit,
): string {
  const asked = [exception, wordsFor(scope, key.task), exhibit, tests.map(({ name }) => name).sort()];
  return createHash('sha256').update(JSON.stringify(asked)).digest('base64url');
}

type OldQuestion = Suite & {
  old: OldFailures;
  tests: OldFailures['tests'];
  exhibit: Exhibit;
  ruling: Ruling | undefined;
  isUnruled: boolean;
};

/** For each command that has been red since before the run: its failures outside the files that tasks name, and the ruling on those. */
export function oldQuestions(scope: RunScope): OldQuestion[] {
  const { tasks, rulings } = scope.store;
  return lastRunsOf(scope, ratchetedOf(scope)).flatMap((suite) => {
    const { old, results } = suite.baseline;
    if (!old) return [];
    const tests = outsideOf(
      tasks.all().flatMap(({ spec }) => (spec.done ? [] : spec)),
      old,
    );
    const messages = new Map(results?.failed.map(({ name, message }) => [name, message]));
    const exhibit = {
      ...NOTHING,
      subject: `\`${oneLine(suite.run.command, 60)}\` failed before the run`,
      commands: [suite.run.command],
      tests: tests.map(({ name }) => ({ name, message: messages.get(name) ?? '' })),
      output: tests.length > 0 ? '' : suite.run.output,
    };
    const isAsked = tests.length > 0 || old.tests.length === 0;
    const ruling = isAsked
      ? rulings.precedent(NO_ATTEMPT, digestOf(scope, NO_ATTEMPT, 'oldFailures', exhibit))
      : undefined;
    return { ...suite, old, tests, exhibit, ruling, isUnruled: isAsked && !ruling };
  });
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
  oldFailures: (scope) =>
    oldQuestions(scope).find(({ isUnruled }) => isUnruled)?.exhibit ?? { ...NOTHING, subject: '' },
};

/** The instructions and the first message for the attempt's open question. */
export function judgesBrief(scope: RunScope, key: AttemptKey, roomChars: number): { system: string; message: string } {
  const { exception } = scope.store.rulings.pending(key);
  const { findings, tests, diffs, report, commands, output } = EXHIBITS[exception](scope, key);
  const [words, { spec }] = [wordsFor(scope, key.task), scope.store.tasks.get(key.task)];
  const share = (part: number): number => Math.floor(roomChars * part);
  const is = { changedTests: false, endsRed: false, noChange: false, oldFailures: false, [exception]: true };
  const lines = tests.map(({ name, message }) => `- ${oneLine(name)}: ${oneLine(message, MESSAGE_CHARS)}`);
  const message = renderPrompt('judge', {
    ...is,
    ...words,
    plan: headOf(words.plan, Math.max(share(is.oldFailures ? 0.7 : 0.25), 2000)),
    addedTask: words.task === undefined ? headOf(`${spec.title}\n\n${spec.body}`, share(0.1)) : '',
    findings,
    tests: sharing(lines, share(0.15)).join('\n'),
    diff: sharing(diffs, share(0.6)).join('\n'),
    report: headOf(report, share(0.5)),
    commands,
    output: failuresOf(output, share(0.15)),
  });
  return { system: renderPrompt('judge-system', is), message };
}

/** What the judge's last words come to. It has seen the person's with their secrets masked. */
export function rulingOn(scope: RunScope, { task }: AttemptKey, reply: string): Ruling {
  if (task === NO_ATTEMPT.task) return rulingIn(reply, undefined);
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
  const exhibit = EXHIBITS[exception](scope, key);
  const [subject, digest] = [scope.secrets.mask(exhibit.subject), digestOf(scope, key, exception, exhibit)];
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
