import type { Role } from '../../../machines/shared/vocabulary.ts';
import type { ConversationId } from '../../../machines/sub-agent-setup.ts';
import type { Secrets } from '../../core/rules/secrets.ts';
import type { Settings } from '../../core/settings/settings.ts';
import type { Connection } from '../../llm/providers/connect.ts';
import type { Request } from '../../llm/providers/model.ts';
import type { ConversationEvent } from '../../persistence/run/events.ts';
import type { Messages } from '../../persistence/run/tables/messages.ts';
import { inAttempt, type Models, type RunScope, type StoreScope } from '../shared/scope.ts';

const UNKNOWN_CONTEXT_TOKENS = 64_000;
export const CHARS_PER_TOKEN = 3;
/** The first message leaves most of the context for the work. */
const SHARE_OF_CONTEXT = 0.4;
const SLOW_SUITE_MS = 4 * 60_000;
const MAX_ROOM_CHARS = 160_000;

/** What any sub-agent's conversation needs, whether it works on a task, reviews one or drafts a plan. */
export type ConversationScope = {
  messages: Messages;
  model: Connection;
  settings: Settings;
  secrets: Secrets;
  purpose: Role | 'draft';
  cache: Request['cache'];
  log: (event: ConversationEvent) => void;
};

/** The last of the models for retries stays. */
const modelFor = (
  { model, retryModels, reviewModel }: StoreScope & Models,
  { role, retryModelIndex }: ConversationId,
): Connection =>
  role === 'reviewer' || role === 'judge'
    ? reviewModel
    : ([model, ...retryModels].slice(0, retryModelIndex + 1).at(-1) ?? model);

/** A five-minute cache would run out while a sub-agent waits for a suite that takes about as long. */
function cacheLifetimeIn({ settings, store }: RunScope): Request['cache'] {
  if (settings.cache !== 'auto') return settings.cache;
  return settings.quickTest === undefined && store.testRuns.longestOfSuiteMs() > SLOW_SUITE_MS ? '1h' : '5m';
}

export const conversationScopeIn = (scope: RunScope & Models, key: ConversationId): ConversationScope => ({
  messages: scope.store.messages,
  model: modelFor(scope, key),
  settings: scope.settings,
  secrets: scope.secrets,
  purpose: key.role,
  cache: cacheLifetimeIn(scope),
  log: (event) => scope.store.journal.log({ ...inAttempt(scope.store, key), ...event }),
});

/** How long a first message should be, and the length at which the model has refused one. */
export async function roomFor(
  { messages, model, settings }: ConversationScope,
  key: ConversationId & { overflows: number },
): Promise<{ roomChars: number; refusedChars: number }> {
  const contextTokens = settings.contextTokens ?? (await model.contextTokens()) ?? UNKNOWN_CONTEXT_TOKENS;
  const previous = messages.find({ ...key, conversation: key.conversation - 1 });
  // If the model took not even the first message, the next one has to be shorter than that.
  const refusedChars =
    previous?.opening.model === model.name && previous.messages.length === 0
      ? previous.opening.text.length
      : Number.POSITIVE_INFINITY;
  const usualChars = Math.min(
    Math.min(contextTokens, settings.conversationTokens) * CHARS_PER_TOKEN * SHARE_OF_CONTEXT,
    MAX_ROOM_CHARS,
  );
  return { roomChars: Math.min(usualChars / 2 ** key.overflows, refusedChars / 4), refusedChars };
}
