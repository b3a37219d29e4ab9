import type { Effect } from '../../persistence/runtime/effects.ts';
import type { DraftStore } from '../../persistence/stores/draft-store.ts';
import type { ConversationScope } from '../sub-agent/conversation.ts';
import type { ReadScope } from '../sub-agent/tools/tool.ts';

/** Everything that the actors of a draft work with. Nothing in it can run a command or patch a file. */
export type DraftScope = ReadScope &
  Pick<ConversationScope, 'model' | 'settings'> & {
    store: DraftStore;
    /** The test commands that a run would start with. */
    suite: string[];
    /** Puts a question to a person. Unset if nobody is there. */
    ask: ((question: string, signal: AbortSignal) => Promise<string>) | undefined;
  };

export type DraftActor<Logic> = (scope: DraftScope, ...args: Parameters<Effect<Logic>>) => ReturnType<Effect<Logic>>;

export const conversationScopeOf = (
  { store, model, settings, secrets }: DraftScope,
  attempt: number,
): ConversationScope => ({
  messages: store.messages,
  model,
  settings,
  secrets,
  purpose: 'draft',
  cache: settings.cache === 'auto' ? '5m' : settings.cache,
  log: (event) => store.journal.log({ attempt, ...event }),
});
