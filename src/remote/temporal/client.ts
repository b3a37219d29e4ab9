import { setTimeout as sleep } from 'node:timers/promises';
import {
  Client,
  Connection,
  isGrpcServiceError,
  NamespaceNotFoundError,
  WorkflowExecutionAlreadyStartedError,
  WorkflowFailedError,
  WorkflowNotFoundError,
} from '@temporalio/client';
import { messageOf } from '../../core/errors.ts';
import type { Job, JobAnswer } from './protocol.ts';
import type { TemporalTarget } from './target.ts';
import type { agenticFlowCommand } from './workflow.ts';

const CALL_MS = 5000;
const FIRST_LOOK_MS = 500;
const LOOK_MS = 2000;
/** Ends a workflow that no coordinator has come back for. */
const ORPHANED_MS = 7 * 24 * 3600_000;
/** The gRPC codes for an invalid argument, a denied permission and a missing or wrong key. */
const REFUSALS = [3, 7, 16];
const STARTED = 2;

/** Where a job stands: with a worker, or else why it is not. */
export type Whereabouts = { worker: string } | { trouble: string };

export type JobOutcome =
  | { kind: 'answered'; answer: JobAnswer }
  /** It had been started before, and has ended with no answer. Its id cannot be used again. */
  | { kind: 'spent' }
  | { kind: 'unreachable' | 'failed'; trouble: string };

const causesOf = (error: unknown): unknown[] =>
  error instanceof Error && error.cause ? [error, ...causesOf(error.cause)] : [error];

/** The coordinator's side of Temporal. It tries nothing twice, so that each wait is its caller's, and can be seen. */
export class JobClient {
  readonly #target: TemporalTarget;
  readonly #client: Client;

  constructor(target: TemporalTarget) {
    const channelArgs = { 'grpc.max_reconnect_backoff_ms': LOOK_MS };
    this.#target = target;
    this.#client = new Client({
      namespace: target.namespace,
      connection: Connection.lazy({ ...target.connection, channelArgs, interceptors: [] }),
    });
  }

  /** Starts the job's workflow unless it has ever been started, and says whether it did. */
  async #start(workflowId: string, job: Job): Promise<boolean> {
    try {
      await this.#briefly(() =>
        this.#client.workflow.start<typeof agenticFlowCommand>('agenticFlowCommand', {
          workflowId,
          args: [job],
          taskQueue: this.#target.taskQueue,
          workflowIdConflictPolicy: 'FAIL',
          workflowIdReusePolicy: 'REJECT_DUPLICATE',
          workflowExecutionTimeout: ORPHANED_MS + Math.ceil(job.settings.testTimeout * 1000),
        }),
      );
      return true;
    } catch (error) {
      if (error instanceof WorkflowExecutionAlreadyStartedError) return false;
      throw error;
    }
  }

  /** Starts the workflow or attaches to it, and waits for its end. Rejects only if `signal` aborts. */
  async follow(
    workflowId: string,
    job: Job,
    report: (now: Whereabouts) => void,
    signal: AbortSignal,
  ): Promise<JobOutcome> {
    const over = new AbortController();
    const wanted = AbortSignal.any([signal, over.signal]);
    let isNew = false;
    try {
      isNew = await this.#start(workflowId, job);
      const handle = this.#client.workflow.getHandle<typeof agenticFlowCommand>(workflowId);
      const result = this.#client.withAbortSignal(wanted, () => handle.result());
      return { kind: 'answered', answer: await Promise.race([result, this.#watch(workflowId, report, wanted)]) };
    } catch (error) {
      signal.throwIfAborted();
      return this.#outcomeOf(error, isNew);
    } finally {
      over.abort();
    }
  }

  /** Its worker hears of it with its next heartbeat. If the server cannot be told, the job runs to its end. */
  async stop(workflowId: string): Promise<void> {
    await this.#briefly(() => this.#client.workflow.getHandle(workflowId).terminate('No longer wanted')).catch(
      () => {},
    );
  }

  close(): Promise<void> {
    return this.#client.connection.close();
  }

  #briefly<Result>(call: () => Promise<Result>): Promise<Result> {
    return this.#client.withDeadline(Date.now() + CALL_MS, call);
  }

  /** The server remembers for some minutes who has asked for work. One that will not say is taken to have a worker. */
  async #hasListener(): Promise<boolean> {
    const { namespace, taskQueue: name } = this.#target;
    const described = this.#briefly(() =>
      this.#client.workflowService.describeTaskQueue({ namespace, taskQueue: { name } }),
    );
    return described.then(
      ({ pollers }) => pollers.length > 0,
      () => true,
    );
  }

  async #watch(workflowId: string, report: (now: Whereabouts) => void, signal: AbortSignal): Promise<never> {
    const queue = `the task queue ${this.#target.taskQueue}`;
    for (let [waitMs, seenEvents] = [FIRST_LOOK_MS, 0]; ; waitMs = Math.min(waitMs * 2, LOOK_MS)) {
      await sleep(waitMs, undefined, { signal });
      const { raw, status, historyLength } = await this.#briefly(() =>
        this.#client.workflow.getHandle(workflowId).describe(),
      );
      const [[activity], isStuck] = [raw.pendingActivities ?? [], historyLength === seenEvents];
      const isListening = activity !== undefined || (await this.#hasListener());
      seenEvents = historyLength;
      signal.throwIfAborted();
      if (status.name !== 'RUNNING') continue;
      const failure = activity?.lastFailure;
      if (activity?.state === STARTED) report({ worker: activity.lastWorkerIdentity ?? '' });
      else if (failure)
        report({ trouble: failure.timeoutFailureInfo ? 'its worker was lost' : (failure.message ?? '') });
      else if (activity) report({ trouble: `no worker is free on ${queue}` });
      else if (!isListening) report({ trouble: `no worker is listening on ${queue}` });
      else if (isStuck) report({ trouble: `no worker has taken it from ${queue} yet` });
    }
  }

  #outcomeOf(error: unknown, isNew: boolean): JobOutcome {
    const { address, namespace } = this.#target;
    const causes = causesOf(error);
    if (error instanceof WorkflowFailedError)
      return isNew
        ? { kind: 'failed', trouble: `its workflow has failed (${messageOf(causes.at(-1))})` }
        : { kind: 'spent' };
    if (error instanceof NamespaceNotFoundError)
      return { kind: 'failed', trouble: `${address} has no namespace ${namespace}` };
    if (error instanceof WorkflowNotFoundError)
      return { kind: 'unreachable', trouble: `${address} has lost its workflow` };
    const grpc = causes.findLast(isGrpcServiceError);
    if (!grpc) throw error;
    return REFUSALS.includes(grpc.code)
      ? { kind: 'failed', trouble: `${address} refuses it (${grpc.details})` }
      : { kind: 'unreachable', trouble: `the Temporal server at ${address} does not answer (${grpc.details})` };
  }
}
