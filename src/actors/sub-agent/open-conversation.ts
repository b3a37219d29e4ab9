import type { subAgentEffects } from '../../../machines/sub-agent-setup.ts';
import type { Opening } from '../../core/conversation/conversation.ts';
import { renderPrompt } from '../../llm/prompts.ts';
import type { Actor, CommandScope, Models, Retrieval } from '../shared/scope.ts';
import { authorsBrief, reviewersBrief } from './brief.ts';
import { conversationScopeIn, roomFor } from './conversation.ts';
import { definitionsOf } from './tools/tool.ts';
import { READING_TOOLS, TOOLS } from './use-tool.ts';

export const openConversation: Actor<
  typeof subAgentEffects.openConversation,
  CommandScope & Models & Retrieval
> = async (scope, key, step) => {
  const { store, secrets } = scope;
  const talk = conversationScopeIn(scope, key);
  const { model } = talk;
  const isAuthor = key.role === 'author';
  const { roomChars, refusedChars } = await roomFor(talk, key);
  const { message, context } = isAuthor
    ? await authorsBrief(scope, key, roomChars, step.signal)
    : { message: reviewersBrief(scope, key, roomChars), context: '' };
  const text = secrets.mask(message).toWellFormed();
  if (text.length >= refusedChars) return { kind: 'tooLong' };
  const opening: Opening = {
    role: 'opening',
    model: model.name,
    system: isAuthor ? renderPrompt('system', { report: renderPrompt('report') }) : renderPrompt('review-system'),
    tools: definitionsOf(isAuthor ? TOOLS : READING_TOOLS),
    text,
  };
  step.record(() => {
    store.messages.add(key, opening);
    if (isAuthor) store.attempts.note(key, { model: model.name, context });
  });
  return { kind: 'opened' };
};
