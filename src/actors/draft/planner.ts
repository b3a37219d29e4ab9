// The sub-agent that drafts a plan.

import type { subAgentEffects } from '../../../machines/sub-agent-setup.ts';
import type { Conversation } from '../../core/conversation/conversation.ts';
import { headOf } from '../../core/text/excerpt.ts';
import { renderPrompt } from '../../llm/prompts.ts';
import { totalOf } from '../../persistence/run/tables/attempts.ts';
import type { Effect } from '../../persistence/runtime/effects.ts';
import type { Draft, DraftStore } from '../../persistence/stores/draft-store.ts';
import { outline } from '../../workspace/files/listing.ts';
import { sleepUntil } from '../shared/waits.ts';
import { type ConversationScope, roomFor, takeTurn } from '../sub-agent/conversation.ts';
import { renderRules, rulesFor } from '../sub-agent/project-rules.ts';
import { definitionsOf, type ReadScope } from '../sub-agent/tools/tool.ts';
import { answerCall, READING_TOOLS } from '../sub-agent/use-tool.ts';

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

const conversationScopeOf = ({ store, model, settings, secrets }: DraftScope, attempt: number): ConversationScope => ({
  messages: store.messages,
  model,
  settings,
  secrets,
  purpose: 'draft',
  cache: settings.cache === 'auto' ? '5m' : settings.cache,
  log: (event) => store.journal.log({ attempt, ...event }),
});

type Declared = typeof subAgentEffects;

const responseTo = ({ problems, answers }: Draft): string =>
  problems.length > 0 ? renderPrompt('draft-refused', { problems }) : renderPrompt('draft-answers', { answers });

/** The conversation that ended in questions or a flawed draft goes on, so that the model need not study the project again. */
function continued({ store, model }: DraftScope, task: number): Conversation | undefined {
  const draft = store.get();
  const { report } = draft;
  const earlier = report && store.messages.get({ task, ...report });
  if (earlier?.opening.model !== model.name) return undefined;
  return {
    ...earlier,
    messages: [...earlier.messages, { role: 'note', text: responseTo(draft) }],
  };
}

function firstMessage(scope: DraftScope, roomChars: number, isCramped: boolean): string {
  const { root, store, access, settings, suite, ask } = scope;
  const { goal, revises, isConversion = false, report, problems, answers } = store.get();
  return renderPrompt('draft', {
    goal,
    revises,
    isConversion,
    mayAsk: ask !== undefined && report === null,
    answers: answers.length > 0 ? renderPrompt('draft-answers', { answers }) : '',
    conventions: renderRules(rulesFor(scope, []), roomChars / 4),
    listing: headOf(outline(root, access).join(', '), Math.floor(roomChars / 4)) || 'nothing',
    suite,
    maxTurns: settings.maxTurns,
    isCramped,
    earlier: headOf((problems.length > 0 && report?.text) || '', Math.floor(roomChars / 2)),
    refusal: report ? renderPrompt('draft-refused', { problems }) : '',
  });
}

const openConversation: DraftActor<Declared['openConversation']> = async (scope, key, step) => {
  const { store, model, secrets } = scope;
  const { roomChars, refusedChars } = await roomFor(conversationScopeOf(scope, key.attempt), key);
  const { opening, messages }: Conversation = (key.conversation === 1 && continued(scope, key.task)) || {
    opening: {
      role: 'opening',
      model: model.name,
      system: renderPrompt('draft-system'),
      tools: definitionsOf(READING_TOOLS),
      text: secrets.mask(firstMessage(scope, roomChars, key.overflows > 0)).toWellFormed(),
    },
    messages: [],
  };
  if (opening.text.length >= refusedChars) return { kind: 'tooLong' };
  step.record(() => {
    for (const message of [opening, ...messages]) store.messages.add(key, message);
  });
  return { kind: 'opened' };
};

const askModel: DraftActor<Declared['askModel']> = (scope, key, step) =>
  takeTurn(conversationScopeOf(scope, key.attempt), key, key, step, (cost, text) => {
    const { usage, report } = scope.store.get();
    const { attempt, conversation } = key;
    scope.store.note({
      report: text === undefined ? report : { attempt, conversation, text },
      usage: totalOf([usage, cost]),
    });
  });

const useTool: DraftActor<Declared['useTool']> = (scope, key, step) =>
  answerCall(conversationScopeOf(scope, key.attempt), READING_TOOLS, { scope, key, step });

const waitOut: DraftActor<Declared['waitOut']> = ({ store: { journal } }, { attempt, deadlineMs, message }, step) => {
  journal.commit(() => journal.log({ type: 'model.waiting', attempt, untilMs: deadlineMs, message }));
  return sleepUntil(deadlineMs, step.signal).then(() => ({ kind: 'over' }));
};

export const plannerActors = { openConversation, askModel, useTool, waitOut };
