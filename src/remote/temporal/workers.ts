import { setTimeout as sleep } from 'node:timers/promises';
import { parseJson } from '../../core/text/json.ts';
import { GitError } from '../../workspace/git/git.ts';
import type { JobClient, JobOutcome, Whereabouts } from './client.ts';
import { type Job, Reply, replyRefOf, repositoryOf } from './protocol.ts';
import type { TemporalTarget } from './target.ts';
import { digestOf, type Transport, type Tree } from './transport.ts';

const RETRY_MS = 2000;
const SLOW_PUSH_MS = 5000;
const REFUSED_FOR_GOOD = /shallow update not allowed|hook declined|hidden ref/;
/** How often one step can be interrupted, and begun again under a new id. */
const MAX_ROUNDS = 1000;

export type Work = Omit<Job, 'repository' | 'ref' | 'tree'>;

/** A job that is ready to be sent. The same work on the same files at the same step has the same id, in any process. */
type Payload = { id: string; commit: string; job: Job };

/** The workers, as a coordinator sees them. */
export class Workers {
  readonly target: TemporalTarget;
  readonly repository: string;
  readonly #transport: Transport;
  readonly #stops = new Set<Promise<unknown>>();
  #client: Promise<JobClient> | undefined;

  constructor(target: TemporalTarget, transport: Transport) {
    this.target = target;
    this.repository = repositoryOf(transport.url);
    this.#transport = transport;
  }

  async pack(tree: Tree, step: string, work: Work, signal: AbortSignal): Promise<Payload> {
    const packed = await this.#transport.pack(tree, signal);
    // Which manifests other tasks have edited meanwhile makes no other job of it.
    const id = `agentic-flow/${step}/${digestOf(packed.tree, { ...work, manifests: [] }, this.target.taskQueue, this.repository)}`;
    const ref = `${this.#transport.refs}/${digestOf(id)}`;
    return { id, commit: packed.commit, job: { ...work, repository: this.repository, ref, tree: packed.tree } };
  }

  /** Waits for as long as it takes, and reports why. Gives no reply only if waiting cannot help. */
  async run(
    payload: Payload,
    report: (now: Whereabouts) => void,
    signal: AbortSignal,
  ): Promise<Reply | { trouble: string }> {
    for (let round = 1; round <= MAX_ROUNDS; ) {
      const outcome = await this.#try(`${payload.id}/${round}`, payload, report, signal);
      if (outcome.kind === 'spent') round++;
      else if (outcome.kind === 'unreachable') {
        report({ trouble: outcome.trouble });
        await sleep(RETRY_MS, undefined, { signal });
      } else {
        this.#transport.release(payload.job.ref);
        return outcome.kind === 'replied' ? outcome.reply : { trouble: outcome.trouble };
      }
    }
    return { trouble: `it has been begun ${MAX_ROUNDS} times` };
  }

  /** Waits for what is being stopped, and clears the remote. Gives why its refs could not be deleted. */
  async close(): Promise<string | undefined> {
    await Promise.all(this.#stops);
    await (await this.#client)?.close();
    return this.#transport.sweep();
  }

  #connect(): Promise<JobClient> {
    this.#client ??= import('./client.ts').then(({ JobClient }) => new JobClient(this.target));
    return this.#client;
  }

  #stop(workflowId: string): void {
    const stopped = this.#connect().then((client) => client.stop(workflowId));
    this.#stops.add(stopped);
    void stopped.then(() => this.#stops.delete(stopped));
  }

  async #send({ ref }: Job, commit: string, report: (now: Whereabouts) => void, signal: AbortSignal): Promise<void> {
    const sent = this.#transport.send(ref, commit, signal).then(() => true);
    while (!(await Promise.race([sent, sleep(SLOW_PUSH_MS, false, { signal, ref: false })])))
      report({ trouble: `the git remote ${this.repository} has not taken the push yet` });
  }

  async #try(
    workflowId: string,
    { commit, job }: Payload,
    report: (now: Whereabouts) => void,
    signal: AbortSignal,
  ): Promise<Exclude<JobOutcome, { kind: 'answered' }> | { kind: 'replied'; reply: Reply }> {
    try {
      const [client] = await Promise.all([this.#connect(), this.#send(job, commit, report, signal)]);
      const outcome = await client.follow(workflowId, job, report, signal);
      if (outcome.kind !== 'answered') return outcome;
      const { reply } = outcome.answer;
      const text = reply ? JSON.stringify(reply) : await this.#transport.collect(replyRefOf(job), signal);
      if (text === undefined) return { kind: 'spent' };
      const parsed = parseJson(text, Reply);
      return 'problem' in parsed
        ? { kind: 'failed', trouble: `a worker's reply cannot be read (${parsed.problem})` }
        : { kind: 'replied', reply: parsed.value };
    } catch (error) {
      if (signal.aborted) this.#stop(workflowId);
      if (!(error instanceof GitError)) throw error;
      const advice = error.message.includes('shallow')
        ? ', as it needs the whole history: run "git fetch --unshallow"'
        : '';
      const trouble = `the git remote ${this.repository} fails (${error.message})${advice}`;
      return { kind: REFUSED_FOR_GOOD.test(error.message) ? 'failed' : 'unreachable', trouble };
    }
  }
}
