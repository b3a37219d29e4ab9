// The three wire protocols: what the real APIs refuse, and how they stream a reply of `{ text, calls, stop, usage }`.
import { createHash } from 'node:crypto';
import { crc32 } from 'node:zlib';

const USAGE = { input: 1000, cached: 600, output: 50 };

const unmarked = (value) => JSON.stringify(value, (key, part) => (key === 'cache_control' ? undefined : part));
/** Thinking is bound to all that came before it. */
const signatureOf = ({ system, tools }, earlier) =>
  createHash('sha256')
    .update(unmarked([system, tools, earlier]))
    .digest('hex');
const sampling = (body) =>
  ['temperature', 'top_p', 'top_k'].some((name) => name in body) && 'This model takes no sampling parameter.';
const unanswered = (calls, results) => calls.some((id) => !results.includes(id)) && 'A call has no result.';

const messages = {
  path: /\/messages$|:streamRawPredict$|\/invoke-with-response-stream$/,
  results: (body) => body.messages.flatMap(({ content }) => content).filter(({ type }) => type === 'tool_result'),
  refusal(body) {
    const blocks = body.messages.flatMap(({ content }) => content);
    const isUnbound = ({ role, content }, index) =>
      role === 'assistant' && content[0].signature !== signatureOf(body, body.messages.slice(0, index));
    return (
      sampling(body) ||
      (body.messages.at(-1).role !== 'user' && 'This model takes no prefill.') ||
      (blocks.some(({ type, text }) => type === 'text' && text.trim() === '') && 'A text block is empty.') ||
      (body.messages.some(isUnbound) && 'A thinking block does not belong to this conversation.') ||
      unanswered(
        blocks.flatMap(({ type, id }) => (type === 'tool_use' ? id : [])),
        messages.results(body).map((result) => result.tool_use_id),
      )
    );
  },
  events(body, { text, calls = [], stop, details, usage = USAGE }) {
    const pieces = [
      [
        { type: 'thinking', thinking: '', signature: '' },
        { type: 'signature_delta', signature: signatureOf(body, body.messages) },
      ],
      ...(text
        ? [
            [
              { type: 'text', text: '' },
              { type: 'text_delta', text },
            ],
          ]
        : []),
      ...calls.map(({ id, tool, args }) => [
        { type: 'tool_use', id, name: tool, input: {} },
        { type: 'input_json_delta', partial_json: JSON.stringify(args) },
      ]),
    ];
    const stop_reason = { cutOff: 'max_tokens' }[stop] ?? stop ?? (calls.length > 0 ? 'tool_use' : 'end_turn');
    const counts = usage ? { input_tokens: usage.input - usage.cached, cache_read_input_tokens: usage.cached } : {};
    return [
      {
        type: 'message_start',
        message: {
          id: `msg_${body.messages.length}`,
          role: 'assistant',
          model: body.model,
          content: [],
          usage: counts,
        },
      },
      ...pieces.flatMap(([content_block, delta], index) => [
        { type: 'content_block_start', index, content_block },
        { type: 'content_block_delta', index, delta },
        { type: 'content_block_stop', index },
      ]),
      { type: 'message_delta', delta: { stop_reason, stop_details: details }, usage: { output_tokens: usage?.output } },
      { type: 'message_stop' },
    ];
  },
};

