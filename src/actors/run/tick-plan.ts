import { basename, dirname, resolve } from 'node:path';
import type { runEffects } from '../../../machines/run-context.ts';
import { AgenticFlowError, messageOf } from '../../core/errors.ts';
import { matchTasks } from '../../core/plan/compare.ts';
import type { Mark } from '../../core/plan/plan.ts';
import { withMarks } from '../../core/plan/tick.ts';
import { damageBehind } from '../../persistence/damage.ts';
import { TODO_PLAN } from '../../persistence/layout.ts';
import type { Store } from '../../persistence/run/store.ts';
import { readState, writeFile } from '../../workspace/files/files.ts';
import { absenceOf } from '../../workspace/plan-source.ts';
import type { Actor, CommandScope, Scheduling } from '../shared/scope.ts';
import { keptReading } from './revise.ts';

/** The plan as it was last parsed, with each task's key, and what the run has since wanted of each key's mark up to the event `seq`. */
type Ticked = {
  bytes: Buffer;
  marks: Mark[];
  keys: (number | undefined)[];
  wanted: Map<number, boolean>;
  revisedAt: number;
  written: Buffer;
  seq: number;
};

const lastTicked = new WeakMap<Store, Ticked>();

async function parsed(store: Store, bytes: Buffer): Promise<Ticked> {
  const { readPlan } = await import('../../core/plan/read.ts');
  const { revisedAt } = store.run.get();
  const { tasks, marks } = readPlan(bytes, keptReading(store));
  const stored = new Map(store.tasks.all().map(({ spec, key }) => [spec, key]));
  const matches = matchTasks([...stored.keys()], tasks);
  const keys = tasks.map((task) => stored.get(matches.get(task) ?? task));
  return { bytes, marks, keys, wanted: new Map(), revisedAt, written: bytes, seq: -1 };
}

/** The file is parsed again only if somebody else has changed it. A mark is taken away only by a rewind. */
async function tickFile({ layout, store, run, source, tester }: CommandScope & Scheduling): Promise<void> {
  if (await absenceOf(run, tester.runner.at(layout))) return;
  const path = resolve(layout.root, run.source);
  const file = readState(dirname(path), basename(path));
  if (file === null || file === 'other') throw new AgenticFlowError('BAD_PLAN', 'it is gone, or too large.');
  const last = lastTicked.get(store);
  const plan =
    last?.written.equals(file.bytes) && last.revisedAt === run.revisedAt ? last : await parsed(store, file.bytes);
  for (const { key, status } of store.tasks.changedSince(plan.seq))
    if (status === 'completed' || store.attempts.isRewound(key)) plan.wanted.set(key, status === 'completed');
  const bytes = withMarks(plan.bytes, plan.marks, (number) => plan.wanted.get(plan.keys[number - 1] ?? 0));
  lastTicked.set(store, { ...plan, written: bytes, seq: store.journal.latest().seq });
  if (!source.pendingRevision()) source.markRead(bytes);
  if (!bytes.equals(file.bytes)) writeFile(dirname(path), basename(path), { ...file, bytes });
}

const tickPlan: Actor<typeof runEffects.tickPlan, CommandScope & Scheduling> = async (scope, _, step) => {
  const { store, run } = scope;
  const isTodo = run.source === TODO_PLAN;
  try {
    await (isTodo ? (await import('../todo.ts')).tickItems({ root: scope.layout.root, store }) : tickFile(scope));
  } catch (error) {
    const damage = isTodo ? damageBehind(error) : undefined;
    if (damage === undefined && !(error instanceof AgenticFlowError)) throw error;
    const message = `${isTodo ? 'The todo list' : run.source} cannot be ticked: ${damage ?? messageOf(error)}`;
    step.record(() => store.journal.log({ type: 'warning', message }));
  }
};

export const tickActors = { tickPlan };
