import OpenAI from 'openai';
import type { Message, ToolCall } from '../../core/conversation/conversation.ts';
import { StreamError } from './failures.ts';
import type { Adapter, Completion } from './model.ts';
import { soundArguments, withoutEnvironment } from './sdk.ts';

type ChatMessage = OpenAI.ChatCompletionMessageParam;
type Delta = OpenAI.ChatCompletionChunk.Choice.Delta;

/** Servers that reason add these to a reply, and want them back with it. */
type Reasoning = { reasoning_content?: string; reasoning_details?: unknown[] };
type Call = ToolCall & { extra_content?: unknown };

const STOPS: Partial<Record<string, Completion['stop']>> = { length: 'cutOff', content_filter: 'refusal' };

function messageOf(message: Message): ChatMessage {
  if (message.role === 'reply') return message.raw as ChatMessage;
  if (message.role === 'note') return { role: 'user', content: message.text };
  return { role: 'tool', tool_call_id: message.callId, content: message.text };
}

/** Puts a reply together from its pieces. Some servers give every call the index 0, or no id. */
class Draft {
  text = '';
  refusal = '';
  readonly calls: Call[] = [];
  readonly reasoning: Reasoning = {};
  readonly #open = new Map<number, Call>();

  add(delta: Delta & Reasoning): void {
    const { reasoning } = this;
    this.text += delta.content ?? '';
    this.refusal += delta.refusal ?? '';
    if (delta.reasoning_content)
      reasoning.reasoning_content = (reasoning.reasoning_content ?? '') + delta.reasoning_content;
    if (delta.reasoning_details?.length)
      reasoning.reasoning_details = [...(reasoning.reasoning_details ?? []), ...delta.reasoning_details];
    for (const piece of delta.tool_calls ?? []) {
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
}

/** Chat Completions, as Ollama, vLLM, llama.cpp and OpenRouter speak it. */
export const ask: Adapter = async (options, model, { conversation: { opening, messages }, signal }) => {
  const request = withoutEnvironment(() => new OpenAI(options)).chat.completions.create(
    {
      model,
      ...(opening.tools.length > 0 && {
        tools: opening.tools.map((tool) => ({ type: 'function' as const, function: tool })),
      }),
      messages: [
        { role: 'system', content: opening.system },
        { role: 'user', content: opening.text },
        ...messages.map(messageOf),
      ],
      stream: true,
      stream_options: { include_usage: true },
    },
    { signal },
  );
  const { data: stream, response } = await request.withResponse();
  if (response.headers.get('content-type')?.includes('application/json')) {
    const body: unknown = await response.json();
    const hasError = typeof body === 'object' && body !== null && 'error' in body;
    throw new StreamError('the server does not stream', hasError ? body.error : { code: 400 });
  }

  const draft = new Draft();
  let finish: string | undefined;
  let usage: OpenAI.CompletionUsage | undefined;
  for await (const chunk of stream) {
    const choice = chunk.choices?.[0];
    if (choice && 'error' in choice && choice.error) throw new StreamError('the reply failed', choice.error);
    draft.add(choice?.delta ?? {});
    finish = choice?.finish_reason || finish;
    usage = chunk.usage ?? usage;
  }
  if (finish === undefined || finish === 'error') throw new StreamError('the reply broke off');

  const calls = draft.calls.map((call, index) => ({ ...call, id: call.id || `call_${messages.length}_${index}` }));
  const tool_calls = calls.map(({ id, name, arguments: json, ...extra }) => ({
    id,
    type: 'function',
    function: { name, arguments: soundArguments(json) },
    ...extra,
  }));
  return {
    stop: draft.refusal ? 'refusal' : (STOPS[finish] ?? 'finished'),
    text: draft.text || draft.refusal,
    calls,
    raw: {
      role: 'assistant',
      content: draft.text || null,
      ...draft.reasoning,
      ...(calls.length > 0 && { tool_calls }),
    },
    tokens: {
      inputTokens: usage?.prompt_tokens ?? 0,
      outputTokens: usage?.completion_tokens ?? 0,
      cacheReadTokens: usage?.prompt_tokens_details?.cached_tokens ?? 0,
      cacheWriteTokens: usage?.prompt_tokens_details?.cache_write_tokens ?? 0,
    },
  };
};
