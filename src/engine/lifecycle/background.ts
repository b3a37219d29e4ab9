import { spawn } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { AgenticFlowError } from '../../core/errors.ts';
import { spentBudget } from '../../core/rules/budget.ts';
import { headOf } from '../../core/text/excerpt.ts';
import type { Layout } from '../../persistence/layout.ts';
import { isBeingResumed, machinesIn, progressOf } from '../../persistence/run/progress.ts';
import type { Store } from '../../persistence/run/store.ts';
import { hasRun, isRunLive, layoutFor, makeStateFolder, type ProjectOptions, readRun } from '../project/project.ts';
import { status } from '../queries/status.ts';

const NOTHING_STARTED = 2;
const PATIENCE_MS = 45_000;
const LEAVING_MS = 5000;
const LONG_WAIT_MS = 10_000;
const POLL_MS = 50;

/** A process holds the run for a moment after it has come to rest, which a quick caller should not be refused for. */
async function untilReleased(layout: Layout): Promise<void> {
  const isLeaving = async (): Promise<boolean> =>
    isRunLive(layout) && (await status({ cwd: layout.root }).catch(() => undefined))?.state !== 'running';
  for (const deadlineMs = Date.now() + LEAVING_MS; Date.now() < deadlineMs && (await isLeaving()); )
    await sleep(POLL_MS);
}

/** Whether a run has its baseline, and has begun work that no spent budget is about to stop, or waits out an outage. */
function isUnderWay({ journal, run, attempts, notable, clock }: Store): boolean {
  const [{ running, rest, wait }, { seq }] = [progressOf(journal), journal.latest()];
  const opening = notable.until(seq).findLast(({ type }) => type === 'run.resumed')?.seq ?? 0;
  const used = { ...attempts.usage(), costUsd: attempts.knownUsd(), workedMs: clock.workedMs() };
  const isAtWork = running.length > 0 && !rest && !isBeingResumed(journal);
  const hasWorked = journal.eventsOfType('attempt.started', opening).length > 0;
  const isWaitingLong = wait !== null && wait.untilMs > Date.now() + LONG_WAIT_MS;
  return (isAtWork || hasWorked || isWaitingLong) && !spentBudget(run.get().overrides, used);
}

const isRunningSuite = ({ journal }: Store): boolean =>
  !isBeingResumed(journal) && machinesIn(journal).some(({ machine }) => machine === 'suite');

/** Waits for a run in the background to get under way, and says whether it has. If not, it has stopped. */
export async function untilUnderWay(
  options: ProjectOptions = {},
  hasBegun: (store: Store) => boolean = isUnderWay,
): Promise<boolean> {
  const layout = layoutFor(options);
  for (; ; await sleep(2 * POLL_MS)) {
    const isLive = isRunLive(layout);
    if (hasRun(layout) && readRun(layout, hasBegun)) return true;
    if (!isLive) return false;
  }
}

/**
 * Starts `run`, `resume` or `pr` under a supervisor, in a session of its own that outlives this process. `program` is the
 * command's file. It waits only until the run has begun, so that a refusal can be reported, and gives the supervisor's
 * process id, unless that has ended already.
 */
export async function startInBackground(
  program: string,
  [verb, ...flags]: readonly ['run' | 'resume' | 'pr', ...string[]],
  options: ProjectOptions = {},
): Promise<number | undefined> {
  const layout = layoutFor(options);
  const log = join(layout.folder, 'background.log');
  makeStateFolder(layout);
  await untilReleased(layout);
  const errors = openSync(log, 'a');
  const loggedBytes = readFileSync(log).length;
  const child = spawn(process.execPath, [program, 'supervise', verb, '--json', ...flags], {
    cwd: layout.root,
    detached: true,
    stdio: ['ignore', 'pipe', errors],
  });
  closeSync(errors);

  const exitCode = await new Promise<number | null>((resolve, reject) => {
    child.on('error', reject).on('exit', resolve);
    child.stdout?.on(
      'data',
      (lines) => /"type":"(run\.started|run\.resumed|pullRequest)"/.test(String(lines)) && resolve(null),
    );
    setTimeout(resolve, PATIENCE_MS, null).unref();
  });
  child.stdout?.destroy();
  child.unref();
  if (exitCode !== NOTHING_STARTED) return exitCode === null ? child.pid : undefined;
  const cause = readFileSync(log).subarray(loggedBytes).toString().replace('agentic-flow: ', '').trim();
  throw new AgenticFlowError('NOT_STARTED', headOf(cause, 4000));
}

/** Resumes in the background, and says whether anything has begun. It does not wait for a run of the suite to end. */
export async function resumeInBackground(
  program: string,
  flags: readonly string[],
  options: ProjectOptions,
): Promise<boolean> {
  const since = readRun(layoutFor(options), ({ journal }) => journal.latest().seq);
  await startInBackground(program, ['resume', ...flags], options);
  const hasRunSuite = (store: Store): boolean =>
    isRunningSuite(store) || store.journal.eventsOfType('suite.ran', since).length > 0;
  return untilUnderWay(options, (store) => isUnderWay(store) || hasRunSuite(store));
}
