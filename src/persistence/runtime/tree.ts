// Keeps track of every actor under a machine, writes them all down, and finds them again.
import {
  type AnyActorRef,
  type AnyMachineSnapshot,
  createEmptyActor,
  isMachineSnapshot,
  matchesState,
  type StateValue,
} from 'xstate';
import { DurableError } from './errors.ts';
import { type ActorLink, decodeIn, encode } from './json.ts';
import type { StoredTimer } from './timers.ts';
import { type AnyActor, isMachine, override, parentOf, pathOf, rename } from './xstate.ts';

/** Only a machine's has a `value`. */
export type StoredSnapshot = {
  status: string;
  value?: StateValue;
  tags?: string[];
  context?: object;
  historyValue?: Record<string, { id: string }[]>;
  output?: unknown;
  error?: unknown;
  children?: Record<string, StoredChild>;
};

export type StoredChild = {
  src: string;
  snapshot: StoredSnapshot;
  /** A number that no other actor of the tree has or had. The root's is 0. */
  key?: number;
  systemId?: string;
  syncSnapshot?: boolean;
  /** Never stored. A migration sets it for an actor that is to start afresh. */
  inputFrom?: (parent: AnyActorRef) => unknown;
};

/** XState's persisted snapshot, with the tags, keys and timers that that lacks. */
export type StoredTree = StoredSnapshot & { lastKey?: number; timers?: StoredTimer[] };

/** `name` is what its parent's machine calls its logic. `started` also has children that XState has lost sight of. */
type Member = { key: number; name: string | undefined; started: Set<AnyActor> };

function nameOf(actor: AnyActor): string | undefined {
  const { src } = actor;
  if (typeof src === 'string') return src;
  const logic = parentOf(actor)?.logic;
  const named = logic && isMachine(logic) ? Object.entries(logic.implementations.actors) : [];
  return named.find(([, one]) => one === src)?.[0];
}

/** Stands in for an actor that had ended, and to which something still refers. */
function endedActor({ id, last = { status: 'stopped' } }: ActorLink): AnyActorRef {
  const matches = (value: StateValue): boolean => 'value' in last && matchesState(value, last.value as StateValue);
  const actor = Object.assign(createEmptyActor(), { id, getSnapshot: () => ({ ...last, matches }) });
  actor.stop();
  return actor;
}

const refusal = (message: string): DurableError => new DurableError('NOT_DURABLE', message);

/** XState takes a name that it does not know for an actor that never ends. */
export function assertNoneMissing(parent: AnyActorRef): void {
  const { children = {} } = parent.getSnapshot();
  const missing = Object.keys(children).find((id) => !children[id]);
  if (missing) throw refusal(`In ${pathOf(parent)}, the actor "${missing}" has a name that setup() does not know.`);
}

export class Tree {
  readonly #ambient: object;
  readonly #members = new WeakMap<AnyActorRef, Member>();
  /** These two serve only while a stored tree is restored. */
  readonly #stored = new Map<unknown, StoredChild>();
  readonly #restored = new Map<number, AnyActorRef>();
  #relink: ReturnType<typeof decodeIn> = () => {};
  #lastKey = 0;

  /** The fields of `ambient` are left out of every machine's context, and a restored machine gets these. */
  constructor(ambient: object, stored: StoredTree | undefined) {
    this.#ambient = ambient;
    if (!stored) return;
    this.#lastKey = stored.lastKey ?? 0;
    this.#relink = decodeIn(stored);
    const prepare = (snapshot: StoredSnapshot): void => {
      if (snapshot.value !== undefined) Object.assign(snapshot.context ?? {}, ambient);
      for (const child of Object.values(snapshot.children ?? {})) {
        this.#stored.set(child.snapshot, child);
        prepare(child.snapshot);
      }
    };
    prepare(stored);
  }

