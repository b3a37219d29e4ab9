import type { Evidence, Reason } from '../../../machines/shared/vocabulary.ts';
import type { TaskStatus } from '../../persistence/run/progress.ts';
import { isBeingResumed, progressOf, type RunState } from '../../persistence/run/progress.ts';
import type { Store } from '../../persistence/run/store.ts';
import type { Usage } from '../../persistence/run/tables/attempts.ts';
import type { Dispatch } from '../../persistence/run/tables/commands.ts';
import { isRunLive, layoutFor, type ProjectOptions, readRun } from '../project/project.ts';
import { type ActionItem, actionItemsOf } from './summary/action-items.ts';
import { type Caution, cautionsOf } from './summary/cautions.ts';
import { type Entry, entriesOf } from './summary/entries.ts';

export type Status = {
  state: RunState;
  reason: Reason | null;
  /** What waits for a person, each with its commands. */
  needs: ActionItem[];
  /** What a person should read closely. */
  cautions: Caution[];
  tasks: {
    number: number;
    id: string;
    title: string;
    status: TaskStatus;
    attempts: number;
    note: string | null;
    evidence: Evidence | null;
  }[];
  usage: Usage;
  /** How many of the input tokens were read from the provider's cache. */
  cacheReadTokens: number;
  /** The replies, or an agent's sessions, whose usage is unknown, and so is not in `usage`. */
  unreportedReplies: number;
  /** Set while a provider's limit or outage is waited out, or a command waits for workers. The latter pauses the run at `untilMs`. */
  waiting: { on: 'provider' | 'workers'; untilMs: number; message: string } | null;
  /** The latest commands, and those that have gone to workers. `task` is null for the suite, and `worker` for this machine. */
  commands: {
    task: number | null;
    command: string;
    state: 'waiting' | 'running' | 'passed' | 'failed';
    worker: string | null;
  }[];
  /** Under `--step`, the number of the task on which the run waits for a person's word. */
  asksAbout: number | null;
  runId: string;
  plan: string;
  /** The branch that the run commits to. Null if it makes no commits, or HEAD is detached. */
  branch: string | null;
  /** Unset outside git and under `--no-commit`, where changes only lie in the project. */
  isCommitting: boolean;
  /** The folder in which the run works, while that is not the project. */
  worktree: string | null;
  /** How commands are confined on this machine. */
  sandbox: 'full' | 'partial' | 'off';
  /** The user's uncommitted files, if the suite passes on the last commit only with them. */
  passesOnlyWith: string[];
  /** As it was when `pr` last looked. */
  pullRequest: { number: number; url: string; state: 'open' | 'closed' | 'merged' } | null;
};

const SHOWN_COMMANDS = 20;

function commandsOf(store: Store, dispatches: readonly Dispatch[]): Status['commands'] {
  const all = [
    ...store.testRuns
      .latest(SHOWN_COMMANDS)
      .map((run) => ({ ...run, state: run.exitCode === 0 ? 'passed' : 'failed' }) as const),
    ...dispatches.map((one) => ({ ...one, state: one.worker === null ? 'waiting' : 'running' }) as const),
  ];
  return all.map(({ task, command, state, worker }) => ({
    task: store.taskNumberOf(task),
    command,
    state,
    worker,
  }));
}

export function statusOf(store: Store, isLive: boolean, entries: readonly Entry[] = entriesOf(store)): Status {
  const { rest: stored, reason, wait, steered } = progressOf(store.journal);
  // A run that has just been resumed is running, although its machine has yet to hear of it.
  const rest = isLive && isBeingResumed(store.journal) ? undefined : stored;
  const { id, source, branch, isCommitting, worktree, sandbox, passesOnlyWith } = store.run.get();
  const opened = store.pullRequest.find()?.opened;
  const dispatches = isLive ? store.dispatches.all() : [];
  const stuck = dispatches.find((one) => one.worker === null);
  const runStatus = {
    state: rest ?? (isLive ? 'running' : 'interrupted'),
    reason: rest ? reason : null,
    asksAbout: steered === null ? null : store.tasks.get(steered).number,
  } as const;
  return {
    ...runStatus,
    needs: actionItemsOf(store, runStatus, entries),
    cautions: cautionsOf(store, entries, runStatus),
    tasks: entries.map(({ number, id, title, status, attempts, note, evidence }) => ({
      number,
      id,
      title,
      status,
      attempts,
      note,
      evidence,
    })),
    usage: store.attempts.usage(),
    ...store.attempts.metering(),
    waiting: stuck
      ? { on: 'workers', untilMs: stuck.untilMs, message: stuck.trouble }
      : wait && { on: 'provider', ...wait },
    commands: commandsOf(store, dispatches),
    runId: id,
    plan: source,
    branch: isCommitting ? branch : null,
    isCommitting,
    worktree,
    sandbox,
    passesOnlyWith,
    pullRequest: opened ? { number: opened.number, url: opened.url, state: opened.state } : null,
  };
}

/** How the project's run stands, also while another process is running it. */
export async function status(options: ProjectOptions = {}): Promise<Status> {
  const layout = layoutFor(options);
  // Asked first: a run that ends in between is then seen to have ended, and never taken for interrupted.
  const isLive = isRunLive(layout);
  return readRun(layout, (store) => statusOf(store, isLive));
}
