import { AgenticFlowError, messageOf } from '../../core/errors.ts';
import { parseContext, type Situation, situationOf } from '../../core/intent/context.ts';
import { messageFor } from '../../core/intent/messages.ts';
import { byRules, classifyOffline, isTentative } from '../../core/intent/offline/classify.ts';
import type { ClassifierSettings } from '../../core/intent/settings.ts';
import { type Classification, type Intent, readReply } from '../../core/intent/status.ts';
import { type Environment, Secrets } from '../../core/rules/secrets.ts';
import { type Overrides, withDefaults } from '../../core/settings/settings.ts';
import { oneLine } from '../../core/text/printable.ts';
import { type Connection, connect } from '../providers/connect.ts';
import { hasDefaultModel } from '../providers/endpoint.ts';
import type { Asker } from './asker.ts';

export const OFFLINE = 'offline';
export const UNPARSEABLE = 'Unable to parse LLM response';
const MAX_CACHED = 1000;

type ClassifierScope = {
  root: string;
  env: Environment;
  /** Which model to ask, and where. */
  overrides: Pick<Overrides, 'model' | 'baseUrl' | 'allowInsecureHttp'>;
  settings: ClassifierSettings;
  warn: (message: string) => void;
};

const error = (message: string): Classification => ({ status: 'ERROR', message });

const answer = (status: Intent, situation: Situation, source: string): Classification => ({
  status,
  message: `${messageFor(status, situation)}${source && ` (${source})`}`,
});

/** Says what a person's words mean: by the user's rules, else by a model, else by the offline classifier. */
export class Classifier {
  readonly #scope: ClassifierScope;
  readonly #secrets: Secrets;
  readonly #cache = new Map<string, Classification>();
  #model: Connection | undefined;
  #asker: Asker | undefined;

  constructor(scope: ClassifierScope) {
    this.#scope = scope;
    this.#secrets = new Secrets(scope.env);
  }

  get isOffline(): boolean {
    const { overrides, env } = this.#scope;
    return overrides.model === undefined ? !hasDefaultModel(env) : overrides.model === OFFLINE;
  }

  /** Never throws: whatever goes wrong is an answer with the status ERROR. */
  async classify(text: unknown, context?: unknown, signal?: AbortSignal): Promise<Classification> {
    const { maxInputChars } = this.#scope.settings;
    try {
      if (text === undefined || text === null) return error('Input cannot be None');
      if (typeof text !== 'string') return error('Input must be text');
      if (text.trim() === '') return error('Input cannot be empty or whitespace-only');
      if (this.isTooLong(text)) return error(`Input is too long: the limit is ${maxInputChars} characters`);
      const parsed = context === undefined || context === null ? { value: undefined } : parseContext(context);
      if ('problem' in parsed) return error(this.#secrets.mask(parsed.problem));
      const { status, message } = await this.#classify(text, situationOf(text, parsed.value), signal);
      return { status, message: this.#secrets.mask(message) };
    } catch (cause) {
      const isKeyMissing = cause instanceof AgenticFlowError && cause.code === 'NO_KEY';
      if (isKeyMissing) this.#scope.warn(cause.message);
      return error(isKeyMissing ? 'LLM API key not configured' : this.#secrets.mask(messageOf(cause)));
    }
  }

  isTooLong(text: string): boolean {
    const { maxInputChars } = this.#scope.settings;
    return text.length > maxInputChars && [...text].length > maxInputChars;
  }

  withoutModel(text: string, situation: Situation): Classification {
    const ruled = byRules(text, this.#scope.settings.rules);
    return answer(
      ruled ?? classifyOffline(text, situation),
      situation,
      `offline classifier${ruled ? ', by a custom rule' : ''}`,
    );
  }

  /** Decided by rule also where a model classifies, so that no model can move anybody on a question. */
  isTentative(text: string, situation: Situation): boolean {
    return isTentative(text, situation, this.#scope.settings.rules);
  }

  async #classify(text: string, situation: Situation, signal: AbortSignal | undefined): Promise<Classification> {
    const { root, env, overrides, settings, warn } = this.#scope;
    if (this.isOffline) return this.withoutModel(text, situation);
    // The classifier's own time limit comes first.
    this.#model ??= connect(
      root,
      withDefaults({ ...overrides, effort: undefined, modelTimeout: settings.timeout * 2 }),
      env,
    );
    const ruled = byRules(text, settings.rules);
    if (ruled) return answer(ruled, situation, 'by a custom rule');

    const { Asker, classifierPrompt } = await import('./asker.ts');
    const prompt = classifierPrompt(this.#model.name, text, situation, settings.rules);
    const opening = { ...prompt, text: this.#secrets.mask(prompt.text).toWellFormed() };
    const cached = this.#cache.get(opening.text);
    if (cached) return cached;
    this.#asker ??= new Asker(this.#model, settings, warn);
    const { text: reply, hasReply } = await this.#asker.ask(opening, signal);
    if (!hasReply) return error(reply);
    const read = readReply(reply);
    if (!read) {
      warn(`${UNPARSEABLE}: "${oneLine(this.#secrets.mask(reply), 100)}"`);
      return { status: 'UNKNOWN', message: UNPARSEABLE };
    }
    const classification = answer(read.intent, situation, read.explanation);
    if (settings.cache) this.#cache.set(opening.text, classification);
    const [oldest = ''] = this.#cache.keys();
    if (this.#cache.size > MAX_CACHED) this.#cache.delete(oldest);
    return classification;
  }
}
