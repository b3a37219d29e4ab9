// Runs one of the machines to its end, durably or under plain XState, and prints what its actors do.
import { writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { createDurableActor, idempotencyKey } from 'agentic-flow/durable';
import Sqlite from 'better-sqlite3';
import { createActor, fromPromise, toPromise } from 'xstate';
import { MACHINES } from './machines.mjs';

const [name, file] = process.argv.slice(2);
const say = (fields) => writeSync(1, `${JSON.stringify(fields)}\n`);

const runningIn = ({ children = {} }) =>
  Object.values(children).flatMap(({ key, snapshot }) =>
    snapshot.status === 'active' ? [key, ...runningIn(snapshot)] : [],
  );

/** Whether the file says that this actor is at work: it has been asked for, and has not finished. */
function isAskedFor(key) {
  const db = new Sqlite(file, { readonly: true });
  const snapshot = JSON.parse(db.prepare('SELECT snapshot FROM instances').pluck().get());
  db.close();
  return runningIn(snapshot).includes(Number(key.split('-').at(-1)));
}

const work = (actor, answer) =>
  fromPromise(async ({ input, self }) => {
    const key = idempotencyKey(self);
    say({ key, work: `${actor} ${input}`, isAskedFor: !file || isAskedFor(key) });
    await sleep(30);
    return answer(input);
  });

const machine = MACHINES[name](work);
say({ isReady: true });
const actor = file ? await createDurableActor(machine, { file, id: name }) : createActor(machine).start();
const answer = (snapshot) => {
  const type = MACHINES[name].answer?.(snapshot);
  if (type) actor.send({ type });
};
actor.subscribe(answer);
answer(actor.getSnapshot());
say({ output: await (file ? actor.result : toPromise(actor)) });
process.exit();
