import { type AnyStateMachine, type AnyStateNode, getStateNodes, type StateValue } from 'xstate';
import { z } from 'zod';
import { UnrestorableError } from './errors.ts';
import { isMachine } from './xstate.ts';

/** The schema of each machine's context, by the machine's id. */
export type ContextSchemas = Record<string, z.ZodType>;

const Stored = z.object({
  status: z.enum(['active', 'done']),
  value: z.custom<StateValue>((value) => typeof value === 'string' || (typeof value === 'object' && value !== null)),
  context: z.unknown(),
  children: z.record(z.string(), z.object({ src: z.string(), snapshot: z.looseObject({ status: z.string() }) })),
});

function check(machine: AnyStateMachine, snapshot: unknown, contexts: ContextSchemas): void {
  const stored = Stored.parse(snapshot);
  const schema = contexts[machine.id];
  if (!schema) throw new Error(`the machine ${machine.id} has no context schema`);
  schema.parse(stored.context);

  const active: AnyStateNode[] = stored.status === 'done' ? [] : getStateNodes(machine.root, stored.value);
  for (const { id, src } of active.flatMap((state) => state.invoke)) {
    const child = stored.children[id];
    if (child?.snapshot.status !== 'active' || child.src !== src)
      throw new Error(`${machine.id} waits for ${id}, which is not running`);
  }
  for (const child of Object.values(stored.children)) {
    const logic = machine.implementations.actors[child.src];
    if (!logic) throw new Error(`${machine.id} has no actor named ${child.src}`);
    if (isMachine(logic)) check(logic, child.snapshot, contexts);
  }
}

/** XState restores a snapshot that does not fit its machine without complaint, and then waits for ever. */
export function assertRestorable(machine: AnyStateMachine, snapshot: unknown, contexts: ContextSchemas): void {
  try {
    check(machine, snapshot, contexts);
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error).replace(/\s+/g, ' ') : String(error);
    throw new UnrestorableError(`its snapshot does not fit the machines: ${cause}`);
  }
}
