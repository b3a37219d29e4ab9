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
import { messageOf } from '../../core/errors/error.ts';
import type { AcpCommand } from '../../core/settings/settings.ts';
import { PermissionRequest, PromptResult, reportedIn, Session, Update } from './acp-messages.ts';
import type { AgentError, Assignment, Ending } from './agent.ts';
import { describeExit, launch, Tail } from './process.ts';

const AUTH_REQUIRED = RequestError.authRequired().code;
/** How long an agent is given to end by itself, once its input has. */
const PARTING_MS = 1000;

async function converse(
  agent: ClientContext,
  { root, prompt, observer }: Assignment,
  onBegin: () => void,
): Promise<Ending> {
  // The agent is lent no file system and no terminal: it uses its own.
  const { protocolVersion } = await agent.request('initialize', {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: {},
  });
  if (protocolVersion !== PROTOCOL_VERSION)
    return {
      kind: 'failed',
      what: `speaks version ${protocolVersion} of the protocol, and not ${PROTOCOL_VERSION}`,
      error: '',
      hasBegun: false,
    };
  const { sessionId } = await agent.request('session/new', { cwd: root, mcpServers: [] });
  if (prompt === undefined) return { kind: 'finished' };
  onBegin();
  const { stopReason, usage } = PromptResult.parse(
    await agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text: prompt }] }),
  );
  if (usage) observer.reported(reportedIn(usage));
  if (stopReason === 'end_turn') return { kind: 'finished' };
  if (stopReason === 'refusal') return { kind: 'refusal' };
  return { kind: 'failed', what: `stopped early (${stopReason || 'for no reason'})`, error: '', hasBegun: true };
}

function failureOf({ code, message, data }: RequestError, hasBegun: boolean): AgentError {
  const details = data === undefined || data === null ? '' : typeof data === 'string' ? data : JSON.stringify(data);
  const error = `${message} ${details === '{}' ? '' : details}`.trim();
  // Some agents give this code to any error of theirs.
  const needsLogin = code === AUTH_REQUIRED && (!hasBegun || /auth|log ?in|key/i.test(error));
  return { kind: 'failed', what: 'reported an error', error, hasBegun, needsLogin };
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

/** Gives one prompt to one new session of an agent that speaks the Agent Client Protocol. */
export async function workOverAcp({ command, args = [], env }: AcpCommand, assignment: Assignment): Promise<Ending> {
  const [input, output, errors, over] = [new PassThrough(), new PassThrough(), new Tail(), new AbortController()];
  const signal = AbortSignal.any([assignment.signal, over.signal]);
  for (const stream of [input, output]) stream.on('error', () => {});
  const exited = launch(
    { ...assignment, env: { ...assignment.env, ...env }, signal },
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
  let hasBegun = false;
  const outcome = await client({ name: 'agentic-flow' })
    .onRequest('session/request_permission', PermissionRequest, ({ params }) => {
      const optionId = session.answer(params);
      return { outcome: optionId === undefined ? { outcome: 'cancelled' } : { outcome: 'selected', optionId } };
    })
    .connectWith(streamOf(input, output, session), (agent) =>
      converse(agent, assignment, () => {
        hasBegun = true;
      }),
    )
    .catch((error: unknown) => ({ error }));

  input.end();
  await Promise.race([ended, sleep(PARTING_MS, undefined, { ref: false })]);
  over.abort();
  const exitCode = await exited;
  assignment.signal.throwIfAborted();
  if ('kind' in outcome) return outcome;
  if (outcome.error instanceof RequestError) return failureOf(outcome.error, hasBegun);
  const what =
    exitCode === undefined ? `broke the protocol (${messageOf(outcome.error)})` : describeExit(exitCode, assignment);
  return { kind: 'failed', what, error: exitCode === null ? '' : String(errors), hasBegun };
}
