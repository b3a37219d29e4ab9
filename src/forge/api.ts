// Requests to a forge's REST API. Gitea's is modelled on GitHub's, so Octokit carries both.
import { setTimeout as sleep } from 'node:timers/promises';
import { Octokit } from '@octokit/core';
import { z } from 'zod';
import { messageOf } from '../core/errors.ts';
import type { Repository } from '../core/pull-request/origin.ts';
import type { Environment } from '../core/rules/secrets.ts';
import { describeIssue } from '../core/text/json.ts';
import { oneLine } from '../core/text/printable.ts';
import { fetcherFor } from '../llm/providers/proxy.ts';
import { ForgeError } from './forge.ts';

const TIMEOUT_MS = 60_000;
const MAX_PAGES = 100;
const LOG_CHARS = 1_000_000;
/** What GitHub asks for when it names no time. */
const UNNAMED_WAIT_MS = 60_000;
const LONGEST_WAIT_MS = 3_600_000;

const Headers = z.record(z.string(), z.union([z.string(), z.number()]));
type Headers = Partial<z.infer<typeof Headers>>;
type Reply = { data: unknown; headers: Headers };
type Parameters = Record<string, unknown>;

const Failure = z.object({
  status: z.number().optional(),
  response: z.object({ headers: Headers }).optional(),
  /** GraphQL fails with the status 200. */
  headers: Headers.optional(),
});

/** How long a rate limit lasts. The forge's own clock is used, as this machine's may differ. */
function limitIn(status: number | undefined, headers: Headers, message: string): number | undefined {
  if (headers['retry-after'] !== undefined) return Number(headers['retry-after']) * 1000 || UNNAMED_WAIT_MS;
  if (String(headers['x-ratelimit-remaining']) === '0')
    return Number(headers['x-ratelimit-reset']) * 1000 - Date.parse(String(headers.date)) + 1000 || UNNAMED_WAIT_MS;
  return status === 429 || (status === 403 && /secondary rate limit/i.test(message)) ? UNNAMED_WAIT_MS : undefined;
}

type Access = { url: URL; token: string; env: Environment; signal: AbortSignal; repository: Repository };

export class Api {
  readonly owner: string;
  /** The least time between two writes. */
  writeGapMs = 0;
  readonly #access: Access;
  readonly #octokit: Octokit;
  /** GitHub does not count a request that is answered with 304. */
  readonly #known = new Map<string, Reply>();
  #wroteAtMs = 0;

