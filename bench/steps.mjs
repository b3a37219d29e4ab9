// A thousand durable steps that do nothing, each committed with synchronous=FULL before the next begins.
import { readdirSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Annotation, END, START, StateGraph } from '@langchain/langgraph';
import { SqliteSaver } from '@langchain/langgraph-checkpoint-sqlite';
import { assign, fromPromise, setup } from 'xstate';
import { effect } from '../dist/machines/shared/effect.js';
import { createDurableActor } from '../dist/src/durable/index.js';
import { Database } from '../dist/src/persistence/database.js';
import { runDurably } from '../dist/src/persistence/runtime/effects.js';
import { Journal, journalTables } from '../dist/src/persistence/runtime/journal.js';
import { inScratch, medians, report, timeMs } from './measure.mjs';

const Sqlite = createRequire(import.meta.url)('better-sqlite3');
const STEPS = 1000;
const ROUNDS = 7;

function open(path) {
  const db = new Sqlite(path);
  db.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL');
  return db;
}

async function bare(path, result) {
  const db = open(path);
  db.exec('CREATE TABLE steps (step INTEGER PRIMARY KEY, result TEXT)');
  const insert = db.prepare('INSERT INTO steps VALUES (?, ?)');
  const ms = await timeMs(() => {
    for (let step = 0; step < STEPS; step++) insert.run(step, result);
  });
  db.close();
  return ms;
}

const machine = setup({ actors: { work: effect() }, actions: { keep: assign({}) } }).createMachine({
  id: 'steps',
  context: { step: 0 },
  initial: 'working',
  states: {
    working: {
      invoke: {
        id: 'work',
        src: 'work',
        input: ({ context }) => context.step,
        onDone: [
          { guard: ({ context }) => context.step + 1 === STEPS, target: 'done' },
          { target: 'working', reenter: true, actions: ['keep', assign({ step: ({ context }) => context.step + 1 })] },
        ],
      },
    },
    done: { type: 'final' },
  },
});

/** Through `agentic-flow/durable`, timed like the others from the open file to the last step. A result is kept in the context. */
async function ours(path, result) {
  const keeping = machine.provide({
    actors: { work: fromPromise(async () => result) },
    actions: {
      keep: assign(({ context, event }) => (result ? { results: [...(context.results ?? []), event.output] } : {})),
    },
  });
  const actor = await createDurableActor(keeping, { file: path, id: 'steps' });
  const startedMs = performance.now();
  let ms;
  actor.subscribe(() => {
    ms = performance.now() - startedMs;
  });
  await actor.result;
  return ms;
}

/** As the product's own machines run: with a row in the log for each step, and a result kept as a row. */
async function ownMachines(path, result) {
  const db = new Database(path, 'write');
  db.exec(`${journalTables()} CREATE TABLE results (step INTEGER PRIMARY KEY, result TEXT)`);
  const work = (step, { record }) =>
    void (result && record(() => db.run('INSERT INTO results VALUES (?, ?)', step, result)));
  const ms = await timeMs(() => runDurably({ machine, journal: new Journal(db), effects: { work }, contexts: {} }));
  db.close();
  return ms;
}

async function langGraph(path, result) {
  const db = open(path);
  const State = Annotation.Root({
    step: Annotation(),
    results: Annotation({ reducer: (all, more) => all.concat(more), default: () => [] }),
  });
  const graph = new StateGraph(State)
    .addNode('work', ({ step }) => ({ step: step + 1, ...(result && { results: [result] }) }))
    .addEdge(START, 'work')
    .addConditionalEdges('work', ({ step }) => (step === STEPS ? END : 'work'))
    .compile({ checkpointer: new SqliteSaver(db) });
  const ms = await timeMs(() =>
    graph.invoke({ step: 0 }, { configurable: { thread_id: '1' }, recursionLimit: STEPS + 1, durability: 'sync' }),
  );
  db.close();
  return ms;
}

export default async function steps() {
  for (const [name, result] of [
    ['no-op steps', null],
    ['steps keeping 100 bytes', 'x'.repeat(100)],
  ]) {
    const megabytes = {};
    const contender = (run) => () =>
      inScratch(async (folder) => {
        const ms = await run(join(folder, 'state.db'), result);
        megabytes[run.name] =
          readdirSync(folder).reduce((sum, file) => sum + statSync(join(folder, file)).size, 0) / 1e6;
        return (STEPS / ms) * 1000;
      });
    const rate = await medians(ROUNDS, {
      bare: contender(bare),
      ours: contender(ours),
      ownMachines: contender(ownMachines),
      langGraph: contender(langGraph),
    });
    for (const [who, label] of [
      ['ours', name],
      ['ownMachines', `${name}, own machines`],
    ]) {
      const isHeadline = who === 'ours' && !result;
      const detail = (other) => `${rate[who].toFixed()} and ${rate[other].toFixed()} a second`;
      report(
        `${label}: against bare SQLite`,
        rate[who] / rate.bare,
        isHeadline ? { atLeast: 0.6 } : {},
        detail('bare'),
      );
      report(`${label}: against LangGraph`, rate[who] / rate.langGraph, { atLeast: 1 }, detail('langGraph'));
      if (result)
        report(
          `${label}: on disk`,
          megabytes[who],
          { atMost: 1, unit: ' MB' },
          `LangGraph ${megabytes.langGraph.toFixed()} MB`,
        );
    }
  }
}
