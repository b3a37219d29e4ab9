import type { Answer, subAgentEffects } from '../../../machines/sub-agent-setup.ts';
import { type Message, type Opening, sizeOf } from '../../core/conversation/conversation.ts';
import { hasCallAsText, MAX_REPORT_CHARS, questionIn, unfinishedIn } from '../../core/conversation/report.ts';
import { headOf } from '../../core/text/page.ts';
import { oneLine } from '../../core/text/printable.ts';
import { renderPrompt } from '../../llm/prompts.ts';
import { type Completion, NO_TOKENS, type Request } from '../../llm/providers/model.ts';
import { progressOf } from '../../persistence/run/progress.ts';
import type { Charge } from '../../persistence/run/tables/attempts.ts';
import { questionOf } from '../../persistence/run/tables/attempts.ts';
import type { ConversationKey } from '../../persistence/run/tables/messages.ts';
import type { Step } from '../../persistence/runtime/effects.ts';
import { awakeMs } from '../../workspace/exec/awake.ts';
import { rulingOn } from '../judge/question.ts';
import { budgetReached, warnOfUnreportedUsage } from '../shared/budget.ts';
import { offBranch } from '../shared/ownership.ts';
import type { Actor, Budget, Delegation, Models, RunScope } from '../shared/scope.ts';
import { type ConversationScope, conversationScopeIn } from './conversation.ts';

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

  const startedMs = awakeMs();
  const result = await model.ask({
    conversation: { opening, messages: [...messages, ...reminder] },
    cache,
    position: { task: position.task, attempt: position.attempt, turn: position.turn, role: key.role },
    signal: step.signal,
  });
  if ('failure' in result) {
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
  const { inputTokens, outputTokens, cacheReadTokens } = result.tokens ?? NO_TOKENS;
  const costUsd = result.tokens && (await model.costUsd(result.tokens));
  step.record(() => {
    for (const message of [...reminder, ...messagesOf(completion, answer, isDrafting, object)])
      stored.add(key, message);
    const isLast = ['report', 'unusable', 'admitsUnfinished', 'question', 'refusal'].includes(answer.kind);
    settle(
      { inputTokens, outputTokens, costUsd, cacheReadTokens, isUnreported: result.tokens === null },
      isLast ? completion.text.trim() : undefined,
    );
    log({ type: 'model.replied', inputTokens, outputTokens });
  });
  return answer;
}

export const askModel: Actor<typeof subAgentEffects.askModel, RunScope & Models & Budget & Delegation> = async (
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
