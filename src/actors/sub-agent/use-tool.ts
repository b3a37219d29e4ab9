import { createHash } from 'node:crypto';
import type { ConversationId, subAgentEffects, ToolOutcome } from '../../../machines/sub-agent-setup.ts';
import type { ToolCall } from '../../core/conversation/conversation.ts';
import { oneLine } from '../../core/text/printable.ts';
import { renderPrompt } from '../../llm/prompts.ts';
import type { ConversationKey } from '../../persistence/run/tables/messages.ts';
import type { InWorkspace } from '../../workspace/pool.ts';
import type { Actor, CommandScope, Models, WorkspaceScope } from '../shared/scope.ts';
import { inWorkspace } from '../shared/scope.ts';
import { type ConversationScope, conversationScopeIn } from './conversation.ts';
import { renderRules, unseenRulesFor } from './project-rules.ts';
import { applyPatch } from './tools/apply-patch.ts';
import { readFile, searchFiles } from './tools/read.ts';
import { hasShell, runCommand, runTests } from './tools/run.ts';
import { type ReadScope, refusal, type Tool, type ToolContext } from './tools/tool.ts';

export const READING_TOOLS: Tool<ReadScope>[] = [readFile, searchFiles];
const RULES_CHARS = 8000;

/** The judge may read the project only if nothing in it is the author's, who could leave a plea in any file. */
export function toolsOf(scope: WorkspaceScope, key: ConversationId): Tool[] {
  if (key.role === 'author') return [...READING_TOOLS, applyPatch, runTests, ...(hasShell(scope) ? [runCommand] : [])];
  return key.role === 'judge' && scope.store.rulings.pending(key).exception !== 'noChange' ? [] : READING_TOOLS;
}

/** Durations and times of day differ from run to run. */
const TIMES = /[\d.]+ ?(ms|s)\b|duration_ms.*|\d\d:\d\d:\d\d/g;

const digestOf = (call: ToolCall, answer: string): string =>
  createHash('sha256')
    .update(JSON.stringify([call.name, call.arguments, answer.replace(TIMES, '')]))
    .digest('base64url');

/** Answers one call of a conversation's last reply. */
export async function answerCall<Reach extends ReadScope>(
  { messages, secrets, log }: ConversationScope,
  tools: readonly Tool<Reach>[],
  context: ToolContext<Reach> & { key: ConversationKey & { call: number } },
): Promise<ToolOutcome> {
  const { scope, key, step } = context;
  const { opening, messages: earlier } = messages.get(key);
  const call = earlier.findLast((message) => message.role === 'reply')?.calls[key.call];
  if (!call) throw new Error(`The last reply has no call ${key.call}`);
  const answer =
    (await tools.find(({ name }) => name === call.name)?.call(call.arguments, context)) ??
    refusal({
      denied: 'refused',
      why: `there is no such tool. The tools are ${tools.map(({ name }) => name).join(', ') || 'none'}.`,
    });
  const { subject = '', isError = false, outcome = { kind: 'answered' } } = answer;
  // A call that waits for the user or for set-up is not answered yet: it is made again.
  if (outcome.kind === 'blocked' || outcome.kind === 'advanced') return outcome;

  const safe = (text: string): string => secrets.mask(text).toWellFormed();
  const digest = digestOf(call, answer.text);
  const isRepeated =
    outcome.kind === 'answered' && earlier.some((one) => one.role === 'result' && one.digest === digest);
  const seen = [opening, ...earlier].map((message) => message.text).join('\n');
  const rules =
    ['read_file', 'apply_patch'].includes(call.name) && !isError ? unseenRulesFor(scope, subject, seen) : [];
  const parts = [answer.text, renderRules(rules, RULES_CHARS), isRepeated && renderPrompt('repeated-call')];
  step.record(() => {
    messages.add(key, {
      role: 'result',
      callId: call.id,
      text: safe(parts.filter(Boolean).join('\n\n')),
      isError,
      digest,
    });
    log({ type: 'tool.used', tool: oneLine(call.name, 40), subject: oneLine(subject), isRefused: isError });
  });
  if (isRepeated) return { kind: 'repeated' };
  return 'detail' in outcome ? { ...outcome, detail: oneLine(outcome.detail, 500) } : outcome;
}

const useTool: Actor<typeof subAgentEffects.useTool, InWorkspace<CommandScope & Models>> = (scope, key, step) =>
  answerCall(conversationScopeIn(scope, key), toolsOf(scope, key), { scope, key, step });

export const toolActors = { useTool: inWorkspace(useTool) };
