// All that each kind of store depends on: its tables, and each machine's states, actors and context.
import { StateMachine } from 'xstate';
import { z } from 'zod';

const statesUnder = (node) => Object.values(node.states).flatMap((child) => [child, ...statesUnder(child)]);

function machinesUnder(machine) {
  const children = Object.values(machine.implementations.actors).filter((logic) => logic instanceof StateMachine);
  return [machine, ...children.flatMap(machinesUnder)];
}

function shapeOf({ db }, roots = [], contexts = {}) {
  const { version } = db;
  const tables = db
    .all('SELECT sql FROM sqlite_schema WHERE sql NOT NULL ORDER BY name')
    .map(({ sql }) => sql.replace(/--.*/g, '').replace(/\s+/g, ' '));
  db.close();
  const machines = [roots]
    .flat()
    .flatMap(machinesUnder)
    .map((machine) => ({
      id: machine.id,
      actors: Object.keys(machine.implementations.actors).sort(),
      states: statesUnder(machine.root)
        .map(({ id, invoke }) => [id, ...invoke.map((child) => `${child.id}=${child.src}`)].join(' '))
        .sort(),
      context: JSON.stringify(z.toJSONSchema(contexts[machine.id])),
    }));
  return { version, tables, machines };
}

/** `load` imports a module of the product, from its source or as it was built. */
export async function shapes(load) {
  const { CONTEXTS } = await load('src/engine/lifecycle/effects');
  const machine = async (id) => (await load(`machines/${id}`))[`${id}Machine`];
  const store = async (file, name) => new (await load(`src/persistence/stores/${file}`))[name](':memory:');
  const { Store } = await load('src/persistence/run/store');
  return {
    run: shapeOf(
      Store.create(':memory:', () => {}),
      [await machine('run'), (await load('machines/pull-request')).pullRequestMachine],
      CONTEXTS,
    ),
    guide: shapeOf(await store('guide-store', 'GuideStore'), await machine('stages'), CONTEXTS),
    todo: shapeOf(await store('todo-store', 'TodoStore'), await machine('todo'), CONTEXTS),
    draft: shapeOf(await store('draft-store', 'DraftStore'), await machine('draft'), CONTEXTS),
    instances: shapeOf(await store('instance-store', 'InstanceStore')),
  };
}
