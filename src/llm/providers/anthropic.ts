import Anthropic from '@anthropic-ai/sdk';
import type { Conversation, Message } from '../../core/conversation/conversation.ts';
import { StreamError } from './failures.ts';
import type { Adapter, Completion } from './model.ts';
import { argumentsOrEmpty, withoutEnvironment } from './sdk.ts';

/** Thinking counts against this too. */
const MAX_OUTPUT_TOKENS = 32_000;

const STOPS: Partial<Record<string, Completion['stop']>> = {
  max_tokens: 'cutOff',
  schema_enforcement_failed: 'malformed',
  pause_turn: 'paused',
  refusal: 'refusal',
  model_context_window_exceeded: 'contextFull',
};

function blocksOf(message: Message): Anthropic.ContentBlockParam[] {
  if (message.role === 'reply') return message.raw as Anthropic.ContentBlockParam[];
  if (message.role === 'note') return [{ type: 'text', text: message.text }];
  return [{ type: 'tool_result', tool_use_id: message.callId, content: message.text, is_error: message.isError }];
}

/** The results of one reply's calls must go back together, in one message. */
function messagesOf({ opening, messages }: Conversation): Anthropic.MessageParam[] {
  const turns: { role: 'user' | 'assistant'; content: Anthropic.ContentBlockParam[] }[] = [
    { role: 'user', content: [{ type: 'text', text: opening.text }] },
  ];
  for (const message of messages) {
    const role = message.role === 'reply' ? 'assistant' : 'user';
    const last = turns.at(-1);
    if (last?.role === role) last.content.push(...blocksOf(message));
    else turns.push({ role, content: [...blocksOf(message)] });
  }
  return turns;
}

/** Anthropic's Messages API. The stream is put together here, since the SDK's helper throws on a call that was cut off. */
export const ask: Adapter = async (options, model, { conversation, signal }) => {
  const client = withoutEnvironment(() => new Anthropic({ ...options, streamIdleTimeout: null }));
  const { system, tools } = conversation.opening;
  const stream = await client.messages.create(
    {
      model,
      max_tokens: MAX_OUTPUT_TOKENS,
      cache_control: { type: 'ephemeral' },
      system,
      ...(tools.length > 0 && {
        tools: tools.map(({ name, description, parameters }) => ({ name, description, input_schema: parameters })),
      }),
      messages: messagesOf(conversation),
      stream: true,
    },
    { signal },
  );

  const blocks = new Map<number, Anthropic.ContentBlock>();
  const inputs = new Map<Anthropic.ContentBlock, string>();
  const counts: Record<string, number> = {};
  const count = (usage: object | undefined): void => {
    for (const [name, value] of Object.entries(usage ?? {})) if (typeof value === 'number') counts[name] = value;
  };
  let stopReason: string | null = null;
  for await (const event of stream) {
    if (event.type === 'message_start') count(event.message.usage);
    if (event.type === 'content_block_start') blocks.set(event.index, event.content_block);
    if (event.type === 'message_delta') {
      count(event.usage);
      stopReason = event.delta.stop_reason;
    }
    if (event.type !== 'content_block_delta') continue;
    const [block, { delta }] = [blocks.get(event.index), event];
    if (block?.type === 'text' && delta.type === 'text_delta') block.text += delta.text;
    if (block?.type === 'thinking' && delta.type === 'thinking_delta') block.thinking += delta.thinking;
    if (block?.type === 'thinking' && delta.type === 'signature_delta') block.signature = delta.signature;
    if (block && delta.type === 'input_json_delta') inputs.set(block, (inputs.get(block) ?? '') + delta.partial_json);
  }
  if (stopReason === null) throw new StreamError('the reply broke off');

  const content = [...blocks.values()].filter((block) => block.type !== 'text' || block.text.trim() !== '');
  const argumentsOf = (block: Anthropic.ToolUseBlock): string => inputs.get(block) || JSON.stringify(block.input);
  const { input_tokens = 0, output_tokens = 0, cache_read_input_tokens = 0, cache_creation_input_tokens = 0 } = counts;
  return {
    stop: STOPS[stopReason] ?? 'finished',
    text: content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n'),
    calls: content
      .filter((block) => block.type === 'tool_use')
      .map((block) => ({ id: block.id, name: block.name, arguments: argumentsOf(block) })),
    raw: content.map((block) =>
      block.type === 'tool_use' ? { ...block, input: argumentsOrEmpty(argumentsOf(block)) } : block,
    ),
    tokens: {
      inputTokens: input_tokens + cache_read_input_tokens + cache_creation_input_tokens,
      outputTokens: output_tokens,
      cacheReadTokens: cache_read_input_tokens,
      cacheWriteTokens: cache_creation_input_tokens,
    },
  };
};
