import type { Message, ToolCall } from '../../core/conversation/conversation.ts';

/** Durations differ from run to run, and the engine's own additions from call to call. */
const essenceOf = (result: string): string =>
  (result.split(/\n\n(?:<project_conventions |\[You have made)/)[0] ?? '').replace(
    /[\d.]+ ?(ms|s)\b|duration_ms.*|\d\d:\d\d:\d\d/g,
    '',
  );

/** Whether a conversation has had this call before, with this result. */
export function isRepeat(messages: readonly Message[], { name, arguments: json }: ToolCall, result: string): boolean {
  let open: ToolCall[] = [];
  return messages.some((message) => {
    if (message.role === 'reply') open = [...message.calls];
    const call = message.role === 'result' ? open.shift() : undefined;
    return call?.name === name && call.arguments === json && essenceOf(message.text) === essenceOf(result);
  });
}
