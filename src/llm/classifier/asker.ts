import { setTimeout as sleep } from 'node:timers/promises';
import { createActor, fromPromise, toPromise } from 'xstate';
import { type ClassifierAnswer, classifierMachine } from '../../../machines/classifier.ts';
import type { Opening } from '../../core/conversation/conversation.ts';
import type { ClassifierSettings } from '../../core/intent/settings.ts';
import type { Connection } from '../providers/connect.ts';

const MINUTE_MS = 60_000;

/** Carries out the classifier machine's effects, for any number of texts that share one rate limit. */
export class Asker {
  readonly #model: Connection;
  readonly #settings: ClassifierSettings;
  readonly #warn: (message: string) => void;
  /** When each of the latest requests was, or will be, let through. */
  readonly #requestsMs: number[] = [];

  constructor(model: Connection, settings: ClassifierSettings, warn: (message: string) => void) {
    this.#model = model;
    this.#settings = settings;
    this.#warn = warn;
  }

  async ask(opening: Opening, signal?: AbortSignal): Promise<{ text: string; hasReply: boolean }> {
    const actors = {
      throttle: fromPromise<void, undefined>(({ signal: unwanted }) => this.#throttle(unwanted)),
      request: fromPromise<ClassifierAnswer, undefined>(({ signal: unwanted }) => this.#request(opening, unwanted)),
      backOff: fromPromise<void, { waitMs: number }>(({ input, signal: unwanted }) =>
        sleep(input.waitMs, undefined, { signal: unwanted }),
      ),
    };
    const { maxRetries, retryDelay } = this.#settings;
    const actor = createActor(classifierMachine.provide({ actors }), {
      input: { maxRetries, retryDelayMs: retryDelay * 1000 },
    });
    const stop = (): unknown => actor.stop();
    signal?.throwIfAborted();
    signal?.addEventListener('abort', stop);
    const output = await toPromise(actor.start()).finally(() => signal?.removeEventListener('abort', stop));
    signal?.throwIfAborted();
    return output;
  }

  async #throttle(signal: AbortSignal): Promise<void> {
    const oldestMs = this.#requestsMs.length >= this.#settings.requestsPerMinute ? this.#requestsMs.shift() : undefined;
    const waitMs = Math.max(0, oldestMs === undefined ? 0 : oldestMs + MINUTE_MS - Date.now());
    this.#requestsMs.push(Date.now() + waitMs);
    if (waitMs > 0) await sleep(waitMs, undefined, { signal });
  }

  async #request(opening: Opening, unwanted: AbortSignal): Promise<ClassifierAnswer> {
    const limit = new AbortController();
    const timer = setTimeout(() => limit.abort(), this.#settings.timeout * 1000);
    unwanted.addEventListener('abort', () => limit.abort());
    try {
      const answer = await this.#model.ask({
        conversation: { opening, messages: [] },
        position: { task: 1, attempt: 1, turn: 0 },
        signal: limit.signal,
      });
      if (!('failure' in answer)) return { kind: 'replied', detail: answer.text };
      if (answer.failure === 'contextFull')
        return { kind: 'refused', detail: 'LLM service refused the request: it is too long' };
      if (answer.failure === 'blocked')
        return { kind: 'refused', detail: `LLM service refused the request: ${answer.reason.message}` };
      this.#warn(`${this.#model.name} is unavailable (${answer.message}).`);
      const detail = answer.message.startsWith('429')
        ? 'LLM service rate limit exceeded'
        : 'Unable to connect to LLM service';
      return { kind: 'failed', detail, retryAfterMs: answer.retryAfterMs };
    } catch (error) {
      if (!limit.signal.aborted) throw error;
      return { kind: 'failed', detail: 'LLM service request timed out', retryAfterMs: null };
    } finally {
      clearTimeout(timer);
    }
  }
}
