import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Decision } from '../../../machines/shared/vocabulary.ts';
import { editsFor, objectionTo, refusalOf } from '../../actors/decision.ts';
import { keptReading } from '../../actors/run/revise.ts';
import { matchTasks } from '../../core/plan/compare.ts';
import { oneLine } from '../../core/text/printable.ts';
import type { Layout } from '../../persistence/layout.ts';
import { progressOf } from '../../persistence/run/progress.ts';
import { findNamed, parsePlan, readPlanFile } from '../project/plan.ts';
import { layoutFor, type ProjectOptions, readRun } from '../project/project.ts';
import { findTask } from '../queries/record.ts';
import { deliver, ownWords, refused } from './deliver.ts';

export type DecisionRequest = ProjectOptions &
  Pick<Decision, 'kind' | 'hint' | 'withChanges'> & { task: string; by?: 'command' | 'agent' };

/** `isLive` says that another process is running the plan, and goes on by itself. */
export type Acknowledgement = { message: string; isLive: boolean };

/** After an edit to the plan, a name may mean one task in the file and another in the run. */
async function assertUnambiguous(layout: Layout, name: string): Promise<void> {
  const { source, kept, bytes, specs, task } = readRun(layout, (store) => ({
    source: store.run.get().source,
    kept: keptReading(store),
    bytes: store.run.planBytes(),
    specs: store.tasks.all().map(({ spec }) => spec),
    task: findTask(store, name),
  }));
  const now = existsSync(resolve(layout.root, source)) ? readPlanFile(layout, source) : bytes;
  const tasks = now.equals(bytes) ? [] : (await parsePlan(source, now, kept)).tasks;
  const written = findNamed(tasks, name);
  const meant = written && matchTasks(specs, tasks).get(written);
  if (!written || meant?.number === task.number || (!meant && tasks.length === specs.length)) return;
  throw refused(
    `${source} has changed: there, task ${name} is "${oneLine(written.title, 60)}", but in the run it is "${oneLine(task.title, 60)}". Run "agentic-flow resume" first, which reads the plan again.`,
  );
}

/** Carries out a person's decision, or has the live run do so, and waits until that is stored. */
export async function decide({
  task,
  kind,
  hint,
  withChanges,
  by = 'command',
  ...project
}: DecisionRequest): Promise<Acknowledgement> {
  const layout = layoutFor(project);
  const said = hint?.trim() ? ownWords(hint, 'hint') : undefined;
  await assertUnambiguous(layout, task);
  const { decision, since } = readRun(layout, (store) => {
    const wanted: Decision = {
      id: randomUUID(),
      task: findTask(store, task).key,
      kind,
      by,
      hint: said,
      withChanges,
    };
    const objection = objectionTo(store, wanted);
    if (objection) throw refused(refusalOf(store, wanted, objection));
    return { decision: wanted, since: store.journal.latest().seq };
  });
  const { answer, isLive } = await deliver(layout, {
    command: { type: 'DECIDE', decision },
    async vet(checkout) {
      const changesFiles =
        (kind === 'rewind' || withChanges) && progressOf(checkout.store.journal).running.length === 0;
      const result = changesFiles ? await editsFor(checkout, decision) : undefined;
      if (result && 'clash' in result) throw refused(refusalOf(checkout.store, decision, result.clash));
    },
    answerIn: ({ journal }) => journal.eventsOfType('decision', since).find(({ id }) => id === decision.id),
  });
  if (answer?.isRefused) throw refused(answer.message);
  const obstacle = (): string => readRun(layout, ({ journal }) => progressOf(journal).reason?.message ?? '');
  return {
    message:
      answer?.message ?? `The decision is stored, and will be carried out as soon as it can be. ${obstacle()}`.trim(),
    isLive,
  };
}
