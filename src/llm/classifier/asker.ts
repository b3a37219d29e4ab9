// Asks a model to classify a text: the prompt, and the requests.
import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { createActor, fromPromise, toPromise } from 'xstate';
import { type ClassifierAnswer, classifierMachine } from '../../../machines/classifier.ts';
import type { Opening } from '../../core/conversation/conversation.ts';
import type { Situation } from '../../core/intent/context.ts';
import type { ClassifierSettings } from '../../core/intent/settings.ts';
import type { CustomRules } from '../../core/intent/status.ts';
import { clip } from '../../core/text/printable.ts';
import { renderPrompt } from '../prompts.ts';
import type { Connection } from '../providers/connect.ts';

const STAGES_AROUND = 10;

function describe({ context, stage }: Situation): Record<string, unknown> | false {
  if (!context) return false;
  const { task, description, status, stages } = context;
  const position =
    [stage === 1 && 'first', stage === stages.length && 'last'].filter(Boolean).join(' and ') || 'middle';
  const first = Math.max(0, (stage ?? 1) - 1 - STAGES_AROUND);
  return {
    task: clip(task, 500),
    description: clip(description, 2000),
    status: clip(status, 100),
    stages: stages.slice(first, first + 2 * STAGES_AROUND + 1).map((one, index) => ({
      number: first + index + 1,
      stage: clip(one.stage, 200),
      description: clip(one.description, first + index + 1 === stage ? 2000 : 200),
    })),
    current: stage
      ? `${stage} of ${stages.length}, ${clip(stages[stage - 1]?.stage ?? '', 200)} (${position} stage)`
      : 'not known',
  };
}

/** The data goes in word for word, between tags that it cannot hold, since they are made of its own hash. */
export function classifierPrompt(model: string, text: string, situation: Situation, rules: CustomRules): Opening {
  const data = {
    text,
    context: describe(situation),
    rules: Object.entries(rules).map(([intent, phrases]) => ({ intent, phrases: clip(phrases.join('\n'), 2000) })),
  };
  const tag = createHash('sha256').update(JSON.stringify(data)).digest('hex').slice(0, 12);
  return {
    role: 'opening',
    model,
    system: renderPrompt('classifier-system'),
    tools: [],
    text: renderPrompt('classifier-input', { ...data, tag }),
  };
}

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
