import { createHash } from 'node:crypto';
import OpenAI from 'openai';
import type { Message } from '../../core/conversation/conversation.ts';
import { StreamError } from './failures.ts';
import { type Adapter, type Completion, soundArguments, type Tokens, withFields, withoutEnvironment } from './model.ts';

type Item = OpenAI.Responses.ResponseInputItem;

/** These older families do not reason, and reject a request for their reasoning. */
const WITHOUT_REASONING = /^(gpt-[34]|chatgpt-)/;

function itemsOf(message: Message): Item[] {
  if (message.role === 'reply') return message.raw as Item[];
  if (message.role === 'note') return [{ role: 'user', content: message.text }];
  return [{ type: 'function_call_output', call_id: message.callId, output: message.text }];
}

const tokensOf = (usage: OpenAI.Responses.Response['usage']): Tokens | null =>
  usage
    ? {
        inputTokens: usage.input_tokens ?? 0,
        outputTokens: usage.output_tokens ?? 0,
        cacheReadTokens: usage.input_tokens_details?.cached_tokens ?? 0,
        cacheWriteTokens: usage.input_tokens_details?.cache_write_tokens ?? 0,
      }
    : null;

function completionOf({ status, output, usage, incomplete_details }: OpenAI.Responses.Response): Completion {
  const parts = output.flatMap((item) => (item.type === 'message' ? item.content : []));
  const isRefusal = incomplete_details?.reason === 'content_filter' || parts.some((part) => part.type === 'refusal');
  // Some compatible servers give no reason for a reply that reached the output limit.
  const isCutOff =
    status === 'incomplete' && (incomplete_details?.reason ?? 'max_output_tokens') === 'max_output_tokens';
  // Reasoning with nothing after it cannot be sent back.
  const whole = output.slice(0, output.findLastIndex((item) => item.type !== 'reasoning') + 1);
  return {
    stop: isRefusal ? 'refusal' : isCutOff ? 'cutOff' : status === 'completed' ? 'finished' : 'malformed',
    text: parts.map((part) => (part.type === 'refusal' ? part.refusal : part.text)).join('\n'),
    calls: output
      .filter((item) => item.type === 'function_call')
      .map((item) => ({ id: item.call_id, name: item.name, arguments: item.arguments })),
    raw: whole.map((item) =>
      item.type === 'function_call' ? { ...item, arguments: soundArguments(item.arguments) } : item,
    ),
    tokens: tokensOf(usage),
  };
}

/** OpenAI's Responses API, with nothing stored on their side. The raw stream has none of the fields that the SDK's parser adds. */
export const ask: Adapter = async (
  options,
  endpoint,
  { conversation: { opening, messages }, cache, signal, onUsage },
) => {
  const { name: model, effort, maxOutputTokens } = endpoint;
  const cacheKey = createHash('sha256')
    .update(opening.system + opening.text)
    .digest('base64url');
  const stream = await withoutEnvironment(() => new OpenAI(options)).responses.create(
    withFields<OpenAI.Responses.ResponseCreateParamsStreaming>(
      {
        model,
        ...(effort && { reasoning: { effort: effort as OpenAI.ReasoningEffort } }),
        ...(maxOutputTokens && { max_output_tokens: maxOutputTokens }),
        ...(cache !== 'off' && { prompt_cache_key: cacheKey }),
        instructions: opening.system,
        ...(opening.tools.length > 0 && {
          tools: opening.tools.map((tool) => ({ type: 'function' as const, ...tool, strict: false })),
        }),
        input: [{ role: 'user', content: opening.text }, ...messages.flatMap(itemsOf)],
        store: false,
        ...(WITHOUT_REASONING.test(model) ? {} : { include: ['reasoning.encrypted_content'] }),
        stream: true,
      },
      endpoint,
    ),
    { signal },
  );
  const items: OpenAI.Responses.ResponseOutputItem[] = [];
  for await (const event of stream) {
    if ('response' in event) onUsage?.(tokensOf(event.response?.usage));
    if (event.type === 'error') throw new StreamError(event.message, event);
    if (event.type === 'response.failed') throw new StreamError('the reply failed', event.response.error);
    if (event.type === 'response.output_item.done') items.push(event.item);
    if (event.type === 'response.completed' || event.type === 'response.incomplete') {
      return completionOf({
        status: event.type === 'response.completed' ? 'completed' : 'incomplete',
        ...event.response,
        output: event.response.output?.length ? event.response.output : items,
      });
    }
  }
  throw new StreamError('the reply broke off');
};
