// All that a stored run depends on: the tables, and each machine's states, actors and context.
import { StateMachine } from 'xstate';
import { z } from 'zod';

const statesUnder = (node) => Object.values(node.states).flatMap((child) => [child, ...statesUnder(child)]);

function machinesUnder(machine) {
  const children = Object.values(machine.implementations.actors).filter((logic) => logic instanceof StateMachine);
  return [machine, ...children.flatMap(machinesUnder)];
}

export function shapeOf({ runMachine, CONTEXTS, Store }) {
  const { db } = Store.create(':memory:', () => {});
  const tables = db
    .all('SELECT sql FROM sqlite_schema WHERE sql NOT NULL ORDER BY name')
    .map(({ sql }) => sql.replace(/--.*/g, '').replace(/\s+/g, ' '));
  db.close();
  const machines = machinesUnder(runMachine).map((machine) => ({
    id: machine.id,
    actors: Object.keys(machine.implementations.actors).sort(),
    states: statesUnder(machine.root)
      .map(({ id, invoke }) => [id, ...invoke.map((child) => `${child.id}=${child.src}`)].join(' '))
      .sort(),
    context: JSON.stringify(z.toJSONSchema(CONTEXTS[machine.id])),
  }));
  return { tables, machines };
}
