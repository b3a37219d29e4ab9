// Which events may come from outside a machine, and how they wait in its inbox.
import type { EventObject } from 'xstate';
import { DurableError } from '../persistence/runtime/errors.ts';
import { decodeIn, encode } from '../persistence/runtime/json.ts';

const MAX_EVENT_CHARS = 1_000_000;

/** XState's own events would stop the machine, or pass for a result or a timer. Only its routing event is meant for users. */
const isInternal = (type: string): boolean => type.startsWith('xstate.') && type !== 'xstate.route';
const isWildcard = (type: string): boolean => type === '*' || type.endsWith('.*');

export function assertEvent(event: unknown): asserts event is EventObject {
  const type = typeof event === 'object' && event !== null && 'type' in event && event.type;
  if (typeof type !== 'string' || type === '')
    throw new DurableError('BAD_USAGE', 'An event is an object whose "type" is a text that is not empty.');
  if (isInternal(type))
    throw new DurableError('BAD_USAGE', `"${type}" cannot be sent: "xstate." marks XState's own events.`);
  if (isWildcard(type))
    throw new DurableError('BAD_USAGE', `"${type}" cannot be sent: it is a pattern for event types.`);
}

function decoded(json: string): unknown {
  const mail: { event: unknown } = { event: JSON.parse(json) };
  decodeIn(mail)(() => undefined);
  return mail.event;
}

export function eventFrom(json: string): EventObject {
  const event = decoded(json);
  assertEvent(event);
  return event;
}

/** Refuses all that `eventFrom` would. */
export function jsonOf(event: unknown): string {
  assertEvent(event);
  const json = JSON.stringify(encode(event, 'event', () => event.type));
  if (json.length > MAX_EVENT_CHARS)
    throw new DurableError(
      'NOT_DURABLE',
      `${event.type} has ${json.length} characters as JSON, and the limit is ${MAX_EVENT_CHARS}.`,
    );
  eventFrom(json);
  return json;
}

/** What was sent, or its text if that cannot be read. */
export function asSent(json: string): unknown {
  try {
    return decoded(json);
  } catch {
    return json;
  }
}
