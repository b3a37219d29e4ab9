import { PassThrough, Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type AnyMessage,
  type ClientContext,
  client,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
  type Stream,
} from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { messageOf } from '../../core/errors.ts';
import type { AcpCommand } from '../../core/settings/settings.ts';
import { renderPrompt } from '../prompts.ts';
import { PermissionRequest, PromptResult, reportedIn, Session, Update } from './acp-messages.ts';
import { AUTH_REQUIRED, BadChoice, Greeting, openSession } from './acp-setup.ts';
import type { AgentError, Assignment, Choices, Ending } from './agent.ts';
import { describeExit, launch, Tail } from './process.ts';

/** How long an agent is given to end by itself, once its input has. */
const PARTING_MS = 1000;
/** How often an agent that has stopped in mid-task is told to go on. */
const MAX_NUDGES = 2;

const CAUSES: [AgentError['cause'], RegExp][] = [
  ['outage', /^(server_error|overloaded|rate_limit|408|429|5\d\d)$/],
  ['quota', /^(billing_error|account_on_hold|402)$/],
  ['login', /^(authentication_failed|verification_required|cloud_credential_error|ProviderAuthError|401|403)$/],
  ['settings', /^(model_not_found|404)$/],
];
const ErrorData = z.object({ errorKind: z.string().optional(), errorName: z.string().optional() }).catch({});

async function converse(
  agent: ClientContext,
  session: Session,
  choices: Choices,
  assignment: Assignment,
): Promise<Ending> {
  const failed = (what: string): AgentError => ({ kind: 'failed', what, error: '', hasBegun: session.hasBegun });
  // The agent is lent no file system and no terminal: it uses its own.
  const greeting = Greeting.parse(
    await agent.request('initialize', { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} }),
  );
  if (greeting.protocolVersion !== PROTOCOL_VERSION)
    return failed(`speaks version ${greeting.protocolVersion} of the protocol, and not ${PROTOCOL_VERSION}`);
  const { sessionId, isResumed } = await openSession(agent, greeting, choices, assignment);
  let text = isResumed ? assignment.earlier?.prompt : assignment.prompt;
  for (let nudges = 0; text !== undefined; nudges++) {
    session.beginTurn();
    const { stopReason, usage } = PromptResult.parse(
      await agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] }),
    );
    if (usage) assignment.observer.reported(reportedIn(usage));
    const { lastWords, hasSystemError, wasDenied } = session.turn;
    if (hasSystemError) return { ...failed('lost its model'), error: lastWords, cause: 'outage' };
    if (stopReason === 'refusal') return { kind: 'refusal' };
    // Gemini ends its turn as usual after a malformed call, and Codex cancels its own when an edit is denied.
    const isSilent = stopReason === 'end_turn' && lastWords.trim() === '' && /gemini/i.test(greeting.agentInfo.name);
    if (stopReason === 'end_turn' && !isSilent) break;
    if (!(isSilent || (stopReason === 'cancelled' && wasDenied)) || nudges === MAX_NUDGES)
      return failed(isSilent ? 'kept stopping without a report' : `stopped early (${stopReason || 'for no reason'})`);
    text = renderPrompt('agent-go-on');
  }
  return { kind: 'finished' };
}

/** Claude names an error's kind, Gemini gives the HTTP status as its code, and opencode names its class. */
function failureOf({ code, message, data }: RequestError, hasBegun: boolean): AgentError {
  const details = data === undefined || data === null ? '' : typeof data === 'string' ? data : JSON.stringify(data);
  const error = `${message} ${details === '{}' ? '' : details}`.trim();
  const { errorKind, errorName } = ErrorData.parse(data);
  // Some agents give this code to any error of theirs.
  const needsLogin = code === AUTH_REQUIRED && (!hasBegun || /auth|log ?in|key/i.test(error));
  const isOutage =
    errorName === 'APIError' && /server error|unavailable|gateway|time[d -]*out|connect|socket/i.test(message);
  const named = CAUSES.find(([, signs]) => [errorKind, errorName, code].some((sign) => signs.test(String(sign))))?.[0];
  return {
    kind: 'failed',
    what: 'reported an error',
    error,
    hasBegun,
    cause: named ?? (needsLogin ? 'login' : isOutage ? 'outage' : undefined),
  };
}

/**
 * Updates are taken out ahead of the SDK, so that each has been followed before the next message is handled. So is
 * whatever else it would only complain of on the terminal: a kind of update that is newer than it, or a line of a log.
 */
function streamOf(input: Writable, output: Readable, session: Session): Stream {
  const { writable, readable } = ndJsonStream(
    Writable.toWeb(input),
    Readable.toWeb(output) as ReadableStream<Uint8Array>,
  );
  const sieve = new TransformStream<AnyMessage, AnyMessage>({
    transform(message, rest) {
      if ('method' in message && message.method === 'session/update') session.follow(Update.parse(message.params));
      else if (message.jsonrpc === '2.0' && 'id' in message && ('method' in message || typeof message.id === 'number'))
        rest.enqueue(message);
    },
  });
  return { writable, readable: readable.pipeThrough(sieve) };
}

/** Gives one task to one session of an agent that speaks the Agent Client Protocol. */
export async function workOverAcp(
  { command, args = [], env }: AcpCommand,
  choices: Choices,
  given: Assignment,
): Promise<Ending> {
  const assignment = { ...given, env: { ...given.env, ...env } };
  const [input, output, errors, over] = [new PassThrough(), new PassThrough(), new Tail(), new AbortController()];
  const signal = AbortSignal.any([assignment.signal, over.signal]);
  for (const stream of [input, output]) stream.on('error', () => {});
  const exited = launch(
    { ...assignment, signal },
    {
      script: 'exec "$@"',
      args: [command, ...args],
      input,
      onOutput: (chunk) => output.write(chunk),
      onErrors: (chunk) => errors.add(chunk),
    },
  )
    .catch((error: unknown) => (signal.aborted ? undefined : Promise.reject(error)))
    .finally(() => output.end());
  const ended = exited.catch(() => {});

  const session = new Session(assignment.observer);
  const outcome = await client({ name: 'agentic-flow' })
    .onRequest('session/request_permission', PermissionRequest, ({ params }) => {
      const optionId = session.answer(params);
      return { outcome: optionId === undefined ? { outcome: 'cancelled' } : { outcome: 'selected', optionId } };
    })
    .connectWith(streamOf(input, output, session), (agent) => converse(agent, session, choices, assignment))
    .catch((error: unknown) => ({ error }));

  input.end();
  await Promise.race([ended, sleep(PARTING_MS, undefined, { ref: false })]);
  over.abort();
  const exitCode = await exited;
  assignment.signal.throwIfAborted();
  session.end();
  const { hasBegun } = session;
  if ('kind' in outcome) return outcome;
  if (outcome.error instanceof BadChoice)
    return { kind: 'failed', what: outcome.error.message, error: '', hasBegun, cause: 'settings' };
  if (outcome.error instanceof RequestError) return failureOf(outcome.error, hasBegun);
  const what =
    exitCode === undefined ? `broke the protocol (${messageOf(outcome.error)})` : describeExit(exitCode, assignment);
  return { kind: 'failed', what, error: exitCode === null ? '' : String(errors), hasBegun };
}