  /** Takes in an actor that XState is just making, before it has a state, and gives its key. */
  adopt(actor: AnyActor): number {
    const [parent, { options, logic }] = [parentOf(actor), actor];
    const stored = this.#stored.get(options.snapshot);
    const [key, name] = [parent ? (stored?.key ?? ++this.#lastKey) : 0, nameOf(actor)];
    this.#members.set(actor, { key, name, started: new Set() });
    if (options.snapshot) this.#restored.set(key, actor);
    // XState's own ids count from zero in each process, so a new child would take the place of a restored one.
    if (options.id === undefined) rename(actor, `${name ?? 'inline'}:${key}`);
    const inputFrom = stored?.inputFrom;
    if (inputFrom && parent)
      override(actor, { restoreSnapshot: (_, scope) => logic.getInitialSnapshot(scope, inputFrom(parent)) });
    return key;
  }

  /** Once XState has restored the actors, has each reference lead to its actor again, and gives them by their keys. */
  relink(): ReadonlyMap<number, AnyActorRef> {
    const restored = new Map(this.#restored);
    const ended = new Map<number, AnyActorRef>();
    this.#relink((link) => {
      const known = restored.get(link.key) ?? ended.get(link.key);
      if (known) return known;
      const actor = endedActor(link);
      ended.set(link.key, actor);
      this.#members.set(actor, { key: link.key, name: undefined, started: new Set() });
      return actor;
    });
    this.#restored.clear();
    this.#stored.clear();
    return restored;
  }

  noteStarted(actor: AnyActor): void {
    const parent = parentOf(actor);
    if (parent) this.#members.get(parent)?.started.add(actor);
  }

  readonly #bareLinkTo = (actor: AnyActorRef): ActorLink | undefined => {
    const member = this.#members.get(actor);
    return member && { key: member.key, id: actor.id };
  };

  readonly linkTo = (actor: AnyActorRef): ActorLink | undefined => {
    const [link, { status, value, context, output, error }] = [this.#bareLinkTo(actor), actor.getSnapshot()];
    if (!link || status === 'active' || link.key === 0) return link;
    return {
      ...link,
      last: encode({ status, value, context, output, error }, '', () => pathOf(actor), this.#bareLinkTo),
    };
  };

  store(root: AnyActor): StoredTree {
    return { ...this.#snapshotOf(root), lastKey: this.#lastKey };
  }

  #snapshotOf(actor: AnyActor): StoredSnapshot {
    const snapshot: unknown = actor.getSnapshot();
    const json = <Value>(value: Value, name: string): Value => encode(value, name, () => pathOf(actor), this.linkTo);
    if (!isMachineSnapshot(snapshot)) return json(actor.getPersistedSnapshot(), '');
    const { status, value, tags, context, historyValue, output, error } = snapshot;
    const own = Object.entries(context).filter(([name]) => !Object.hasOwn(this.#ambient, name));
    const history = Object.entries(historyValue).map(([id, states]) => [id, states.map((state) => ({ id: state.id }))]);
    return {
      status,
      value,
      tags: [...tags],
      context: json(Object.fromEntries(own), 'context'),
      historyValue: Object.fromEntries(history),
      output: json(output, 'output'),
      error: json(error, 'error'),
      children: status === 'active' ? this.#childrenOf(actor, snapshot) : {},
    };
  }

  #childrenOf(parent: AnyActor, { children }: AnyMachineSnapshot): Record<string, StoredChild> {
    assertNoneMissing(parent);
    const started = this.#members.get(parent)?.started ?? new Set();
    for (const child of started) if (child.getSnapshot().status !== 'active') started.delete(child);

    const stored = new Map<string, StoredChild>();
    for (const child of new Set([...Object.values<AnyActor>(children), ...started])) {
      if (child.getSnapshot().status === 'stopped') continue;
      const { key, name } = this.#members.get(child) ?? {};
      if (name === undefined)
        throw refusal(
          `${pathOf(child)} is an inline actor, which could not be found again. Give its logic a name in setup({ actors }), and spawn it by that.`,
        );
      if (stored.has(child.id)) throw refusal(`Two running actors are called ${pathOf(child)}. Give each its own id.`);
      const { syncSnapshot } = child.options;
      // Another actor may have taken the name of one that has ended.
      const systemId = child.getSnapshot().status === 'active' ? child.options.systemId : undefined;
      stored.set(child.id, { src: name, key, systemId, syncSnapshot, snapshot: this.#snapshotOf(child) });
    }
    return Object.fromEntries(stored);
  }
}
