// Puts a reply of Chat Completions together from its pieces, in the forms that its many servers give them.
import type OpenAI from 'openai';
import type { ToolCall } from '../../core/conversation/conversation.ts';

type Detail = { type?: string; index?: number; text?: string; summary?: string; [field: string]: unknown };
/** Mistral's content is a list, in which its thinking is a list again. */
type Part = { type: string; text?: string; thinking?: Part[] };

/** Servers that reason add these to a reply, and want them back with it. */
type Reasoning = { reasoning?: string; reasoning_content?: string; reasoning_details?: Detail[] };
type Delta = Omit<OpenAI.ChatCompletionChunk.Choice.Delta, 'content'> &
  Reasoning & { content?: string | Part[] | null };
type Call = ToolCall & { extra_content?: unknown };

const textOf = (parts: readonly Part[]): string => parts.map(({ text = '' }) => text).join('');

export class ChatReply {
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
