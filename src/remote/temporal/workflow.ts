// Runs inside Temporal's own sandbox on a worker, and so imports nothing of the engine but types.
import { proxyActivities } from '@temporalio/workflow';
import type { Activities, Job, JobAnswer } from './protocol.ts';

/** A worker that has not been heard from for this long is lost, and the job goes to another. */
const HEARTBEAT_TIMEOUT_MS = 10_000;
const MAX_TRIES = 10;
/** The worker times each command itself. This leaves room for a first clone, and for dependencies. */
const PREPARATION_MS = 2 * 3600_000;

/** A command that fails is an answer like any other. Only a worker's own failure is tried again. */
export function agenticFlowCommand(job: Job): Promise<JobAnswer> {
  return proxyActivities<Activities>({
    startToCloseTimeout: PREPARATION_MS + Math.ceil(job.settings.testTimeout * 1000),
    heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
    retry: { maximumAttempts: MAX_TRIES, maximumInterval: 30_000 },
  }).carryOut(job);
}
