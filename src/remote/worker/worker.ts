import { mkdirSync, realpathSync } from 'node:fs';
import { homedir, hostname } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { AgenticFlowError, badUsage, messageOf } from '../../core/errors.ts';
import { verdictOf } from '../../core/results/describe.ts';
import { type Environment, Secrets } from '../../core/rules/secrets.ts';
import { type Overrides, parseOverrides, withDefaults } from '../../core/settings/settings.ts';
import { oneLine } from '../../core/text/printable.ts';
import { count, duration } from '../../core/text/wording.ts';
import { takeLock } from '../../persistence/lock.ts';
import { Runner } from '../../workspace/exec/runner.ts';
import { STATE_HOME } from '../../workspace/files/places.ts';
import { Git, GitError } from '../../workspace/git/git.ts';
import { chooseBackend } from '../../workspace/sandbox/confinement.ts';
import { type Job, type JobAnswer, MAX_INLINE_BYTES, MAX_REPLY_BYTES, repositoryOf } from '../temporal/protocol.ts';
import { findTarget } from '../temporal/target.ts';
import { digestOf, IN_TRANSIT, located } from '../temporal/transport.ts';
import { runJob } from './job.ts';
import { Slot } from './slot.ts';

const MAX_SLOTS = 64;
const MAX_WORKERS_AT_HOME = 64;

export type WorkerOptions = Overrides & { repo: string[]; slots: number; dir?: string; name?: string };
type Surroundings = { env: Environment; log: (message: string) => void; signal: AbortSignal };

/** A folder serves one worker at a time. With none given, it is the first free one of the user's. */
function claimFolder(dir: string | undefined): { folder: string; release: () => void } {
  const atHome = (_: unknown, index: number): string => join(homedir(), STATE_HOME, `worker-${index + 1}`);
  for (const folder of dir ? [resolve(dir)] : Array.from({ length: MAX_WORKERS_AT_HOME }, atHome)) {
    mkdirSync(folder, { recursive: true });
    const release = takeLock(join(folder, 'worker.lock'));
    if (release) return { folder: realpathSync(folder), release };
  }
  throw badUsage('Another worker is using that folder. Give each its own --dir.');
}

/** The lowest numbers that no other worker of the user's has, so that tests side by side can each choose a port or a database. */
function claimJobNumbers(slots: number): { numbers: number[]; release: () => void } {
  const folder = join(homedir(), STATE_HOME, 'worker-jobs');
  mkdirSync(folder, { recursive: true });
  const held = new Map<number, () => void>();
  for (let number = 1; held.size < slots; number++) {
    const release = takeLock(join(folder, `${number}.lock`));
    if (release) held.set(number, release);
  }
  return { numbers: [...held.keys()], release: () => held.forEach((release) => void release()) };
}

/** Commands see neither the key nor the certificates by which the worker is known to Temporal, nor a password in a URL. */
function secretsOf(env: Environment, urls: readonly string[]): Secrets {
  const isTemporal = ([name]: [string, unknown]): boolean => name.startsWith('TEMPORAL_');
  const passwords = urls.flatMap((url) => /^https?:\/\/(?:[^/:@]*:)?([^/@]{8,})@/.exec(url)?.[1] ?? []);
  return new Secrets(Object.fromEntries(Object.entries(env).filter((entry) => !isTemporal(entry))), passwords);
}

async function assertReadable(runner: Runner, url: string, secrets: Secrets): Promise<void> {
  await Git.outside(runner, `${IN_TRANSIT} git ls-remote -- "$1" HEAD`, { args: [url] }).catch((error: unknown) => {
    if (!(error instanceof GitError)) throw error;
    throw new AgenticFlowError('GIT_NOT_READY', `${repositoryOf(url)} cannot be read: ${secrets.mask(error.message)}`);
  });
}

/** Serves the commands of runs on other machines, until `signal` aborts. */
export async function work(
  { repo, slots, dir, name: given, ...flags }: WorkerOptions,
  { env, log, signal }: Surroundings,
): Promise<void> {
  if (slots > MAX_SLOTS) throw badUsage(`A worker has at most ${MAX_SLOTS} slots.`);
  const {
    sandbox = 'on',
    sandboxReadable = [],
    sandboxWritable = [],
    ...overrides
  } = parseOverrides(flags, 'Settings');
  const target = await findTarget('worker', overrides, env);
  const urls = new Map(repo.map((url) => located(process.cwd(), url)).map((url) => [repositoryOf(url), url]));
  const [secrets, own] = [secretsOf(env, repo), { sandbox, sandboxReadable, sandboxWritable }];
  const { folder, release } = claimFolder(dir);
  const jobs = claimJobNumbers(slots);
  const name = oneLine(given ?? `${hostname()}/${basename(folder)}`, 100);
  const free = Array.from({ length: slots }, (_, index) => slots - index);

  async function answer(job: Job, number: number, cancelled: AbortSignal): Promise<JobAnswer> {
    const url = urls.get(job.repository);
    if (!url) throw new Error(`it does not serve ${job.repository}.`);
    const slot = new Slot(
      join(folder, `${digestOf(job.repository)}-${number}`),
      jobs.numbers[number - 1] ?? number,
      url,
      secrets,
    );
    const reply = { ...(await runJob(slot, job, { own, secrets }, cancelled)), worker: name };
    log(`\`${oneLine(job.command)}\` ${verdictOf(reply)} in ${duration(reply.durationMs)}, for ${job.repository}`);
    const json = JSON.stringify(reply);
    if (Buffer.byteLength(json) <= MAX_INLINE_BYTES) return { reply };
    if (json.length > MAX_REPLY_BYTES) throw new Error(`the reply is over ${MAX_REPLY_BYTES} bytes.`);
    await slot.leaveReply(job, json, cancelled);
    return {};
  }

  async function carryOut(job: Job, cancelled: AbortSignal): Promise<JobAnswer> {
    const number = free.pop();
    if (number === undefined) throw new Error('no slot is free.');
    try {
      return await answer(job, number, cancelled);
    } catch (error) {
      const message = cancelled.aborted ? 'it was cancelled.' : secrets.mask(messageOf(error));
      log(`\`${oneLine(job.command)}\` was not carried out: ${oneLine(message, 500)}`);
      throw new Error(message);
    } finally {
      free.push(number);
    }
  }

  try {
    const runner = new Runner({ root: folder, scratch: folder }, secrets, []);
    if (sandbox !== 'off') await chooseBackend(runner, withDefaults(own));
    for (const url of urls.values()) await assertReadable(runner, url, secrets);
    log(`${name} has ${count(slots, 'slot')} in ${folder}, for ${[...urls.keys()].join(', ')}.`);
    const { serveJobs } = await import('../temporal/server.ts');
    await serveJobs(target, { name, slots, carryOut, log, signal });
  } finally {
    jobs.release();
    release();
  }
}