const responses = {
  path: /\/responses$/,
  results: ({ input }) => input.filter(({ type }) => type === 'function_call_output'),
  refusal(body) {
    const isOrphan = ({ type }, index) =>
      type === 'reasoning' && !/^(message|function_call)$/.test(body.input[index + 1]?.type);
    const calls = body.input.flatMap(({ type, call_id }) => (type === 'function_call' ? call_id : []));
    return (
      sampling(body) ||
      (body.prompt_cache_key?.length > 64 && 'The cache key is too long.') ||
      (body.input.some(isOrphan) && 'Reasoning came without the item that follows it.') ||
      (calls.length > 0 &&
        !body.input.some((item) => item.encrypted_content) &&
        'A call came without its reasoning.') ||
      unanswered(
        calls,
        responses.results(body).map((result) => result.call_id),
      )
    );
  },
  events(body, { text, calls = [], stop, usage = USAGE }) {
    const output = [
      { type: 'reasoning', id: `rs_${body.input.length}`, summary: [], encrypted_content: 'sealed' },
      ...(text ? [{ type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] }] : []),
      ...calls.map(({ id, tool, args }) => ({
        type: 'function_call',
        call_id: id,
        name: tool,
        arguments: JSON.stringify(args),
      })),
    ];
    const status = stop ? 'incomplete' : 'completed';
    const response = {
      id: 'resp',
      status,
      output,
      incomplete_details: stop && { reason: { cutOff: 'max_output_tokens' }[stop] ?? stop },
      usage: usage && {
        input_tokens: usage.input,
        output_tokens: usage.output,
        total_tokens: usage.input + usage.output,
        input_tokens_details: { cached_tokens: usage.cached },
      },
    };
    return [
      ...output.map((item) => ({ type: 'response.output_item.done', item })),
      { type: `response.${status}`, response },
    ];
  },
};

const chat = {
  path: /\/chat\/completions$/,
  results: (body) => body.messages.filter(({ role }) => role === 'tool'),
  refusal(body) {
    const replies = body.messages.filter(({ role }) => role === 'assistant');
    const followsResult = ({ role }, index) => role === 'user' && body.messages[index - 1].role === 'tool';
    return (
      sampling(body) ||
      (body.model.includes('mistral') && body.messages.some(followsResult) && 'A user message follows a result.') ||
      (body.model.includes('deepseek') &&
        replies.some((one) => !('reasoning_content' in one)) &&
        'A reply lacks its reasoning.') ||
      (replies.some((one) => !one.content && !one.tool_calls) && 'A reply is empty.') ||
      unanswered(
        replies.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id)),
        chat.results(body).map((result) => result.tool_call_id),
      )
    );
  },
  events(_, { text, calls = [], stop, deltas = [], usage = USAGE }) {
    const tool_calls = calls.map(({ id, tool, args }, index) => ({
      index,
      id,
      function: { name: tool, arguments: JSON.stringify(args) },
    }));
    const finish_reason = { cutOff: 'length' }[stop] ?? stop ?? (calls.length > 0 ? 'tool_calls' : 'stop');
    const counts = usage && {
      prompt_tokens: usage.input,
      completion_tokens: usage.output,
      prompt_tokens_details: { cached_tokens: usage.cached },
      ...usage.more,
    };
    return [
      ...[...deltas, { content: text, tool_calls }].map((delta) => ({ choices: [{ index: 0, delta }] })),
      { choices: [{ index: 0, delta: {}, finish_reason }], usage: counts },
    ];
  },
};

export const PROTOCOLS = { messages, responses, chat };

export const framesOf = (events) =>
  events.map((event) => `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`).join('');

const uint32 = (value) => Buffer.from(Uint32Array.of(value).buffer).swap32();
const checked = (...parts) => Buffer.concat([...parts, uint32(crc32(Buffer.concat(parts)))]);
const header = (name, value) =>
  Buffer.from([name.length, ...Buffer.from(name), 7, 0, value.length, ...Buffer.from(value)]);

/** Bedrock wraps each event in a binary frame: two lengths, the headers and the payload, with a checksum after the lengths and at the end. */
export function awsFramesOf(events) {
  const headers = Buffer.concat([header(':message-type', 'event'), header(':event-type', 'chunk')]);
  const frames = events.map((event) => {
    const payload = Buffer.from(JSON.stringify({ bytes: Buffer.from(JSON.stringify(event)).toString('base64') }));
    return checked(checked(uint32(16 + headers.length + payload.length), uint32(headers.length)), headers, payload);
  });
  return Buffer.concat(frames);
}
