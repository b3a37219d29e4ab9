// A thousand durable steps that do nothing, each committed with synchronous=FULL before the next begins.
import { readdirSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Annotation, END, START, StateGraph } from '@langchain/langgraph';
import { SqliteSaver } from '@langchain/langgraph-checkpoint-sqlite';
import { assign, setup } from 'xstate';
import { effect } from '../dist/machines/shared/effect.js';
import { Database } from '../dist/src/persistence/database.js';
import { JOURNAL_TABLES, Journal } from '../dist/src/persistence/runtime/journal.js';
import { runDurably } from '../dist/src/persistence/runtime/runtime.js';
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

const machine = setup({ actors: { work: effect() } }).createMachine({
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
          { target: 'working', reenter: true, actions: assign({ step: ({ context }) => context.step + 1 }) },
        ],
      },
    },
    done: { type: 'final' },
  },
});

async function ours(path, result) {
  const db = new Database(path, 'write');
  db.exec(`${JOURNAL_TABLES} CREATE TABLE results (step INTEGER PRIMARY KEY, result TEXT)`);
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
      langGraph: contender(langGraph),
    });
    report(
      `${name}: speed against bare SQLite`,
      rate.ours / rate.bare,
      { atLeast: 0.5 },
      `${rate.ours.toFixed()} and ${rate.bare.toFixed()} a second`,
    );
    report(
      `${name}: speed against LangGraph`,
      rate.ours / rate.langGraph,
      { atLeast: 5 },
      `${rate.langGraph.toFixed()} a second`,
    );
    if (result)
      report(
        `${name}: size on disk`,
        megabytes.ours,
        { atMost: 1, unit: ' MB' },
        `LangGraph ${megabytes.langGraph.toFixed()} MB`,
      );
  }
}
