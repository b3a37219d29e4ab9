// What a run cannot do without a person.

import type { Reason } from '../../../../machines/shared/vocabulary.ts';
import { shortenDiff } from '../../../core/patch/shorten.ts';
import { spentBudget } from '../../../core/rules/budget.ts';
import { oneLine } from '../../../core/text/printable.ts';
import { STATE_FOLDER, TODO_PLAN, VIEW } from '../../../persistence/layout.ts';
import type { RunState } from '../../../persistence/run/progress.ts';
import { waitsForTasks } from '../../../persistence/run/progress.ts';
import type { Store } from '../../../persistence/run/store.ts';
import { choicesFor, commandFor } from './choices.ts';
import type { Entry } from './entries.ts';
import { capitalised, grouped, namesOf } from './words.ts';

const MAX_ACTION_ITEMS = 100;
const DIFF_CHARS = 2000;
const RESUME = 'agentic-flow resume';

export type ActionItem = {
  heading: string;
  text: string;
  /** The numbers of the tasks that it is about. There are none if it is about the run. */
  tasks: number[];
  /** The start of the changes to protected tests, if those are to be accepted. */
  diff: string | null;
  /** A word in capitals stands for something that the person fills in. */
  commands: { command: string; does: string }[];
};

type RunStatus = { state: RunState; reason: Reason | null; asksAbout: number | null };

const HEADINGS: Record<Reason['code'], string> = {
  ATTEMPTS_EXHAUSTED: 'A task has no attempt left',
  PLAN_VIOLATION: 'A task kept going beyond the plan',
  UNSAFE_OPERATION: 'A task tried something unsafe',
  SUITE_RED: 'The tests do not pass',
  BASELINE_RED: 'The tests fail before any change',
  REVIEW_FINDINGS: 'A task did not pass its review',
  NO_TEST_COMMAND: 'The project has no test command',
  TESTS_CHANGED: 'Protected tests were changed',
  PROOF_MISSING: 'A task is unproven',
  USER_CHANGES: 'Your own changes are in the way',
  GIT_BLOCKED: 'Git is in the way',
  STATE_REBUILT: "The run's record was rebuilt",
  TASKS_WAITING: 'Tasks are waiting for you',
  AWAITING_ANSWER: 'The run waits for your word',
  SELECTION_DONE: 'The rest of the plan is waiting',
  DECIDED: 'The run is ready to go on',
  PAUSE_REQUESTED: 'The run has paused for you',
  BUDGET_REACHED: 'The budget is spent',
  QUOTA_EXCEEDED: 'A quota is used up',
  BAD_KEY: 'The key was refused',
  BAD_CERTIFICATE: "The provider's certificate is not trusted",
  REQUEST_REJECTED: 'The provider rejected a request',
  PROVIDER_UNAVAILABLE: 'The provider is unavailable',
  CONTEXT_TOO_SMALL: "The model's context is too small",
  LOGIN_NEEDED: 'The agent needs you to log in',
  AGENT_UNAVAILABLE: 'The agent does not start',
  WORKERS_UNAVAILABLE: 'The workers are away',
  SUITE_TIMED_OUT: 'The tests ran out of time',
  ENVIRONMENT_BROKEN: 'The tests cannot run on this machine',
  WORKSPACE_UNTRUSTED: 'The tests cannot be trusted in a workspace',
  COMMIT_MESSAGE_REFUSED: 'A hook refuses the commit message',
};

const FAILURES: Partial<Record<Reason['code'], string>> = {
  PLAN_VIOLATION: 'kept going beyond the plan',
  UNSAFE_OPERATION: 'tried something unsafe',
  SUITE_RED: 'could not make the tests pass',
  REVIEW_FINDINGS: 'did not pass the review',
};

/** Why the run has stopped or waits, in a few words. */
export function headingOf({ state, reason, asksAbout }: RunStatus): string | undefined {
  if (asksAbout !== null && reason?.code !== 'GIT_BLOCKED') return `Task ${asksAbout} waits for your word`;
  return state === 'interrupted' ? 'The run was interrupted' : reason ? HEADINGS[reason.code] : undefined;
}

/** The command with which a stopped run goes on. */
export function nextCommandOf(store: Store, { state, reason }: RunStatus): string | null {
  if (state === 'running' || state === 'completed') return null;
  if (reason?.code === 'NO_TEST_COMMAND') return `${RESUME} --test "COMMAND"`;
  if (reason?.code !== 'BUDGET_REACHED') return RESUME;
  const workedMs = store.clock.workedMs();
  const spent = spentBudget(store.run.get().overrides, { ...store.attempts.usage(), workedMs });
  return spent ? `${RESUME} ${spent.flag} MORE` : RESUME;
}

/** `what` follows the task's name. `{is}` in it is made to agree with the number of tasks. */
type Trouble = { entry: Entry; what: string; text: string; diff?: string; reason?: Reason | null };

