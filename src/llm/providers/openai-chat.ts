import OpenAI from 'openai';
import type { Message, ToolCall } from '../../core/conversation/conversation.ts';
import { StreamError } from './failures.ts';
import {
  type Adapter,
  type Completion,
  cacheMarkOf,
  type Endpoint,
  type Request,
  soundArguments,
  type Tokens,
  withFields,
  withoutEnvironment,
} from './model.ts';

// Puts a reply of Chat Completions together from its pieces, in the forms that its many servers give them.

type Detail = { type?: string; index?: number; text?: string; summary?: string; [field: string]: unknown };
/** Mistral's content is a list, in which its thinking is a list again. */
type Part = { type: string; text?: string; thinking?: Part[] };

/** Servers that reason add these to a reply, and want them back with it. */
type Reasoning = { reasoning?: string; reasoning_content?: string; reasoning_details?: Detail[] };
type Delta = Omit<OpenAI.ChatCompletionChunk.Choice.Delta, 'content'> &
  Reasoning & { content?: string | Part[] | null };
type Call = ToolCall & { extra_content?: unknown };

const textOf = (parts: readonly Part[]): string => parts.map(({ text = '' }) => text).join('');

class ChatReply {
  text = '';
  refusal = '';
  readonly calls: Call[] = [];
  readonly reasoning: Reasoning = {};
  #thinking = '';
  readonly #open = new Map<number, Call>();

  add(delta: Delta): void {
    const parts = Array.isArray(delta.content) ? delta.content : [{ type: 'text', text: delta.content ?? '' }];
    this.text += textOf(parts);
    this.#thinking += textOf(parts.flatMap(({ thinking = [] }) => thinking));
    this.refusal += delta.refusal ?? '';
    for (const field of ['reasoning', 'reasoning_content'] as const)
      if (delta[field]) this.reasoning[field] = (this.reasoning[field] ?? '') + delta[field];
    for (const piece of delta.reasoning_details ?? []) this.#addDetail(piece);
    for (const piece of delta.tool_calls ?? []) this.#addToCall(piece);
  }

