import { randomUUID } from 'node:crypto';
import { existsSync, rmSync, statSync, writeFileSync } from 'node:fs';
import type { InspectionEvent } from 'xstate';
import { TodoContext, type todoEffects, todoMachine } from '../../../machines/todo.ts';
import { exportPlan, stateAgent } from '../../actors/todo.ts';
import {
  isForStateAgent,
  type Response,
  StateResult,
  type TodoIntent,
  Understanding,
} from '../../core/todo/contracts.ts';
import { respond } from '../../core/todo/respond.ts';
import { understand } from '../../core/todo/understand.ts';
import { damageBehind } from '../../persistence/damage.ts';
import type { Layout } from '../../persistence/layout.ts';
import { type EffectsOf, runDurably } from '../../persistence/runtime/effects.ts';
import { IN_MEMORY } from '../../persistence/stores/own-store.ts';
import { TodoStore } from '../../persistence/stores/todo-store.ts';
import { explained, layoutFor, makeStateFolder, type ProjectOptions } from '../project/project.ts';

type TodoOptions = ProjectOptions & { memory?: boolean; inspect?: (event: InspectionEvent) => void };
type Exchange = { response: Response; intent: TodoIntent | null };

export const corruption = (damage: string): string =>
  `The todo list in .agentic/todo.db is damaged (${damage}), and is left as it is. Put a copy back, or move the file away to begin a new list.`;

const withoutList = (raw: string): Understanding => understand({ raw, context: { session_id: '', task_count: 1 } });

/** A process's commands take turns, since one that waited for another's transaction would block them both. */
let turn: Promise<unknown> = Promise.resolve();

/** One person's session with the project's todo list. */
export class TodoList {
  readonly #layout: Layout;
  readonly #isInMemory: boolean;
  readonly #inspect: TodoOptions['inspect'];
  readonly #sessionId = randomUUID();
  #open: { store: TodoStore; inode: number | undefined } | undefined;

  constructor(options: TodoOptions = {}) {
    this.#inspect = options.inspect;
    this.#layout = layoutFor(options);
    this.#isInMemory = options.memory === true;
  }

  /** Loads the machine, steps it and stores it in one transaction. The answer comes only once that is on disk. */
  send(raw: string): Promise<Exchange> {
    const exchange = turn.then(() => this.#step(raw)).catch((error: unknown) => this.#failed(raw, error));
    turn = exchange.catch(() => {});
    return exchange;
  }

  close(): void {
    this.#open?.store.db.close();
    this.#open = undefined;
  }

  /** A command looks only at what it needs. Once one has met damage, this file has the others look at everything. */
  get #suspicion(): string {
    return `${this.#layout.todo}.suspect`;
  }

  /** A list that has no file yet gets one with its first item. A file that is replaced meanwhile is opened anew. */
  #storeFor(raw: string): TodoStore {
    const { todo: path } = this.#layout;
    const inodeNow = (): number | undefined =>
      this.#isInMemory ? undefined : statSync(path, { throwIfNoEntry: false })?.ino;
    const inode = inodeNow();
    const isFirst = !this.#isInMemory && inode === undefined && withoutList(raw).intent === 'ADD';
    if (this.#open && this.#open.inode === inode && !isFirst) return this.#open.store;
    this.close();
    if (isFirst) makeStateFolder(this.#layout);
    const isOnDisk = isFirst || inode !== undefined;
    this.#open = { store: new TodoStore(isOnDisk ? path : IN_MEMORY), inode: isOnDisk ? inodeNow() : undefined };
    return this.#open.store;
  }

  async #step(raw: string): Promise<Exchange> {
    const store = this.#storeFor(raw);
    if (!this.#isInMemory && existsSync(this.#suspicion)) {
      store.verify();
      rmSync(this.#suspicion, { force: true });
    }
    let exchange: Exchange | undefined;
    const effects: EffectsOf<typeof todoEffects> = {
      understandingAgent: ({ raw, session_id }) =>
        Understanding.parse(understand({ raw, context: { session_id, task_count: store.counters().size } })),
      stateAgent: (request, step) => StateResult.parse(stateAgent(store, request, step)),
      exportPlan: ({ file }) => exportPlan(this.#layout.root, store, file),
      answer: (results) => {
        exchange = { response: respond(results), intent: results.understanding.intent };
      },
    };
    const { db, journal } = store;
    await db.writeAcrossSteps(async () => {
      const { version } = store.counters();
      journal.post({ type: 'COMMAND', raw, session_id: this.#sessionId });
      await runDurably({
        machine: todoMachine,
        input: undefined,
        journal,
        effects,
        contexts: { todo: TodoContext },
        inspect: this.#inspect,
      });
      store.forgetOldEvents();
      return store.counters().version !== version;
    });
    if (!exchange) throw new Error('The todo machine came to rest without an answer');
    return exchange;
  }

  /** The machine cannot run on a damaged store, but "help" and "exit" are still answered. */
  #failed(raw: string, cause: unknown): Exchange {
    this.close();
    const damage = damageBehind(cause);
    if (damage === undefined) throw explained(cause);
    writeFileSync(this.#suspicion, '');
    const understanding = withoutList(raw);
    const { intent } = understanding;
    const error = { code: 'STATE_CORRUPTED', message: corruption(damage) } as const;
    const needsList = isForStateAgent(understanding) || intent === 'EXPORT';
    return { response: respond({ understanding, state: needsList ? { success: false, error } : undefined }), intent };
  }
}
