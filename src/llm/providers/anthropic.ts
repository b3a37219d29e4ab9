import Anthropic from '@anthropic-ai/sdk';
import type { Conversation, Message } from '../../core/conversation/conversation.ts';
import { StreamError } from './failures.ts';
import {
  type Adapter,
  argumentsOrEmpty,
  type Completion,
  cacheMarkOf,
  type Endpoint,
  type Request,
  type Tokens,
  withFields,
  withoutEnvironment,
} from './model.ts';

/** Thinking counts against this too. */
const MAX_OUTPUT_TOKENS = 64_000;
const MODEST_OUTPUT_TOKENS = 32_000;
/** These take an effort, if at all, without adaptive thinking. */
const OLDER_MODELS = /claude-(3-|\w+-4(-[015])?($|[-@]\d{8}))/;

const STOPS: Partial<Record<string, Completion['stop']>> = {
  end_turn: 'finished',
  tool_use: 'finished',
  stop_sequence: 'finished',
  max_tokens: 'cutOff',
  pause_turn: 'paused',
  refusal: 'refusal',
  model_context_window_exceeded: 'contextFull',
};

/** The output limits of the models that have refused ours. */
const outputLimits = new WeakMap<Endpoint, number>();

type Client = { messages: Pick<Anthropic['messages'], 'create'> };

function blocksOf(message: Message): Anthropic.ContentBlockParam[] {
  if (message.role === 'reply') return message.raw as Anthropic.ContentBlockParam[];
  if (message.role === 'note') return [{ type: 'text', text: message.text }];
  return [{ type: 'tool_result', tool_use_id: message.callId, content: message.text, is_error: message.isError }];
}

/** The results of one reply's calls must go back together, in one message. */
function messagesOf({
  opening,
  messages,
}: Conversation): { role: 'user' | 'assistant'; content: Anthropic.ContentBlockParam[] }[] {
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

function bodyOf(endpoint: Endpoint, request: Request): Anthropic.MessageCreateParamsStreaming {
  const { name: model, protocol, effort } = endpoint;
  const { system, tools } = request.conversation.opening;
  const [messages, mark] = [messagesOf(request.conversation), cacheMarkOf(request)];
  const last = messages.at(-1);
  // The clouds may know only marks on blocks.
  if (protocol !== 'messages' && last?.role === 'user')
    last.content = last.content.map((block, index, all) => (index === all.length - 1 ? { ...block, ...mark } : block));
  return withFields(
    {
      model,
      max_tokens: endpoint.maxOutputTokens ?? outputLimits.get(endpoint) ?? MAX_OUTPUT_TOKENS,
      ...(protocol === 'messages' && mark),
      ...(effort && { output_config: { effort: effort as Anthropic.OutputConfig['effort'] } }),
      ...(effort && !OLDER_MODELS.test(model) && { thinking: { type: 'adaptive' } }),
      system,
      ...(tools.length > 0 && {
        tools: tools.map(({ name, description, parameters }) => ({ name, description, input_schema: parameters })),
      }),
      messages,
      stream: true,
    },
    endpoint,
  );
}

/** A model that allows less output than we ask for says how much, and is asked for that from then on. */
async function open(
  client: Client,
  endpoint: Endpoint,
  request: Request,
): Promise<AsyncIterable<Anthropic.RawMessageStreamEvent>> {
  try {
    return await client.messages.create(bodyOf(endpoint, request), { signal: request.signal });
  } catch (error) {
    const said = error instanceof Error && 'status' in error && error.status === 400 ? error.message : '';
    if (!/max_tokens/.test(said) || /context/i.test(said) || endpoint.maxOutputTokens || outputLimits.has(endpoint))
      throw error;
    const named = said
      .match(/\b\d{4,5}\b/g)
      ?.map(Number)
      .find((tokens) => tokens < MAX_OUTPUT_TOKENS);
    outputLimits.set(endpoint, named ?? MODEST_OUTPUT_TOKENS);
    return open(client, endpoint, request);
  }
}

export const ask: Adapter = (options, endpoint, request) => {
  const key = endpoint.keyVariable.endsWith('_TOKEN') ? { apiKey: null, authToken: options.apiKey } : {};
  return askThrough(
    withoutEnvironment(() => new Anthropic({ ...options, ...key, streamIdleTimeout: null })),
    endpoint,
    request,
  );
};

function tokensOf(counts: Record<string, number>): Tokens | null {
  const { input_tokens = 0, output_tokens = 0, cache_read_input_tokens = 0, cache_creation_input_tokens = 0 } = counts;
  if (input_tokens + output_tokens === 0) return null;
  return {
    inputTokens: input_tokens + cache_read_input_tokens + cache_creation_input_tokens,
    outputTokens: output_tokens,
    cacheReadTokens: cache_read_input_tokens,
    cacheWriteTokens: cache_creation_input_tokens,
    ...(counts.ephemeral_1h_input_tokens && { longCacheWriteTokens: counts.ephemeral_1h_input_tokens }),
  };
}

/** Anthropic's Messages API. The stream is put together here, since the SDK's helper throws on a call that was cut off. */
export async function askThrough(client: Client, endpoint: Endpoint, request: Request): Promise<Completion> {
  const stream = await open(client, endpoint, request);
  const blocks = new Map<number, Anthropic.ContentBlock>();
  const inputs = new Map<Anthropic.ContentBlock, string>();
  const counts: Record<string, number> = {};
  const count = (usage: object | undefined): void => {
    for (const [name, value] of Object.entries(usage ?? {})) if (typeof value === 'number') counts[name] = value;
    request.onUsage?.(tokensOf(counts));
  };
  let stopReason: string | null = null;
  let refusal = '';
  for await (const event of stream) {
    if (event.type === 'message_start') count({ ...event.message.usage, ...event.message.usage?.cache_creation });
    if (event.type === 'content_block_start') blocks.set(event.index, event.content_block);
    if (event.type === 'message_delta') {
      count(event.usage);
      stopReason = event.delta.stop_reason;
      const details = event.delta.stop_details;
      refusal = [details?.category, details?.explanation].filter(Boolean).join(': ');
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
  return {
    stop: STOPS[stopReason] ?? 'malformed',
    text: refusal || content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n'),
    calls: content
      .filter((block) => block.type === 'tool_use')
      .map((block) => ({ id: block.id, name: block.name, arguments: argumentsOf(block) })),
    raw: content.map((block) =>
      block.type === 'tool_use' ? { ...block, input: argumentsOrEmpty(argumentsOf(block)) } : block,
    ),
    tokens: tokensOf(counts),
  };
}
