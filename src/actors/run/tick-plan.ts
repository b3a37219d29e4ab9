import { basename, dirname, resolve } from 'node:path';
import type { runEffects } from '../../../machines/run-context.ts';
import { AgenticFlowError, messageOf } from '../../core/errors/error.ts';
import { matchTasks } from '../../core/plan/compare.ts';
import { withMarks } from '../../core/plan/tick.ts';
import { damageBehind } from '../../persistence/damage.ts';
import { TODO_PLAN } from '../../persistence/layout.ts';
import { readState, writeFile } from '../../workspace/files/files.ts';
import { absenceOf } from '../../workspace/plan-source.ts';
import type { Actor, CommandScope, Scheduling } from '../shared/scope.ts';

/** The file is read afresh, since the user may be editing it. A mark is taken away only by a rewind. */
async function tickFile({ layout, store, run, source, tester }: CommandScope & Scheduling): Promise<void> {
  if (await absenceOf(run, tester.runner.at(layout))) return;
  const { readPlan } = await import('../../core/plan/read.ts');
  const path = resolve(layout.root, run.source);
  const file = readState(dirname(path), basename(path));
  if (file === null || file === 'other') throw new AgenticFlowError('BAD_PLAN', 'it is gone, or too large.');
  const plan = readPlan(file.bytes);
  const stored = new Map(store.tasks.all().map((task) => [task.spec, task]));
  const matches = matchTasks([...stored.keys()], plan.tasks);
  const bytes = withMarks(file.bytes, plan.marks, (number) => {
    const written = plan.tasks[number - 1];
    const spec = written && matches.get(written);
    const task = spec && stored.get(spec);
    if (task?.status === 'completed') return true;
    return task && store.attempts.isRewound(task.key) ? false : undefined;
  });
  if (!source.pendingRevision()) source.markRead(bytes);
  if (!bytes.equals(file.bytes)) writeFile(dirname(path), basename(path), { ...file, bytes });
}

export const tickPlan: Actor<typeof runEffects.tickPlan, CommandScope & Scheduling> = async (scope, _, step) => {
  const { store, run } = scope;
  const isTodo = run.source === TODO_PLAN;
  try {
    await (isTodo
      ? (await import('../todo/tick-items.ts')).tickItems({ root: scope.layout.root, store })
      : tickFile(scope));
  } catch (error) {
    const damage = isTodo ? damageBehind(error) : undefined;
    if (damage === undefined && !(error instanceof AgenticFlowError)) throw error;
    const message = `${isTodo ? 'The todo list' : run.source} cannot be ticked: ${damage ?? messageOf(error)}`;
    step.record(() => store.journal.log({ type: 'warning', message }));
  }
};
