import { z } from 'zod';

export const MAX_CONTENT_CHARS = 10_000;

const faultOf = <Code extends string>(codes: readonly [Code, ...Code[]]) =>
  z.strictObject({ code: z.enum(codes), message: z.string() });

export const Item = z.strictObject({ id: z.int().min(1), content: z.string().min(1), complete: z.boolean() });
export type Item = z.infer<typeof Item>;

/** The six intents that read or change an item, the two that walk the history, and three about the session. */
export const TodoIntent = z.enum([
  'ADD',
  'UPDATE',
  'DELETE',
  'VIEW',
  'MARK_COMPLETE',
  'MARK_INCOMPLETE',
  'UNDO',
  'REDO',
  'EXPORT',
  'HELP',
  'EXIT',
]);
export type TodoIntent = z.infer<typeof TodoIntent>;

export const UnderstandingInput = z.strictObject({
  raw: z.string(),
  context: z.strictObject({ session_id: z.string(), task_count: z.int().min(0) }),
});
export type UnderstandingInput = z.infer<typeof UnderstandingInput>;

export const Misunderstanding = faultOf([
  'EMPTY_CONTENT',
  'MISSING_CONTENT',
  'MISSING_ID',
  'INVALID_ID_FORMAT',
  'UNRECOGNIZED_INTENT',
]);
export type Misunderstanding = z.infer<typeof Misunderstanding>;

export const Understanding = z.union([
  z.strictObject({
    intent: TodoIntent,
    parameters: z.strictObject({ task_id: z.number().nullable(), content: z.string().nullable() }),
    validation: z.strictObject({ valid: z.literal(true), errors: z.tuple([]) }),
  }),
  z.strictObject({
    intent: z.null(),
    parameters: z.strictObject({}),
    validation: z.strictObject({ valid: z.literal(false), errors: z.tuple([Misunderstanding]) }),
  }),
]);
export type Understanding = z.infer<typeof Understanding>;

const requestOf = <Action extends string, Shape extends z.ZodRawShape>(action: Action, parameters: Shape) =>
  z.strictObject({ action: z.literal(action), parameters: z.strictObject(parameters), session_id: z.string() });

/** The ranges of ids and of content are the state agent's to judge, so that each has its error code. */
export const StateRequest = z.discriminatedUnion('action', [
  requestOf('CREATE', { content: z.string() }),
  requestOf('READ', {}),
  requestOf('UPDATE', { task_id: z.number(), content: z.string() }),
  requestOf('DELETE', { task_id: z.number() }),
  requestOf('QUERY', { task_id: z.number() }),
  requestOf('TRANSITION', { task_id: z.number(), complete: z.boolean() }),
  requestOf('UNDO', {}),
  requestOf('REDO', {}),
]);
export type StateRequest = z.infer<typeof StateRequest>;

/** What became of one item. Null stands for its not being on the list. */
export const Change = z.strictObject({ id: z.int(), before: Item.nullable(), after: Item.nullable() });
export type Change = z.infer<typeof Change>;

export const StateFault = faultOf([
  'TASK_NOT_FOUND',
  'INVALID_ID',
  'INVALID_CONTENT',
  'NO_STATE_CHANGE',
  'STATE_CORRUPTED',
]);
export type StateFault = z.infer<typeof StateFault>;

export const StateResult = z.discriminatedUnion('success', [
  z.strictObject({
    success: z.literal(true),
    data: z.union([
      z.strictObject({ task: Item.nullable() }),
      z.strictObject({ tasks: z.array(Item) }),
      z.strictObject({ deleted: z.literal(true) }),
      z.strictObject({ change: Change }),
    ]),
    state_version: z.int().min(0),
  }),
  z.strictObject({ success: z.literal(false), error: StateFault }),
]);
export type StateResult = z.infer<typeof StateResult>;

/** What the coordinator gives back. `code` is there on an error. */
export type Response = {
  display: string;
  status: 'success' | 'error';
  agent: 'CoordinatorAgent' | 'TaskUnderstandingAgent' | 'StateReasoningAgent';
  code?: Misunderstanding['code'] | StateFault['code'] | 'EXPORT_FAILED';
};

const ACTIONS: Partial<Record<TodoIntent, { action: StateRequest['action']; complete?: boolean }>> = {
  ADD: { action: 'CREATE' },
  UPDATE: { action: 'UPDATE' },
  DELETE: { action: 'DELETE' },
  VIEW: { action: 'READ' },
  MARK_COMPLETE: { action: 'TRANSITION', complete: true },
  MARK_INCOMPLETE: { action: 'TRANSITION', complete: false },
  UNDO: { action: 'UNDO' },
  REDO: { action: 'REDO' },
};

export const isForStateAgent = ({ intent }: Understanding): boolean => intent !== null && intent in ACTIONS;

/** Puts what one sub-agent has understood into the terms of the other. */
export function requestFor({ intent, parameters }: Understanding, session_id: string): StateRequest {
  const { action, ...fixed } = (intent && ACTIONS[intent]) ?? {};
  const given = Object.entries(parameters).filter(([, value]) => value !== null);
  return StateRequest.parse({ action, parameters: { ...Object.fromEntries(given), ...fixed }, session_id });
}
