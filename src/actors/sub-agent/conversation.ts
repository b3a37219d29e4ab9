// A sub-agent's conversation: its model, its room, and one turn of it.
import type { Role } from '../../../machines/shared/vocabulary.ts';
import type { Answer, ConversationId, subAgentEffects } from '../../../machines/sub-agent-setup.ts';
import { type Message, type Opening, sizeOf } from '../../core/conversation/conversation.ts';
import { hasCallAsText, MAX_REPORT_CHARS, questionIn, unfinishedIn } from '../../core/conversation/report.ts';
import type { Secrets } from '../../core/rules/secrets.ts';
import type { Settings } from '../../core/settings/settings.ts';
import { headOf } from '../../core/text/excerpt.ts';
import { oneLine } from '../../core/text/printable.ts';
import { renderPrompt } from '../../llm/prompts.ts';
import type { Connection } from '../../llm/providers/connect.ts';
import { type Completion, NO_TOKENS, type Request, type Tokens } from '../../llm/providers/model.ts';
import type { ConversationEvent } from '../../persistence/run/events.ts';
import { progressOf } from '../../persistence/run/progress.ts';
import { type Charge, questionOf } from '../../persistence/run/tables/attempts.ts';
import type { ConversationKey, Messages } from '../../persistence/run/tables/messages.ts';
import type { Step } from '../../persistence/runtime/effects.ts';
import { awakeMs } from '../../workspace/exec/awake.ts';
import { rulingOn } from '../judge.ts';
import { budgetReached, warnOfUnreportedUsage } from '../shared/budget.ts';
import { offBranch } from '../shared/ownership.ts';
import {
  type Actor,
  type Budget,
  type Delegation,
  inAttempt,
  type Models,
  type RunScope,
  type StoreScope,
} from '../shared/scope.ts';

const UNKNOWN_CONTEXT_TOKENS = 64_000;
export const CHARS_PER_TOKEN = 3;
/** The first message leaves most of the context for the work. */
const SHARE_OF_CONTEXT = 0.4;
const SLOW_SUITE_MS = 4 * 60_000;
const MAX_ROOM_CHARS = 160_000;

/** What any sub-agent's conversation needs, whether it works on a task, reviews one or drafts a plan. */
export type ConversationScope = {
  messages: Messages;
  model: Connection;
  settings: Settings;
  secrets: Secrets;
  purpose: Role | 'draft';
  cache: Request['cache'];
  log: (event: ConversationEvent) => void;
};

/** The last of the models for retries stays. */
const modelFor = (
  { model, retryModels, reviewModel }: StoreScope & Models,
  { role, retryModelIndex }: ConversationId,
): Connection =>
  role === 'reviewer' || role === 'judge'
    ? reviewModel
    : ([model, ...retryModels].slice(0, retryModelIndex + 1).at(-1) ?? model);

/** A five-minute cache would run out while a sub-agent waits for a suite that takes about as long. */
function cacheLifetimeIn({ settings, store }: RunScope): Request['cache'] {
  if (settings.cache !== 'auto') return settings.cache;
  return settings.quickTest === undefined && store.testRuns.longestOfSuiteMs() > SLOW_SUITE_MS ? '1h' : '5m';
}

export const conversationScopeIn = (scope: RunScope & Models, key: ConversationId): ConversationScope => ({
  messages: scope.store.messages,
  model: modelFor(scope, key),
  settings: scope.settings,
  secrets: scope.secrets,
  purpose: key.role,
  cache: cacheLifetimeIn(scope),
  log: (event) => scope.store.journal.log({ ...inAttempt(scope.store, key), ...event }),
});

