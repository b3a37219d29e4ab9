export type ToolDefinition = {
  name: string;
  description: string;
  parameters: { type: 'object'; [key: string]: unknown };
};

/** `arguments` is JSON text as the model wrote it, and may be malformed. */
export type ToolCall = { id: string; name: string; arguments: string };

/** All that is sent ahead of the first reply. It is stored, and never rendered again. */
export type Opening = { role: 'opening'; model: string; system: string; tools: ToolDefinition[]; text: string };

/** `raw` is the reply in the provider's own form, with its reasoning, to be sent back unchanged. */
type Reply = { role: 'reply'; text: string; calls: ToolCall[]; raw: unknown };
type ToolResult = { role: 'result'; callId: string; text: string; isError: boolean };
type Note = { role: 'note'; text: string };
export type Message = Reply | ToolResult | Note;

export type Conversation = { opening: Opening; messages: Message[] };