  /** As it is to be sent back. */
  get content(): string | Part[] | null {
    if (this.#thinking === '') return this.text || null;
    const thinking = { type: 'thinking', thinking: [{ type: 'text', text: this.#thinking }] };
    return [thinking, ...(this.text ? [{ type: 'text', text: this.text }] : [])];
  }

  /** One block of thinking comes in many pieces, with its signature in the last. Encrypted ones come whole. */
  #addDetail(piece: Detail): void {
    this.reasoning.reasoning_details ??= [];
    const details = this.reasoning.reasoning_details;
    const last = details.at(-1);
    if (
      !last ||
      last.type !== piece.type ||
      last.index !== piece.index ||
      'data' in piece ||
      (last.signature && piece.text)
    ) {
      details.push({ ...piece });
      return;
    }
    for (const [field, value] of Object.entries(piece))
      if (value) last[field] = field === 'text' || field === 'summary' ? `${last[field] ?? ''}${value}` : value;
  }

  /** Some servers give every call the index 0, or no id. */
  #addToCall(piece: OpenAI.ChatCompletionChunk.Choice.Delta.ToolCall): void {
    let call = this.#open.get(piece.index);
    if (!call || (piece.id && piece.id !== call.id && piece.function?.name)) {
      call = { id: piece.id ?? '', name: '', arguments: '' };
      this.#open.set(piece.index, call);
      this.calls.push(call);
    }
    call.name ||= piece.function?.name ?? '';
    call.arguments += piece.function?.arguments ?? '';
    if ('extra_content' in piece) call.extra_content = piece.extra_content;
  }
}

type ChatMessage = OpenAI.ChatCompletionMessageParam;
type Usage = OpenAI.CompletionUsage & { prompt_cache_hit_tokens?: number; cached_tokens?: number; cost?: unknown };

/** Only these mean a whole reply. Any that is not listed at all is taken for a malformed one. */
const WHOLE = /^(stop|tool_calls?|function_call|tool_use|end(_turn)?|eos(_token)?|stop_sequence)$/i;
const OUTAGE = /^(error|network_error|aborted|insufficient_system_resource)$/;
const STOPS: Partial<Record<string, Completion['stop']>> = {
  length: 'cutOff',
  max_tokens: 'cutOff',
  model_length: 'contextFull',
  content_filter: 'refusal',
  refusal: 'refusal',
};
/** These want the field on every reply, if only empty. */
const NEEDS_REASONING = /deepseek|kimi/i;

function messageOf(message: Message): ChatMessage {
  if (message.role === 'reply') return message.raw as ChatMessage;
  if (message.role === 'note') return { role: 'user', content: message.text };
  return { role: 'tool', tool_call_id: message.callId, content: message.text };
}

/** A gateway passes marks on to Claude: one after the system prompt, and one after the last message. */
function messagesOf({ name }: Endpoint, request: Request): ChatMessage[] {
  const { opening, messages } = request.conversation;
  const all: ChatMessage[] = [
    { role: 'system', content: opening.system },
    { role: 'user', content: opening.text },
    ...messages.map(messageOf),
  ];
  const mark = /claude/i.test(name) && cacheMarkOf(request);
  return all.map((message, index) =>
    mark &&
    (index === 0 || index === all.length - 1) &&
    message.role !== 'function' &&
    typeof message.content === 'string'
      ? { ...message, content: [{ type: 'text', text: message.content, ...mark }] }
      : message,
  );
}

function bodyOf(endpoint: Endpoint, request: Request): OpenAI.ChatCompletionCreateParamsStreaming {
  const { name: model, provider, effort, maxOutputTokens } = endpoint;
  const { tools } = request.conversation.opening;
  return withFields(
    {
      model,
      ...(effort && (provider.effortFields?.(effort) ?? { reasoning_effort: effort })),
      ...(maxOutputTokens && {
        [provider.protocol === 'responses' ? 'max_completion_tokens' : 'max_tokens']: maxOutputTokens,
      }),
      ...(tools.length > 0 && { tools: tools.map((tool) => ({ type: 'function' as const, function: tool })) }),
      messages: messagesOf(endpoint, request),
      stream: true,
      stream_options: { include_usage: true },
    },
    endpoint,
  );
}

/** Gemini counts its thinking only in the total. */
function tokensOf(usage: Usage | undefined): Tokens | null {
  if (!usage?.prompt_tokens) return null;
  const { prompt_tokens, completion_tokens = 0, total_tokens = 0, prompt_tokens_details: details, cost } = usage;
  return {
    inputTokens: prompt_tokens,
    outputTokens: Math.max(completion_tokens, total_tokens - prompt_tokens),
    cacheReadTokens: details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens ?? 0,
    cacheWriteTokens: details?.cache_write_tokens ?? 0,
    ...(typeof cost === 'number' && cost >= 0 && { costUsd: cost }),
  };
}

/** Chat Completions, as OpenRouter, Gemini, Ollama, vLLM and llama.cpp speak it. */
export const ask: Adapter = async (options, endpoint, request) => {
  const { data: stream, response } = await withoutEnvironment(() => new OpenAI(options))
    .chat.completions.create(bodyOf(endpoint, request), { signal: request.signal })
    .withResponse();
  if (response.headers.get('content-type')?.includes('application/json')) {
    const body: unknown = await response.json();
    const hasError = typeof body === 'object' && body !== null && 'error' in body;
    throw new StreamError('the server does not stream', hasError ? body.error : { code: 400 });
  }

  const reply = new ChatReply();
  let finish: string | undefined;
  let usage: Usage | undefined;
  for await (const chunk of stream) {
    usage = chunk.usage ?? usage;
    request.onUsage?.(tokensOf(usage));
    const choice = chunk.choices?.[0];
    if (choice && 'error' in choice && choice.error) throw new StreamError('the reply failed', choice.error);
    reply.add(choice?.delta ?? {});
    finish = choice?.finish_reason || finish;
  }
  if (finish === undefined || OUTAGE.test(finish))
    throw new StreamError(`the reply broke off${finish ? ` (${finish})` : ''}`);

  const turn = request.conversation.messages.length;
  const calls = reply.calls.map((call, index) => ({ ...call, id: call.id || `call_${turn}_${index}` }));
  const tool_calls = calls.map(({ id, name, arguments: json, ...extra }) => ({
    id,
    type: 'function',
    function: { name, arguments: soundArguments(json) },
    ...extra,
  }));
  return {
    stop: reply.refusal ? 'refusal' : WHOLE.test(finish) ? 'finished' : (STOPS[finish] ?? 'malformed'),
    text: reply.refusal || reply.text,
    calls,
    raw: {
      role: 'assistant',
      content: reply.content,
      ...(NEEDS_REASONING.test(endpoint.name) && !reply.reasoning.reasoning && { reasoning_content: '' }),
      ...reply.reasoning,
      ...(calls.length > 0 && { tool_calls }),
    },
    tokens: tokensOf(usage),
  };
};
