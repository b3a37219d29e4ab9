import { CLOSING_REVIEW } from '../../../machines/review.ts';
import type { ConversationId, subAgentEffects } from '../../../machines/sub-agent-setup.ts';
import type { Conversation } from '../../core/conversation/conversation.ts';
import { renderPrompt } from '../../llm/prompts.ts';
import type { InWorkspace } from '../../workspace/pool.ts';
import { judgesBrief } from '../judge.ts';
import { closingBrief } from '../review.ts';
import type { Actor, CommandScope, Models, Retrieval, WorkspaceScope } from '../shared/scope.ts';
import { inWorkspace } from '../shared/scope.ts';
import { authorsBrief, committersBrief, reviewersBrief } from './brief.ts';
import { conversationScopeIn, roomFor } from './conversation.ts';
import { hasShell } from './tools/run.ts';
import { definitionsOf } from './tools/tool.ts';
import { toolsOf } from './use-tool.ts';

/** A new commit message is asked for in the author's own conversation, which knows the change and is cached. */
function continued(scope: WorkspaceScope, key: ConversationId, model: string): Conversation | undefined {
  const isFirst = key.role === 'committer' && key.conversation === 1;
  const earlier = isFirst ? scope.store.messages.allOf(key).findLast(({ by }) => by === 'author') : undefined;
  if (earlier?.opening.model !== model) return undefined;
  return { ...earlier, messages: [...earlier.messages, { role: 'note', text: committersBrief(scope, key, 0) }] };
}

async function briefFor(
  scope: WorkspaceScope & Retrieval,
  key: ConversationId,
  roomChars: number,
  signal: AbortSignal,
): Promise<{ system: string; message: string; context?: string }> {
  if (key.role === 'committer')
    return { system: renderPrompt('reword-system'), message: committersBrief(scope, key, roomChars) };
  if (key.role === 'judge') return judgesBrief(scope, key, roomChars);
  if (key.task === CLOSING_REVIEW)
    return { system: renderPrompt('closing-review-system'), message: closingBrief(scope, key, roomChars) };
  if (key.role === 'reviewer')
    return { system: renderPrompt('review-system'), message: reviewersBrief(scope, key, roomChars) };
  const system = renderPrompt('system', { report: renderPrompt('report'), hasShell: hasShell(scope) });
  return { system, ...(await authorsBrief(scope, key, roomChars, signal)) };
}

const openConversation: Actor<
  typeof subAgentEffects.openConversation,
  InWorkspace<CommandScope & Models & Retrieval>
> = async (scope, key, step) => {
  const { store, secrets } = scope;
  const conversationScope = conversationScopeIn(scope, key);
  const model = conversationScope.model.name;
  const { roomChars, refusedChars } = await roomFor(conversationScope, key);
  const { system, message, context } = await briefFor(scope, key, roomChars, step.signal);
  const text = secrets.mask(message).toWellFormed();
  if (text.length >= refusedChars) return { kind: 'tooLong' };
  const { opening, messages } = continued(scope, key, model) ?? {
    opening: { role: 'opening' as const, model, system, tools: definitionsOf(toolsOf(scope, key)), text },
    messages: [],
  };
  step.record(() => {
    for (const one of [opening, ...messages]) store.messages.add(key, one);
    if (key.role === 'author') store.attempts.note(key, { model, context });
  });
  return { kind: 'opened' };
};

export const openingActors = { openConversation: inWorkspace(openConversation) };
