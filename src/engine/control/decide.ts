import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Decision } from '../../../machines/shared/vocabulary.ts';
import { editsFor, objectionTo, refusalOf } from '../../actors/decision.ts';
import { keptReading } from '../../actors/run/revise.ts';
import { AgenticFlowError } from '../../core/errors.ts';
import { matchTasks } from '../../core/plan/compare.ts';
import { oneLine } from '../../core/text/printable.ts';
import type { Layout } from '../../persistence/layout.ts';
import { progressOf } from '../../persistence/run/progress.ts';
import type { Store } from '../../persistence/run/store.ts';
import { findNamed, parsePlan, readPlanFile, tasksMeantBy } from '../project/plan.ts';
import { layoutFor, type ProjectOptions, readRun } from '../project/project.ts';
import { findTask } from '../queries/record.ts';
import { deliver, ownWords, refused, type Vetting } from './deliver.ts';

export type DecisionRequest = ProjectOptions &
  Pick<Decision, 'kind' | 'withChanges' | 'attempt' | 'isAlone'> & {
    /** With `false`, the task's hint is withdrawn. */
    hint?: string | false;
    task: string;
    by?: 'command' | 'agent';
  };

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

async function decideOne({
  task,
  kind,
  hint,
  withChanges,
  attempt,
  isAlone,
  by = 'command',
  ...project
}: DecisionRequest): Promise<Acknowledgement> {
  const layout = layoutFor(project);
  const said = hint === false ? '' : hint?.trim() ? ownWords(hint, 'hint') : undefined;
  const { decision, since } = readRun(layout, (store) => ({
    decision: {
      id: randomUUID(),
      task: findTask(store, task).key,
      kind,
      by,
      hint: said,
      withChanges,
      attempt,
      isAlone,
    },
    since: store.journal.latest().seq,
  }));

  const vet: Vetting = async (checkout) => {
    const result = await editsFor(checkout, decision);
    if ('clash' in result) throw refused(refusalOf(checkout.store, decision, result.clash));
  };
  const { answer, isLive } = await deliver(layout, {
    command: { type: 'DECIDE', decision },
    vet: kind === 'rewind' || withChanges ? vet : undefined,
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

/** The name of each task that is meant. A rewind takes one, as it takes all later ones too. */
function namesIn(store: Store, { task, kind }: DecisionRequest): string[] {
  if (kind === 'rewind' || findNamed(store.tasks.summaries(), task)) return [task];
  const specs = store.tasks.all().map(({ spec }) => spec);
  const names = task.split(',').flatMap((part) => {
    const several = findNamed(specs, part) ? [] : tasksMeantBy(specs, part.trim());
    return several.length > 0 ? several.map(({ number }) => String(number)) : part.trim();
  });
  return [...new Map(names.map((name) => [findTask(store, name).key, name])).values()];
}

/**
 * Carries out a person's decision on each of the tasks, or has the live run do so, and waits until that is stored. If it
 * makes no sense for one of them, nothing is done.
 */
export async function decide(asked: DecisionRequest): Promise<Acknowledgement> {
  const request = asked.attempt === undefined ? asked : { ...asked, withChanges: true };
  const [layout, { kind, withChanges, attempt, isAlone, by = 'command' }] = [layoutFor(request), request];
  const names = readRun(layout, (store) => namesIn(store, request));
  for (const name of names) {
    await assertUnambiguous(layout, name);
    readRun(layout, (store) => {
      const decision = { task: findTask(store, name).key, kind, by, withChanges, attempt, isAlone };
      const objection = objectionTo(store, decision);
      if (objection) throw refused(refusalOf(store, decision, objection));
    });
  }
  const answers: Acknowledgement[] = [];
  for (const task of names) {
    const answer = await decideOne({ ...request, task }).catch((error: unknown) => {
      // Whether a change can land shows only when it is tried.
      if (answers.length === 0 || !(error instanceof AgenticFlowError)) throw error;
      throw new AgenticFlowError(error.code, [...answers, error].map(({ message }) => message).join('\n'));
    });
    answers.push(answer);
  }
  return { message: answers.map(({ message }) => message).join('\n'), isLive: answers.some(({ isLive }) => isLive) };
}