  constructor(access: Access) {
    const { url, token, env, repository } = access;
    this.#access = access;
    this.owner = repository.owner;
    // No address that a reply names is ever asked for, and a redirect to another origin loses the token.
    this.#octokit = new Octokit({
      baseUrl: url.href.replace(/\/$/, ''),
      auth: token,
      userAgent: 'agentic-flow',
      request: { fetch: fetcherFor(url, env) },
    });
  }

  /** `path` goes on from the repository's own. */
  async get<Value>(schema: z.ZodType<Value>, path: string, parameters: Parameters = {}): Promise<Value> {
    return this.#parse(schema, (await this.#read(path, parameters)).data);
  }

  /** `page` gives the items of one page. */
  async list<Item>(page: z.ZodType<Item[]>, path: string, parameters: Parameters = {}): Promise<Item[]> {
    const items: Item[] = [];
    for (let number = 1; number <= MAX_PAGES; number++) {
      const { data, headers } = await this.#read(path, { ...parameters, page: number });
      const more = this.#parse(page, data);
      items.push(...more);
      const hasMore = /rel="next"/.test(String(headers.link)) || Number(headers['x-total-count']) > items.length;
      if (!hasMore || more.length === 0) break;
    }
    return items;
  }

  async write<Value>(schema: z.ZodType<Value>, method: string, path: string, parameters: Parameters): Promise<Value> {
    const { signal } = this.#access;
    await sleep(Math.min(this.writeGapMs, Math.max(0, this.#wroteAtMs + this.writeGapMs - Date.now())), 0, { signal });
    this.#wroteAtMs = Date.now();
    return this.#parse(schema, (await this.#request(method, path, parameters)).data);
  }

  async graphql<Value>(schema: z.ZodType<Value>, query: string, variables: Parameters): Promise<Value> {
    const { owner, repo } = this.#access.repository;
    const named = query.includes('$owner') ? { owner, repo } : {};
    const ask = (signal: AbortSignal): Promise<unknown> =>
      this.#octokit.graphql(query, { ...named, ...variables, request: { signal } });
    return this.#parse(schema, await this.#explained('a GraphQL request', ask));
  }

  /** The end of a text that may be of any size. */
  async tail(path: string, parameters: Parameters): Promise<string> {
    const { data } = await this.#request('GET', path, parameters, { parseSuccessResponseBody: false });
    return this.#explained('a log', async () => {
      let text = '';
      for await (const chunk of z.instanceof(ReadableStream).parse(data).pipeThrough(new TextDecoderStream()))
        text = (text + chunk).slice(-LOG_CHARS);
      return text;
    });
  }

  async #read(path: string, parameters: Parameters): Promise<Reply> {
    const key = JSON.stringify([path, parameters]);
    const known = this.#known.get(key);
    const headers = known ? { 'if-none-match': known.headers.etag } : {};
    const reply = await this.#request('GET', path, { ...parameters, headers }).catch((error: unknown) => {
      if (!known || !(error instanceof ForgeError) || error.status !== 304) throw error;
      // A full page is unchanged by what is added after it, and a 304 need not say that there is now another.
      const isFull = Array.isArray(known.data) && known.data.length === parameters.per_page;
      return isFull ? { ...known, headers: { ...known.headers, link: 'rel="next"' } } : known;
    });
    if (reply.headers.etag) this.#known.set(key, reply);
    return reply;
  }

  #request(method: string, path: string, parameters: Parameters, options = {}): Promise<Reply> {
    const { owner, repo } = this.#access.repository;
    const url = `/repos/{owner}/{repo}${path}`;
    return this.#explained(
      `${method} ${owner}/${repo}${path.replace(/\{(\w+)\}/g, (_, name) => `${parameters[name]}`)}`,
      (signal) =>
        this.#octokit.request(`${method} ${url}`, { owner, repo, ...parameters, request: { ...options, signal } }),
    );
  }

  async #explained<Value>(what: string, ask: (signal: AbortSignal) => Promise<Value>): Promise<Value> {
    const { url, signal } = this.#access;
    try {
      return await ask(AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]));
    } catch (error) {
      signal.throwIfAborted();
      const [failure, cause] = [Failure.safeParse(error).data, oneLine(messageOf(error), 300)];
      const [status, headers] = [failure?.status, failure?.headers ?? failure?.response?.headers];
      if (!headers) throw new ForgeError(`${url.host} does not answer: ${cause}`, { mayPass: true });
      const waitMs = status === 304 ? undefined : limitIn(status, headers, cause);
      throw new ForgeError(`${url.host} answered ${what} with ${status ?? 'an error'}: ${cause}`, {
        status,
        mayPass: waitMs !== undefined || status === 408 || (status ?? 0) >= 500,
        untilMs: waitMs === undefined ? undefined : Date.now() + Math.min(waitMs, LONGEST_WAIT_MS),
      });
    }
  }

  #parse<Value>(schema: z.ZodType<Value>, data: unknown): Value {
    const { data: value, error } = schema.safeParse(data);
    if (!error) return value;
    // A proxy or a hotel's network may answer in the forge's place, with a page.
    throw new ForgeError(`${this.#access.url.host} does not answer as that forge would: ${describeIssue(error)}`, {
      mayPass: typeof data === 'string',
    });
  }
}
