import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Decision } from '../../machines/vocabulary.ts';
import { editsFor } from '../actors/decision/changes.ts';
import { refusalOf } from '../actors/decision/record-decision.ts';
import { objectionTo } from '../actors/decision/weigh-decision.ts';
import { AgenticFlowError } from '../errors/error.ts';
import { damaged } from '../persistence/damage.ts';
import type { Layout } from '../persistence/layout.ts';
import { isLocked } from '../persistence/lock.ts';
import { progressOf } from '../persistence/progress.ts';
import { Store } from '../persistence/store.ts';
import { Views } from '../persistence/views/views.ts';
import { matchTasks } from '../plan/compare.ts';
import { Secrets } from '../rules/secrets.ts';
import { oneLine } from '../text/printable.ts';
import { drive, type Session } from './drive.ts';
import { holding } from './holding.ts';
import { parsePlan, readPlanFile } from './plan-file.ts';
import { assertSameBranch, equipWithoutModel } from './preflight.ts';
import { layoutFor, noRun, type ProjectOptions, readRun } from './project.ts';
import { clearUp, mendFiles } from './recover.ts';
import { findNamed } from './selection.ts';
import { findTask } from './show.ts';

const MAX_HINT_CHARS = 10_000;
const POLL_MS = 50;
const PATIENCE_MS = 60_000;

export type DecisionRequest = ProjectOptions & Pick<Decision, 'kind' | 'hint' | 'withChanges'> & { task: string };

/** `isLive` says that another process is running the plan, and goes on by itself. */
export type Verdict = { message: string; isLive: boolean };

const refused = (message: string): AgenticFlowError => new AgenticFlowError('DECISION_REFUSED', message);

/** Takes the run up to carry out the decisions in its inbox, and starts no task. */
async function carryOut(session: Session, store: Store, decision: Decision | undefined): Promise<void> {
  const { layout, env } = session;
  const equipment = await equipWithoutModel(layout, { ...store.run.get(), env });
  await assertSameBranch(store.run.get(), equipment);
  const checkout = { root: layout.root, store, git: equipment.git };
  // What can be refused already is refused here, so that the run stays just as it was.
  const isPlain =
    !decision || progressOf(store.journal).running.length > 0 || (decision.kind !== 'rewind' && !decision.withChanges);
  const result = isPlain ? undefined : await editsFor(checkout, decision);
  if (decision && result && 'clash' in result) throw refused(refusalOf(store, decision, result.clash));

  await clearUp(layout, checkout);
  await mendFiles(checkout);
  const views = new Views(layout, store, equipment.secrets);
  views.repair({ isPlanNew: false });
  await drive(session, { store, views, equipment, opening: { hold: decision }, warnings: [] });
}

/** After an edit to the plan, a name may mean one task in the file and another in the run. */
async function assertUnambiguous(layout: Layout, name: string): Promise<void> {
  const { source, bytes, specs, task } = readRun(layout, (store) => ({
    source: store.run.get().source,
    bytes: store.run.planBytes(),
    specs: store.tasks.all().map(({ spec }) => spec),
    task: findTask(store, name),
  }));
  const now = existsSync(resolve(layout.root, source)) ? readPlanFile(layout, source) : bytes;
  const tasks = now.equals(bytes) ? [] : (await parsePlan(source, now)).tasks;
  const written = findNamed(tasks, name);
  const meant = written && matchTasks(specs, tasks).get(written);
  if (!written || meant?.number === task.number || (!meant && tasks.length === specs.length)) return;
  throw refused(
    `${source} has changed: there, task ${name} is "${oneLine(written.title, 60)}", but in the run it is "${oneLine(task.title, 60)}". Run "agentic-flow resume" first, which reads the plan again.`,
  );
}

/** Carries out a person's decision, or has the live run do so, and waits until that is stored. */
export async function decide({ task, kind, hint, withChanges, ...project }: DecisionRequest): Promise<Verdict> {
  const layout = layoutFor(project);
  const { env } = process;
  if (hint && hint.length > MAX_HINT_CHARS)
    throw refused(`The hint has ${hint.length} characters, and the limit is ${MAX_HINT_CHARS}.`);
  await assertUnambiguous(layout, task);
  const { decision, since } = readRun(layout, (store) => {
    const wanted: Decision = {
      id: randomUUID(),
      task: findTask(store, task).key,
      kind,
      by: 'command',
      hint: hint && new Secrets(env).mask(hint),
      withChanges,
    };
    const objection = objectionTo(store, wanted);
    if (objection) throw refused(refusalOf(store, wanted, objection));
    return { decision: wanted, since: store.journal.latest().seq };
  });
  const session: Session = {
    layout,
    env,
    flags: {},
    config: {},
    signal: undefined,
    only: undefined,
    onEvent: () => {},
  };
  const takeOver = (posted: Decision | undefined): Promise<boolean> =>
    holding(
      layout,
      (store) => (store ? carryOut(session, store, posted) : Promise.reject(noRun())),
      (damage) => Promise.reject(damaged(damage)),
    ).then(
      () => true,
      (error: unknown) =>
        error instanceof AgenticFlowError && error.code === 'RUN_IS_LIVE' ? false : Promise.reject(error),
    );

  let isLive = !(await takeOver(decision));
  const store = Store.openToWrite(layout.database);
  try {
    if (isLive) store.journal.commit(() => store.journal.post({ type: 'DECIDE', decision }));
    for (const deadlineMs = Date.now() + PATIENCE_MS; ; await sleep(POLL_MS)) {
      const answer = store.journal.eventsOfType('decision', since).find(({ id }) => id === decision.id);
      if (answer?.isRefused) throw refused(answer.message);
      if (answer) return { message: answer.message, isLive };
      if (!isLive || Date.now() > deadlineMs) break;
      // The live run may have ended just before it saw the decision.
      if (!isLocked(layout.lock)) isLive = !(await takeOver(undefined));
    }
    return {
      message:
        `The decision is stored, and will be carried out as soon as it can be. ${progressOf(store.journal).reason?.message ?? ''}`.trim(),
      isLive,
    };
  } finally {
    store.db.close();
  }
}
