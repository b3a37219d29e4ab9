import type { subAgentEffects, ToolOutcome } from '../../../machines/sub-agent-setup.ts';
import { oneLine } from '../../core/text/printable.ts';
import type { ConversationKey } from '../../persistence/run/tables/messages.ts';
import type { Actor, Models, WorkspaceScope } from '../shared/scope.ts';
import { type ConversationScope, conversationScopeIn } from './conversation.ts';
import { applyPatch } from './tools/apply-patch.ts';
import { readFile } from './tools/read-file.ts';
import { runTests } from './tools/run-tests.ts';
import { searchFiles } from './tools/search-files.ts';
import { type ReadScope, refusal, type Tool, type ToolContext } from './tools/tool.ts';

export const READING_TOOLS: Tool<ReadScope>[] = [readFile, searchFiles];
export const TOOLS: Tool[] = [...READING_TOOLS, applyPatch, runTests];

/** Answers one call of a conversation's last reply. */
export async function answerCall<Reach>(
  { messages, secrets, log }: ConversationScope,
  tools: readonly Tool<Reach>[],
  context: ToolContext<Reach> & { key: ConversationKey & { call: number } },
): Promise<ToolOutcome> {
  const { key, step } = context;
  const call = messages.get(key).messages.findLast((message) => message.role === 'reply')?.calls[key.call];
  if (!call) throw new Error(`The last reply has no call ${key.call}`);
  const answer =
    (await tools.find(({ name }) => name === call.name)?.call(call.arguments, context)) ??
    refusal({
      denied: 'refused',
      why: `there is no such tool. The tools are ${tools.map(({ name }) => name).join(', ')}.`,
    });
  const { text, subject = '', isError = false, outcome = { kind: 'answered' } } = answer;
  // A call that waits for the user or for set-up is not answered yet: it is made again.
  if (outcome.kind === 'blocked' || outcome.kind === 'advanced' || outcome.kind === 'modifiedExternally')
    return outcome;

  step.record(() => {
    messages.add(key, { role: 'result', callId: call.id, text: secrets.mask(text).toWellFormed(), isError });
    log({ type: 'tool.used', tool: oneLine(call.name, 40), subject: oneLine(subject), isRefused: isError });
  });
  return 'detail' in outcome ? { ...outcome, detail: oneLine(outcome.detail, 500) } : outcome;
}

export const useTool: Actor<typeof subAgentEffects.useTool, WorkspaceScope & Models> = (scope, key, step) =>
  answerCall(conversationScopeIn(scope, key), key.role === 'author' ? TOOLS : READING_TOOLS, { scope, key, step });
