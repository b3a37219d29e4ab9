// Keeps a run in the background going. It loads nothing of the engine, so that what kills that does not kill this.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { AgenticFlowError } from '../../core/errors.ts';
import type { Layout } from '../../persistence/layout.ts';
import { isLocked, takeLock } from '../../persistence/lock.ts';
import { progressOf } from '../../persistence/run/progress.ts';
import { hasRun, makeStateFolder, readRun, writeToRun } from '../project/project.ts';
import { isStopAsked, stoppable } from '../project/stop.ts';

/** The wait before each restart, and so their number. */
const DELAYS_MS = [500, 1000, 2000, 4000, 8000];
/** A halted run exits with this too. */
const STEP_FAILED = 1;

type Supervision = {
  /** The command's file, and what it is given at first. */
  program: string;
  args: readonly string[];
  /** Interrupts the engine, for good. */
  signal: AbortSignal;
  delaysMs?: readonly number[];
};

type Place = { runId: string; seq: number; hasMoreToDo: boolean; opensPullRequest: boolean };

/** Gives nothing if there is no run, or none that can be read. */
function placeOf(layout: Layout): Place | undefined {
  try {
    if (!hasRun(layout)) return undefined;
    return readRun(layout, ({ run, journal, pullRequest }) => {
      const [{ rest, reason }, { seq, type }] = [progressOf(journal), journal.latest()];
      const isEnding = rest === 'completed' && type !== 'run.stopped';
      const isCutOff = pullRequest.isUnderWay() && !isLocked(layout.pullRequestLock);
      return {
        runId: run.get().id,
        seq: seq + pullRequest.journal.latest().seq,
        hasMoreToDo: rest === undefined || isEnding || reason?.code === 'DECIDED' || isCutOff,
        opensPullRequest: run.get().overrides.pr === true,
      };
    });
  } catch {
    return undefined;
  }
}

/** What has killed the engine, such as a full disk, may stand in the way of this too. */
function warn(layout: Layout, message: string): void {
  process.stderr.write(`${message}\n`);
  try {
    if (hasRun(layout)) writeToRun(layout, ({ journal }) => journal.log({ type: 'warning', message }));
  } catch {}
}

async function notifyOfDeath(layout: Layout): Promise<void> {
  const [{ buildServicesWithoutModel }, { notify }, { statusOf }] = await Promise.all([
    import('./services.ts'),
    import('./notify.ts'),
    import('../queries/status.ts'),
  ]);
  const [run, status] = readRun(layout, (store) => [store.run.get(), statusOf(store, false)] as const);
  const services = await buildServicesWithoutModel(layout, { ...run, env: process.env });
  for (const message of await notify(status, { ...services, runner: services.tester.runner })) warn(layout, message);
}

async function keepGoing(
  layout: Layout,
  { program, args, signal, delaysMs = DELAYS_MS }: Supervision,
): Promise<number> {
  const before = placeOf(layout);
  for (let [restarts, next] = [0, args]; ; restarts++) {
    const engine = spawn(process.execPath, [program, ...next], {
      cwd: layout.root,
      stdio: ['ignore', 'inherit', 'inherit'],
    });
    const interrupt = (): void => void engine.kill('SIGTERM');
    signal.addEventListener('abort', interrupt);
    const [code, killer] = await once(engine, 'exit');
    signal.removeEventListener('abort', interrupt);

    const place = placeOf(layout);
    const hasBegun = place?.runId !== before?.runId || place?.seq !== before?.seq;
    const hasDied = killer !== null || code === STEP_FAILED;
    // A kill may have come between the run and its pull request.
    const isOver = (now: Place | undefined): boolean =>
      hasBegun && now?.hasMoreToDo === false && !(killer && now.opensPullRequest);
    if (!hasDied || signal.aborted || isStopAsked(layout) || isOver(place)) return code ?? STEP_FAILED;

    const death = killer ? `The engine was killed by ${killer}` : 'The engine failed (see .agentic/background.log)';
    const delayMs = delaysMs[restarts];
    if (delayMs === undefined) {
      warn(layout, `${death}. It has been resumed ${restarts} times, and is now left for you to resume.`);
      await notifyOfDeath(layout);
      return STEP_FAILED;
    }
    if (hasBegun) warn(layout, `${death}, and was resumed (${restarts + 1} of ${delaysMs.length}).`);
    await sleep(delayMs, undefined, { signal }).catch(() => {});
    // A person may have taken over meanwhile.
    const now = placeOf(layout);
    if (signal.aborted || now?.runId !== place?.runId || isOver(now)) return STEP_FAILED;
    if (hasBegun && args[0] !== 'pr') next = ['resume', '--json'];
  }
}

/** Runs the engine, resumes it if it dies, and gives its last exit code. The run counts as live all the while, or as watched. */
export async function supervise(layout: Layout, supervision: Supervision): Promise<number> {
  makeStateFolder(layout);
  const release = takeLock(supervision.args[0] === 'pr' ? layout.watcherLock : layout.supervisorLock);
  if (!release)
    throw new AgenticFlowError(
      'RUN_IS_LIVE',
      'Another process is already running a plan in this folder. "agentic-flow watch" shows it.',
    );
  return stoppable(layout, supervision.signal, (signal) => keepGoing(layout, { ...supervision, signal })).finally(
    release,
  );
}
