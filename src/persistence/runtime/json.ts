// Turns what a machine holds into JSON and back, and refuses whatever would come back as something else.
import { types } from 'node:util';
import type { AnyActorRef } from 'xstate';
import { DurableError } from './errors.ts';

/** Marks what is stored although it is not JSON: errors, references to actors, and `undefined` in an array. */
const TAG = '$durable';
/** An object that has one of these keys by chance is stored as its entries, so that nobody takes it for a reference. */
const RESERVED = [TAG, 'xstate$$type'];
const BUILT_IN_ERRORS = [TypeError, RangeError, SyntaxError, ReferenceError, URIError, EvalError];

/** `last` is the last snapshot of an actor that has ended, in case it is no longer in the tree. */
export type ActorLink = { key: number; id: string; last?: object };

type Tagged =
  | ({ [TAG]: 'actor' } & ActorLink)
  | { [TAG]: 'error'; name: string; message: string; stack?: string; fields: object }
  | { [TAG]: 'undefined' }
  | { [TAG]: 'object'; entries: [string, unknown][] };

/** Gives nothing for an actor that is not of the tree. */
export type Linker = (actor: AnyActorRef) => ActorLink | undefined;

class NotJson {
  readonly trail: string[] = [];
  readonly what: string;

  constructor(what: string) {
    this.what = what;
  }
}

function isPlain(value: object): boolean {
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

const isActor = (value: object): value is AnyActorRef => 'sessionId' in value && 'getSnapshot' in value;

function encodePart(name: string | number, value: unknown, link: Linker, above: object[]): unknown {
  try {
    return encodeValue(value, link, above);
  } catch (error) {
    if (error instanceof NotJson) error.trail.unshift(typeof name === 'number' ? `[${name}]` : `.${name}`);
    throw error;
  }
}

/** An error often carries a socket or a request. Only those of its fields that are JSON are kept. */
function encodeError(error: Error, link: Linker, above: object[]): Tagged {
  const fields = Object.entries({ ...error, cause: error.cause }).flatMap(([name, field]) => {
    try {
      return field === undefined ? [] : [[name, encodeValue(field, link, above)]];
    } catch {
      return [];
    }
  });
  return {
    [TAG]: 'error',
    name: error.name,
    message: error.message,
    stack: error.stack,
    fields: Object.fromEntries(fields),
  };
}

function encodeValue(value: unknown, link: Linker, outer: object[]): unknown {
  if (value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value)) return value;
  if (value === undefined) return { [TAG]: 'undefined' };
  if (typeof value !== 'object') throw new NotJson(typeof value === 'number' ? String(value) : `a ${typeof value}`);
  if (outer.includes(value)) throw new NotJson('a circular reference');
  const above = [...outer, value];
  if (Array.isArray(value)) return Array.from(value, (item, index) => encodePart(index, item, link, above));
  if (isPlain(value)) {
    const entries = Object.entries(value)
      .filter(([, part]) => part !== undefined)
      .map(([name, part]): [string, unknown] => [name, encodePart(name, part, link, above)]);
    return RESERVED.some((name) => name in value) ? { [TAG]: 'object', entries } : Object.fromEntries(entries);
  }
  if (value instanceof Error || types.isNativeError(value)) return encodeError(value, link, above);
  if (!isActor(value)) throw new NotJson(`an instance of ${value.constructor?.name || 'a class'}`);
  const found = link(value);
  if (!found) throw new NotJson('an actor from outside this machine');
  return { [TAG]: 'actor', ...found };
}

/** `name` is what the value is called in a refusal, and `owner` gives whose it is. */
export function encode<Value>(value: Value, name: string, owner: () => string, link: Linker = () => undefined): Value {
  try {
    return (value === undefined ? value : encodeValue(value, link, [])) as Value;
  } catch (error) {
    if (!(error instanceof NotJson)) throw error;
    const place = `${name}${error.trail.join('')}`.replace(/^\./, '');
    throw new DurableError('NOT_DURABLE', `In ${owner()}, ${place} is ${error.what}, which JSON cannot hold.`);
  }
}

function decodeError({ name, message, stack }: Extract<Tagged, { [TAG]: 'error' }>): Error {
  const error = new (BUILT_IN_ERRORS.find((kind) => kind.name === name) ?? Error)(message);
  if (error.name !== name) Object.defineProperty(error, 'name', { value: name, writable: true, configurable: true });
  return Object.assign(error, { stack });
}

type Resolver = (link: ActorLink) => unknown;

/**
 * Decodes all that `root` holds, in place. Actors do not exist until XState has restored them, so references wait for the
 * function that this returns.
 */
export function decodeIn(root: object): (resolve: Resolver) => void {
  const patches: ((resolve: Resolver) => void)[] = [];
  const visit = (holder: object): void => {
    for (const [name, value] of Object.entries(holder)) {
      if (typeof value !== 'object' || value === null) continue;
      const tagged: Tagged | undefined = TAG in value ? value : undefined;
      if (!tagged) visit(value);
      else if (tagged[TAG] === 'undefined') Reflect.set(holder, name, undefined);
      else if (tagged[TAG] === 'actor') {
        visit(tagged);
        patches.push((resolve) => Reflect.set(holder, name, resolve(tagged)));
      } else if (tagged[TAG] === 'error') {
        const error = Object.assign(decodeError(tagged), tagged.fields);
        Reflect.set(holder, name, error);
        visit(error);
      } else {
        visit(tagged.entries);
        patches.push(() => Reflect.set(holder, name, Object.fromEntries(tagged.entries)));
      }
    }
  };
  visit(root);
  return (resolve) => {
    for (const patch of patches) patch(resolve);
  };
}