/** How long a first message should be, and the length at which the model has refused one. */
export async function roomFor(
  { messages, model, settings }: ConversationScope,
  key: ConversationId & { overflows: number },
): Promise<{ roomChars: number; refusedChars: number }> {
  const contextTokens = settings.contextTokens ?? (await model.contextTokens()) ?? UNKNOWN_CONTEXT_TOKENS;
  const previous = messages.find({ ...key, conversation: key.conversation - 1 });
  // If the model took not even the first message, the next one has to be shorter than that.
  const refusedChars =
    previous?.opening.model === model.name && previous.messages.length === 0
      ? previous.opening.text.length
      : Number.POSITIVE_INFINITY;
  const usualChars = Math.min(
    Math.min(contextTokens, settings.conversationTokens) * CHARS_PER_TOKEN * SHARE_OF_CONTEXT,
    MAX_ROOM_CHARS,
  );
  return { roomChars: Math.min(usualChars / 2 ** key.overflows, refusedChars / 4), refusedChars };
}

const REVIEW_CHARS = 20_000;
const COLUMNS = { author: 'report', reviewer: 'review', committer: 'rewording' };
const MAX_CALLS = 200;
/** The model is told when this many replies are left. */
const LAST_TURNS = 5;

/** Gives why a report cannot stand as it is, in words for the model. */
type Objector = (report: string) => string | undefined;

function answerOf({ stop, calls, text }: Completion, { tools }: Opening, isAuthor: boolean, object: Objector): Answer {
  if (stop === 'contextFull') return { kind: stop };
  if (stop === 'refusal') return { kind: stop, detail: oneLine(text, 500) };
  if (stop === 'cutOff')
    return { kind: 'incomplete', detail: 'cut off at the output limit (see "maxOutputTokens" and --effort)' };
  if (stop !== 'finished' || calls.length > MAX_CALLS) return { kind: 'incomplete', detail: 'malformed' };
  if (calls.length > 0) return { kind: 'calls', count: calls.length };
  if (text.trim() === '') return { kind: 'incomplete', detail: 'empty' };
  const detail = isAuthor ? questionIn(text) : undefined;
  if (detail !== undefined) return { kind: 'question', detail };
  const rest = isAuthor ? unfinishedIn(text) : undefined;
  if (rest !== undefined) return { kind: 'admitsUnfinished', detail: rest };
  if (
    hasCallAsText(
      text,
      tools.map(({ name }) => name),
    )
  )
    return { kind: 'callAsText' };
  return { kind: object(text) === undefined ? 'report' : 'unusable' };
}

/** What a reply adds to the conversation. The calls of one that is not whole look valid, but are answered with an error. */
function messagesOf(
  { stop, text, calls, raw, tokens: used }: Completion,
  { kind }: Answer,
  isDrafting: boolean,
  object: Objector,
): Message[] {
  const tokens = used?.inputTokens ? used.inputTokens + used.outputTokens : undefined;
  const reply: Message[] = text.trim() !== '' || calls.length > 0 ? [{ role: 'reply', text, calls, raw, tokens }] : [];
  if (kind === 'callAsText') return [...reply, { role: 'note', text: renderPrompt('call-as-text') }];
  if (kind === 'unusable') return [...reply, { role: 'note', text: object(text) ?? '' }];
  if (kind !== 'incomplete' || (stop === 'paused' && reply.length > 0 && calls.length === 0)) return reply;
  const note = renderPrompt('unfinished-reply', {
    isCutOff: stop === 'cutOff' || calls.length > MAX_CALLS,
    isDrafting,
  });
  if (calls.length === 0) return [...reply, { role: 'note', text: note, joinsResult: true }];
  return [...reply, ...calls.map(({ id }): Message => ({ role: 'result', callId: id, text: note, isError: true }))];
}

