import type { AttemptKey } from '../../../machines/shared/keys.ts';
import type { Role } from '../../../machines/shared/vocabulary.ts';
import type { Message } from '../../core/conversation/conversation.ts';
import { LineSplitter } from '../../core/text/excerpt.ts';
import { oneLine, printable } from '../../core/text/printable.ts';
import type { Reported, ToolUse } from '../../llm/acp/agent.ts';
import type { LogEvent } from '../../persistence/run/events.ts';
import type { ConversationKey } from '../../persistence/run/tables/messages.ts';
import { inAttempt, type RunScope } from '../shared/scope.ts';

const REPLY_CHARS = 20_000;
/** Of one session, this many lines of talk and this many uses of a tool are stored. */
const MAX_LINES = 200;
const MAX_USES = 2000;

/** Stores an agent's session as it goes. Each part is stored at once, so that it shows, and is paid for even after a crash. */
export class Transcript {
  readonly #scope: RunScope;
  readonly #key: ConversationKey;
  readonly #root: string;
  readonly #lines = new LineSplitter(2000, (line) => this.#showLine(line));
  readonly #charged = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, costUsd: 0 };
  #reply = '';
  #lastReply = '';
  #shownLines = 0;
  #uses = 0;
  isCostKnown = false;
  /** Set if the agent could resume this session. */
  session: string | null = null;

  constructor(
    scope: RunScope,
    key: AttemptKey & { role: Role },
    root: string,
    opening: { model: string; system: string; text: string },
  ) {
    const { store } = scope;
    this.#scope = scope;
    this.#root = root;
    this.#key = { ...key, conversation: store.messages.nextNumber(key, key.role) };
    store.journal.commit(() => {
      store.messages.add(this.#key, { role: 'opening', tools: [], ...opening });
      if (key.role === 'author') store.attempts.note(key, { model: opening.model });
    });
  }

  said(text: string): void {
    // More is held than is kept, so that a key is masked before a cut could leave half of it.
    this.#reply = (this.#reply + text).slice(-2 * REPLY_CHARS);
    if (this.#shownLines < MAX_LINES) this.#lines.write(text);
  }

  used(tool: ToolUse): void {
    const { kind, subject } = this.#wordsFor(tool);
    this.#endReply();
    this.#storeUse(
      { role: 'reply', text: '', calls: [{ id: '', name: kind, arguments: JSON.stringify({ subject }) }], raw: null },
      { type: 'tool.used', ...this.#inAttempt, tool: kind, subject, isRefused: false },
    );
  }

  asked(tool: ToolUse, why: string | null): void {
    const [{ kind, subject }, denial] = [this.#wordsFor(tool), why && this.#line(why)];
    this.#endReply();
    this.#storeUse(
      {
        role: 'note',
        text: `Permission to ${kind} ${subject}: ${denial === null ? 'granted once' : `denied, as ${denial}`}`,
      },
      { type: 'agent.asked', ...this.#inAttempt, tool: kind, subject, denial },
    );
  }

  /** Each figure is a total so far, or else a lower bound on it. */
  reported({ inputTokens = 0, outputTokens = 0, cacheReadTokens = 0, costUsd }: Reported): void {
    const { store } = this.#scope;
    const growth = (name: keyof Reported, total: number): number => {
      const more = Math.max(0, total - this.#charged[name]);
      this.#charged[name] += more;
      return more;
    };
    const tokens = {
      inputTokens: growth('inputTokens', Math.round(inputTokens)),
      outputTokens: growth('outputTokens', Math.round(outputTokens)),
    };
    const cached = growth('cacheReadTokens', Math.round(Math.min(cacheReadTokens, inputTokens)));
    const usd = growth('costUsd', costUsd ?? 0);
    this.isCostKnown ||= costUsd !== undefined;
    if (tokens.inputTokens + tokens.outputTokens + cached + usd === 0) return;
    store.journal.commit(() => {
      store.attempts.charge(this.#key, { ...tokens, cacheReadTokens: cached, costUsd: usd });
      store.journal.log({ type: 'model.replied', ...this.#inAttempt, ...tokens });
    });
  }

  get hasReported(): boolean {
    return this.#charged.inputTokens + this.#charged.outputTokens > 0;
  }

  /** Gives the agent's last words. */
  end(): string {
    this.#endReply();
    return this.#lastReply;
  }

  get #inAttempt(): AttemptKey {
    return inAttempt(this.#scope.store, this.#key);
  }

  #safe(text: string): string {
    return this.#scope.secrets.mask(printable(text)).replaceAll(`${this.#root}/`, '').toWellFormed();
  }

  #line(text: string): string {
    return oneLine(this.#safe(text));
  }

  #wordsFor({ kind, title, paths }: ToolUse): { kind: string; subject: string } {
    const files = [...new Set(paths.map((path) => this.#safe(path)))].join(', ');
    return { kind: oneLine(kind, 40), subject: this.#line((kind === 'execute' ? title : files) || title) };
  }

  #showLine(line: string): void {
    const [{ journal }, text] = [this.#scope.store, this.#line(line)];
    if (text !== '' && this.#shownLines++ < MAX_LINES)
      journal.commit(() => journal.log({ type: 'agent.said', ...this.#inAttempt, text }));
  }

  #endReply(): void {
    const { store } = this.#scope;
    const text = this.#safe(this.#reply).slice(-REPLY_CHARS).toWellFormed().trim();
    this.#reply = '';
    this.#lines.end();
    if (text === '') return;
    this.#lastReply = text;
    if (this.#uses <= MAX_USES)
      store.journal.commit(() => store.messages.add(this.#key, { role: 'reply', text, calls: [], raw: null }));
  }

  #storeUse(message: Message, event: LogEvent): void {
    const { store } = this.#scope;
    if (++this.#uses > MAX_USES) return;
    store.journal.commit(() => {
      store.messages.add(this.#key, message);
      store.journal.log(event);
    });
  }
}