function troubleOf(store: Store, entry: Entry, suspect: ReadonlySet<number>): Trouble | undefined {
  const { key, status, question, last } = entry;
  const note = entry.note ?? '';
  if (status === 'failed') {
    const { reason } = store.tasks.get(key);
    const cause = last?.cause ?? reason?.message ?? '';
    const advice =
      last?.failure === 'testsWeakened'
        ? '\nIf those files should change, say so in the task or in a hint: "Tests may change: FILE".'
        : '';
    return { entry, reason, what: (reason && FAILURES[reason.code]) ?? 'failed every attempt', text: cause + advice };
  }
  if (question) return { entry, what: '{is} waiting for an answer', text: question };
  const diff = last?.suspicion && shortenDiff(last.suspectDiff, DIFF_CHARS);
  // The note may begin with a test's name.
  if (status === 'waiting')
    return {
      entry,
      what: '{is} waiting for you',
      text: last?.outcome === 'failed' ? note : `${capitalised(note)}.`,
      diff,
    };
  if (!suspect.has(key)) return undefined;
  const text = last?.suspicion || (last ? 'No test fails without its change' : capitalised(note));
  const what = last?.suspicion ? 'changed protected tests' : '{is} waiting to be accepted';
  return { entry, what, text: `${text}.`, diff };
}

function itemOfTasks(troubles: readonly [Trouble, ...Trouble[]], isOfTodos: boolean): ActionItem {
  const [{ entry, what, text, diff }, another] = troubles;
  const tasks = troubles.map((trouble) => trouble.entry.number);
  const task = another ? 'TASK' : String(entry.number);
  const subject = another ? namesOf(tasks) : `Task ${task} (${oneLine(entry.title, 80)})`;
  const show = entry.attempts > 0 ? [{ command: `agentic-flow show ${task}`, does: 'Read the attempts' }] : [];
  const edit = { command: `agentic-flow todo edit ${another ? 'ITEM' : entry.id} TEXT`, does: 'Reword the item' };
  const decisions = choicesFor(entry, another ? 'one task' : `task ${task}`).map((choice) => ({
    command: commandFor(choice, task),
    does: choice.label,
  }));
  return {
    heading: `${subject} ${what.replace('{is}', another ? 'are' : 'is')}`,
    text,
    tasks,
    diff: diff || null,
    commands: [...show, ...decisions, ...(isOfTodos && entry.status === 'failed' ? [edit] : [])],
  };
}

/** A supervisor that gives up says why in the last event. */
function interruptionIn({ journal }: Store): string {
  const [last] = journal.eventsOfType('warning', journal.latest().seq - 1);
  return last?.message ?? 'Its process is gone. It goes on from the same step.';
}

function itemOfRun(store: Store, runStatus: RunStatus): ActionItem[] {
  const { state, reason, asksAbout } = runStatus;
  const [heading, next] = [headingOf(runStatus), nextCommandOf(store, runStatus)];
  const isOfSuite = reason?.code === 'SUITE_RED' || reason?.code === 'BASELINE_RED';
  const commands = [
    asksAbout !== null && { command: 'agentic-flow say TEXT', does: 'Answer, as in "go on" or "undo that"' },
    isOfSuite && { command: `less ${STATE_FOLDER}/${VIEW.suiteLog}`, does: 'Read the output' },
    reason?.code === 'SUITE_RED' && { command: 'agentic-flow followup TEXT', does: 'Add a task that fixes them' },
    next !== null && { command: next, does: 'Go on' },
  ].filter((one) => one !== false);
  const text = reason?.message ?? (state === 'interrupted' ? interruptionIn(store) : '');
  return heading ? [{ heading, text, tasks: [], diff: null, commands }] : [];
}

function itemOfPullRequest({ pullRequest }: Store): ActionItem[] {
  const text = pullRequest.find()?.problem;
  const commands = [{ command: 'agentic-flow pr', does: 'Go on' }];
  return text ? [{ heading: 'The pull request waits for you', text, tasks: [], diff: null, commands }] : [];
}

/** Tasks that are stuck for the same reason make one need. The run's own comes first, unless the tasks say it all. */
export function actionItemsOf(store: Store, runStatus: RunStatus, entries: readonly Entry[]): ActionItem[] {
  const suspect = new Set(store.tasks.suspect());
  const troubles = entries.flatMap((entry) => troubleOf(store, entry, suspect) ?? []);
  const { reason, asksAbout } = runStatus;
  const isTold =
    reason !== null &&
    asksAbout === null &&
    reason.code !== 'SUITE_RED' &&
    troubles.some((trouble) => waitsForTasks(reason) || trouble.reason?.message === reason.message);
  const isOfTodos = store.run.get().source === TODO_PLAN;
  const groups = grouped(troubles, ({ what, text, diff, entry }) =>
    JSON.stringify([what, text, diff, entry.hasChanges, entry.earlierChange]),
  );
  return [
    ...(isTold ? [] : itemOfRun(store, runStatus)),
    ...itemOfPullRequest(store),
    ...groups.slice(0, MAX_ACTION_ITEMS).map((group) => itemOfTasks(group, isOfTodos)),
  ];
}