/** Asks for a conversation's next reply. `settle` is given its cost, and its text if it is the last, to store with it. */
export async function takeTurn(
  { messages: stored, model, secrets, settings, purpose, cache, log }: ConversationScope,
  key: ConversationKey & { turn: number },
  position: Pick<Request['position'], 'task' | 'attempt' | 'turn'>,
  step: Step,
  settle: (cost: Charge, report: string | undefined) => void,
  object: Objector = () => undefined,
): Promise<Answer> {
  const { opening, messages } = stored.get(key);
  if (opening.model !== model.name) return { kind: 'otherModel' };
  const hasReplied = messages.some(({ role }) => role === 'reply');
  if (hasReplied && sizeOf({ opening, messages }) > settings.conversationTokens) return { kind: 'contextFull' };
  const isDrafting = purpose === 'draft';
  const isNearTheEnd = key.turn > 0 && settings.maxTurns - key.turn === LAST_TURNS;
  const reminder: Message[] = isNearTheEnd
    ? [{ role: 'note', text: renderPrompt('last-turns', { left: LAST_TURNS, isDrafting }), joinsResult: true }]
    : [];

  const chargeFor = async (tokens: Tokens | null): Promise<Charge> => {
    const { inputTokens, outputTokens, cacheReadTokens } = tokens ?? NO_TOKENS;
    const costUsd = tokens && (await model.costUsd(tokens));
    return { inputTokens, outputTokens, cacheReadTokens, costUsd, isUnreported: tokens === null };
  };
  const startedMs = awakeMs();
  let usedSoFar: Tokens | null = null;
  const result = await model.ask({
    conversation: { opening, messages: [...messages, ...reminder] },
    cache,
    position: { task: position.task, attempt: position.attempt, turn: position.turn, role: key.role },
    signal: step.signal,
    onUsage: (tokens) => {
      usedSoFar = tokens ?? usedSoFar;
    },
  });
  if ('failure' in result) {
    const wasted = usedSoFar && (await chargeFor(usedSoFar));
    if (wasted) step.record(() => settle(wasted, undefined));
    if (result.failure === 'contextFull') return { kind: 'contextFull' };
    if (result.failure === 'blocked')
      return { kind: result.mayBeTooLong && hasReplied ? 'rejected' : 'blocked', reason: result.reason };
    return {
      kind: 'unavailable',
      message: result.message,
      retryAfterMs: result.retryAfterMs,
      atMs: Date.now(),
      tookMs: awakeMs() - startedMs,
    };
  }

  const completion: Completion = JSON.parse(secrets.mask(JSON.stringify(result)));
  const answer = answerOf(completion, opening, purpose === 'author', object);
  const charge = await chargeFor(result.tokens);
  step.record(() => {
    for (const message of [...reminder, ...messagesOf(completion, answer, isDrafting, object)])
      stored.add(key, message);
    const isLast = ['report', 'unusable', 'admitsUnfinished', 'question', 'refusal'].includes(answer.kind);
    settle(charge, isLast ? completion.text.trim() : undefined);
    log({ type: 'model.replied', inputTokens: charge.inputTokens, outputTokens: charge.outputTokens });
  });
  return answer;
}

const askModel: Actor<typeof subAgentEffects.askModel, RunScope & Models & Budget & Delegation> = async (
  scope,
  key,
  step,
) => {
  const { attempts, tasks, journal, rulings, messages } = scope.store;
  const reason = budgetReached(scope) ?? (await offBranch(scope));
  if (reason) return { kind: 'blocked', reason };
  const wait = scope.settings.jobs > 1 ? progressOf(journal).wait : null;
  if (wait && wait.untilMs > Date.now()) return { kind: 'throttled', deadlineMs: wait.untilMs, message: wait.message };
  const task = tasks.get(key.task);
  // A question costs no attempt, but a script must be able to say something else the next time.
  const attempt = task.attempts + attempts.of(key.task).filter(questionOf).length;
  // A script counts the judge's replies through all of an attempt's rulings.
  const turn = key.role === 'judge' ? messages.repliesBy(key, 'judge') : key.turn;
  return takeTurn(
    conversationScopeIn(scope, key),
    key,
    { task: task.number, attempt, turn },
    step,
    (cost, report) => {
      if (cost.isUnreported) warnOfUnreportedUsage(scope);
      attempts.charge(key, cost);
      if (report === undefined) return;
      if (key.role === 'judge') rulings.noteReply(key, report);
      else
        attempts.note(key, {
          [COLUMNS[key.role]]: headOf(report, key.role === 'author' ? MAX_REPORT_CHARS : REVIEW_CHARS),
        });
    },
    (report) => {
      const ruling = key.role === 'judge' ? rulingOn(scope, key, report) : undefined;
      return ruling?.kind === 'unusable' ? renderPrompt('ruling-unusable', { why: ruling.detail }) : undefined;
    },
  );
};

export const turnActors = { askModel };
