// What the engine reads of an agent's messages. All else in them is passed over, so a newer agent is still understood.
import { z } from 'zod';
import type { Observer, Reported, ToolUse } from './agent.ts';

const MAX_KNOWN_CALLS = 1000;
const LAST_WORDS_CHARS = 1000;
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
      z.object({
        sessionUpdate: z.literal('session_info_update'),
        _meta: z.object({ codex: z.object({ threadStatus: z.object({ type: z.literal('systemError') }) }) }),
      }),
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

const Usage = z.object({
  totalTokens: amount,
  inputTokens: amount,
  outputTokens: amount,
  thoughtTokens: amount,
  cachedReadTokens: amount,
});
export const PromptResult = z
  .object({ stopReason: z.string().catch(''), usage: loose(Usage) })
  .catch({ stopReason: '' });

/** Agents differ on whether cached tokens count as input, but not on the total. */
export function reportedIn({
  totalTokens = 0,
  inputTokens = 0,
  outputTokens = 0,
  thoughtTokens = 0,
  cachedReadTokens = 0,
}: z.infer<typeof Usage>): Reported {
  const output = outputTokens + (totalTokens >= inputTokens + outputTokens + thoughtTokens ? thoughtTokens : 0);
  return {
    inputTokens: Math.max(inputTokens, totalTokens - output),
    outputTokens: output,
    cacheReadTokens: cachedReadTokens,
  };
}

/** `wasDenied` is set once a permission for it has been refused. */
type KnownCall = ToolUse & { isReported: boolean; wasDenied: boolean; status?: string };

/** Follows one session. A call is described bit by bit, so it is reported once it runs, or has ended. */
export class Session {
  readonly #observer: Observer;
  readonly #calls = new Map<string, KnownCall>();
  /** Unset while a resumed session may be telling its history again. */
  hasBegun = false;
  /** `lastWords` are those since its last call. Codex reports an outage only by `hasSystemError`, and ends as usual. */
  turn = { lastWords: '', hasSystemError: false, wasDenied: false };

  constructor(observer: Observer) {
    this.#observer = observer;
  }

  beginTurn(): void {
    this.hasBegun = true;
    this.turn = { lastWords: '', hasSystemError: false, wasDenied: false };
  }

  /** A call that was started without a question, and was never said to have ended, has run too. */
  end(): void {
    for (const call of this.#calls.values())
      if (call.status === 'in_progress' && !call.wasDenied) this.#observer.ran(call);
  }

  follow(message: z.infer<typeof Update>): void {
    const update = message?.update;
    this.#observer.stirred();
    if (!this.hasBegun) return;
    if (update?.sessionUpdate === 'agent_message_chunk') {
      this.turn.lastWords = (this.turn.lastWords + update.content.text).slice(-LAST_WORDS_CHARS);
      this.#observer.said(update.content.text);
    } else if (update?.sessionUpdate === 'session_info_update')
      Object.assign(this.turn, { hasSystemError: true, lastWords: '' });
    else if (update?.sessionUpdate === 'usage_update')
      this.#observer.reported({ inputTokens: update.used, costUsd: update.cost?.amount });
    else if (update) {
      const tool = this.#describe(update);
      if (update.sessionUpdate === 'tool_call') Object.assign(this.turn, { lastWords: '', hasSystemError: false });
      if (update.status === 'completed' || (update.status === 'failed' && !tool.wasDenied)) this.#observer.ran(tool);
      tool.status = update.status ?? tool.status;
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
    tool.wasDenied = !isAllowed;
    this.turn.wasDenied ||= !isAllowed;
    return idOf(isAllowed ? 'allow_once' : 'reject_once');
  }

  #describe({ toolCallId, kind, title, locations = [], content = [], rawInput = {} }: Call): KnownCall {
    const known = this.#calls.get(toolCallId) ?? {
      kind: 'other',
      title: '',
      paths: [],
      isReported: false,
      wasDenied: false,
    };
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
