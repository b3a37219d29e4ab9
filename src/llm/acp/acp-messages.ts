// What the engine reads of an agent's messages. All else in them is passed over, so a newer agent is still understood.
import { z } from 'zod';
import type { Observer, Reported, ToolUse } from './agent.ts';

const MAX_KNOWN_CALLS = 1000;
const PATH_ARGUMENT = /^(file_?|absolute_?|dir_?|parent_?)?(path|dir)$/i;

const loose = <Type extends z.ZodType>(type: Type) => type.optional().catch(undefined);
const amount = loose(z.number().min(0).max(1e12));
const places = loose(z.array(z.object({ path: loose(z.string()) })));

const Call = z.object({
  toolCallId: z.string().catch(''),
  kind: loose(z.string()),
  title: loose(z.string()),
  status: loose(z.string()),
  locations: places,
  content: places,
  rawInput: loose(z.record(z.string(), z.unknown())),
});
type Call = z.infer<typeof Call>;

export const Update = z
  .object({
    update: z.discriminatedUnion('sessionUpdate', [
      z.object({ sessionUpdate: z.literal('agent_message_chunk'), content: z.object({ text: z.string() }) }),
      Call.extend({ sessionUpdate: z.enum(['tool_call', 'tool_call_update']) }),
      z.object({
        sessionUpdate: z.literal('usage_update'),
        used: amount,
        cost: loose(z.object({ amount, currency: z.literal('USD') })),
      }),
    ]),
  })
  .nullable()
  .catch(null);

export const PermissionRequest = z.object({
  toolCall: Call,
  options: z.array(z.object({ optionId: z.string(), kind: z.string() })),
});

const Usage = z.object({ totalTokens: amount, inputTokens: amount, outputTokens: amount, thoughtTokens: amount });
export const PromptResult = z
  .object({ stopReason: z.string().catch(''), usage: loose(Usage) })
  .catch({ stopReason: '' });

/** Agents differ on whether cached tokens count as input, but not on the total. */
export function reportedIn({
  totalTokens = 0,
  inputTokens = 0,
  outputTokens = 0,
  thoughtTokens = 0,
}: z.infer<typeof Usage>): Reported {
  const output = outputTokens + (totalTokens >= inputTokens + outputTokens + thoughtTokens ? thoughtTokens : 0);
  return { inputTokens: Math.max(inputTokens, totalTokens - output), outputTokens: output };
}

/** Follows one session. A call is described bit by bit, so it is reported once it runs, or has ended. */
export class Session {
  readonly #observer: Observer;
  readonly #calls = new Map<string, ToolUse & { isReported: boolean }>();

  constructor(observer: Observer) {
    this.#observer = observer;
  }

  follow(message: z.infer<typeof Update>): void {
    const update = message?.update;
    this.#observer.stirred();
    if (update?.sessionUpdate === 'agent_message_chunk') this.#observer.said(update.content.text);
    else if (update?.sessionUpdate === 'usage_update')
      this.#observer.reported({ inputTokens: update.used, costUsd: update.cost?.amount });
    else if (update) {
      const tool = this.#describe(update);
      if (tool.isReported || update.status === undefined || update.status === 'pending') return;
      tool.isReported = true;
      this.#observer.used(tool);
    }
  }

  /** Nothing is granted or denied "always", as the agent might store that in the user's own settings. */
  answer({ toolCall, options }: z.infer<typeof PermissionRequest>): string | undefined {
    this.#observer.stirred();
    const idOf = (kind: string): string | undefined => options.find((option) => option.kind === kind)?.optionId;
    const tool = this.#describe(toolCall);
    const isAllowed = this.#observer.permits(tool, idOf('allow_once') !== undefined);
    tool.isReported ||= !isAllowed;
    return idOf(isAllowed ? 'allow_once' : 'reject_once');
  }

  #describe({
    toolCallId,
    kind,
    title,
    locations = [],
    content = [],
    rawInput = {},
  }: Call): ToolUse & { isReported: boolean } {
    const known = this.#calls.get(toolCallId) ?? { kind: 'other', title: '', paths: [], isReported: false };
    const given = Object.entries(rawInput).flatMap(([name, value]) =>
      PATH_ARGUMENT.test(name) && typeof value === 'string' ? [value] : [],
    );
    const paths = [...known.paths, ...[...locations, ...content].flatMap(({ path }) => path ?? []), ...given];
    const tool = { ...known, kind: kind ?? known.kind, title: title ?? known.title, paths: [...new Set(paths)] };
    this.#calls.set(toolCallId, tool);
    const [oldest = ''] = this.#calls.keys();
    if (this.#calls.size > MAX_KNOWN_CALLS) this.#calls.delete(oldest);
    return tool;
  }
}
