export type ToolDefinition = {
  name: string;
  description: string;
  parameters: { type: 'object'; [key: string]: unknown };
};

/** `arguments` is JSON text as the model wrote it, and may be malformed. */
export type ToolCall = { id: string; name: string; arguments: string };

/** All that is sent ahead of the first reply. It is stored, and never rendered again. */
export type Opening = { role: 'opening'; model: string; system: string; tools: ToolDefinition[]; text: string };

/** `raw` is the reply in the provider's own form, with its reasoning, to be sent back unchanged. `tokens` is the conversation's size with it. */
type Reply = { role: 'reply'; text: string; calls: ToolCall[]; raw: unknown; tokens?: number };
/** `digest` is the same for two results only if the same call has had the same answer. */
type ToolResult = { role: 'result'; callId: string; text: string; isError: boolean; digest?: string };
/** One that `joinsResult` is sent as a part of a result before it, as some models take no other message there. */
type Note = { role: 'note'; text: string; joinsResult?: boolean };
export type Message = Reply | ToolResult | Note;

export type Conversation = { opening: Opening; messages: Message[] };

export function asSent({ opening, messages }: Conversation): Conversation {
  const sent: Message[] = [];
  for (const message of messages) {
    const last = sent.at(-1);
    if (message.role === 'note' && message.joinsResult && last?.role === 'result')
      sent[sent.length - 1] = { ...last, text: `${last.text}\n\n${message.text}` };
    else sent.push(message);
  }
  return { opening, messages: sent };
}

const CHARS_PER_TOKEN = 4;

/** In tokens: what the provider last counted, and an estimate for the rest. */
export function sizeOf({ opening, messages }: Conversation): number {
  return messages.reduce(
    (tokens, message) =>
      message.role === 'reply'
        ? (message.tokens ?? tokens + JSON.stringify(message.raw).length / CHARS_PER_TOKEN)
        : tokens + message.text.length / CHARS_PER_TOKEN,
    (opening.system.length + opening.text.length) / CHARS_PER_TOKEN,
  );
}
