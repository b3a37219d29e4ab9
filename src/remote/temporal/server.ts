import { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import { Context } from '@temporalio/activity';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { badSettings, messageOf } from '../../core/errors.ts';
import { type Activities, Job, type JobAnswer } from './protocol.ts';
import type { TemporalTarget } from './target.ts';

const HEARTBEAT_MS = 1000;
const RECONNECT_MS = 2000;

type Service = {
  name: string;
  slots: number;
  /** Rejects if the fault is the worker's, and not the command's. */
  carryOut(job: Job, signal: AbortSignal): Promise<JobAnswer>;
  log(message: string): void;
  signal: AbortSignal;
};

async function connect(
  { address, connection }: TemporalTarget,
  { log, signal }: Service,
): Promise<NativeConnection | undefined> {
  for (let isFirst = true; !signal.aborted; isFirst = false) {
    try {
      return await NativeConnection.connect(connection);
    } catch (error) {
      if (isFirst) log(`Waiting for the Temporal server at ${address} (${messageOf(error)})`);
      await sleep(RECONNECT_MS);
    }
  }
  return undefined;
}

const activitiesOf = ({ name, carryOut }: Service): Activities => ({
  async carryOut(job) {
    const context = Context.current();
    const heartbeat = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
    try {
      return await carryOut(Job.parse(job), context.cancellationSignal);
    } catch (error) {
      throw new Error(`${name} ${context.cancellationSignal.aborted ? 'was stopped' : `failed: ${messageOf(error)}`}`);
    } finally {
      clearInterval(heartbeat);
    }
  },
});

/** Takes jobs from the task queue until `signal` aborts. Those that are under way then go to other workers. */
export async function serveJobs(target: TemporalTarget, service: Service): Promise<void> {
  const { name, slots, log, signal } = service;
  Runtime.install({
    logger: new DefaultLogger('ERROR', ({ message }) => log(`Temporal: ${message}`)),
    telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
    shutdownSignals: [],
  });
  const connection = await connect(target, service);
  if (!connection) return;
  try {
    const worker = await Worker.create({
      connection,
      namespace: target.namespace,
      taskQueue: target.taskQueue,
      identity: name,
      // It is bundled here and not in the build, as a bundle runs only on the very version of the SDK that made it.
      workflowsPath: createRequire(import.meta.url).resolve('#workflow'),
      activities: activitiesOf(service),
      maxConcurrentActivityTaskExecutions: slots,
      // A workflow that was cached here would wait for this worker after it had died.
      maxCachedWorkflows: 0,
      maxHeartbeatThrottleInterval: 2 * HEARTBEAT_MS,
    });
    const running = worker.run();
    const stop = (): void => void (worker.getState() === 'RUNNING' && worker.shutdown());
    signal.addEventListener('abort', stop);
    if (signal.aborted) stop();
    else log(`Ready on the task queue ${target.taskQueue} at ${target.address}.`);
    await running;
  } catch (error) {
    throw badSettings(`The worker cannot serve at ${target.address}: ${messageOf(error)}`);
  } finally {
    await connection.close();
  }
}
