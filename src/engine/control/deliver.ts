import { setTimeout as sleep } from 'node:timers/promises';
import type { CommandScope } from '../../actors/shared/scope.ts';
import { AgenticFlowError, badUsage } from '../../core/errors.ts';
import { Secrets } from '../../core/rules/secrets.ts';
import { damaged } from '../../persistence/damage.ts';
import type { Layout } from '../../persistence/layout.ts';
import { isLocked } from '../../persistence/lock.ts';
import { Store } from '../../persistence/run/store.ts';
import { Views } from '../../persistence/views/views.ts';
import type { Checkout } from '../../workspace/checkout.ts';
import { gatesInPlace } from '../../workspace/in-place.ts';
import { type ControlCommand, executeRun, type Session } from '../lifecycle/execute.ts';
import { cleanUp, withLockedRun } from '../lifecycle/recover.ts';
import { assertOwnBranch, buildServicesWithoutModel, factsOf } from '../lifecycle/services.ts';
import { noRun } from '../project/project.ts';

const MAX_CHARS = 10_000;

export const refused = (message: string): AgenticFlowError => new AgenticFlowError('DECISION_REFUSED', message);

/** What a person says to a run, fit to be stored. `what` names it in an error. */
export function ownWords(words: string, what: string): string {
  const text = words.trim();
  if (text === '') throw badUsage(`The ${what} is empty.`);
  if (text.length > MAX_CHARS)
    throw badUsage(`The ${what} has ${text.length} characters, and the limit is ${MAX_CHARS}.`);
  return new Secrets(process.env).mask(text.replace(/\r\n?/g, '\n')).toWellFormed();
}

const POLL_MS = 50;
const PATIENCE_MS = 60_000;

/** Throws if a command can be refused before the run is touched. */
export type Vetting = (checkout: Checkout & Pick<CommandScope, 'tester'>) => Promise<void>;

type Delivery<Answer> = {
  command: ControlCommand;
  vet?: Vetting;
  /** Gives the run's answer, once that is stored. */
  answerIn: (store: Store) => Answer | undefined;
};

/** Locks the run to deal with what is in its inbox, and starts no task. Gives false if another process has it. */
async function takeOver(layout: Layout, posted: Omit<Delivery<unknown>, 'answerIn'> | undefined): Promise<boolean> {
  const { env } = process;
  const session: Session = {
    layout,
    env,
    flags: {},
    config: {},
    signal: undefined,
    only: undefined,
    onEvent: () => {},
  };
  const work = async (store: Store | undefined): Promise<void> => {
    if (!store) throw noRun();
    const services = await buildServicesWithoutModel(layout, { ...store.run.get(), env });
    await assertOwnBranch(store, services);
    const checkout = { ...services, store };
    const warnings = await cleanUp(layout, checkout);
    await posted?.vet?.(checkout);
    store.journal.commit(() =>
      store.run.set({ ...store.run.get(), branch: services.branch, worktree: factsOf(services).worktree }),
    );
    const views = new Views(layout, store, services.secrets);
    views.repair({ isPlanNew: false });
    await executeRun(session, { store, views, services, opening: { hold: posted?.command }, warnings });
  };
  try {
    await withLockedRun(layout, work, (damage) => Promise.reject(damaged(damage)));
    return true;
  } catch (error) {
    if (error instanceof AgenticFlowError && error.code === 'RUN_IS_LIVE') return false;
    throw error;
  }
}

/** A live run stops the tasks in a decision's way before it looks at the decision, so that is vetted first here too. */
async function vetBeside(layout: Layout, store: Store, vet: Vetting): Promise<void> {
  const checkout = { ...(await buildServicesWithoutModel(layout, { ...store.run.get(), env: process.env })), store };
  // In place, the checkout may hold an attempt's files, and only the run can tell when it is free.
  if (!gatesInPlace(checkout)) await vet(checkout);
}

/** Gives a command to the run, through the process that has it locked or by locking it, and waits for the answer. */
export async function deliver<Answer>(
  layout: Layout,
  delivery: Delivery<Answer>,
): Promise<{ answer: Answer | undefined; isLive: boolean }> {
  let isLive = !(await takeOver(layout, delivery));
  const store = Store.openToWrite(layout.database);
  try {
    if (isLive && delivery.vet) await vetBeside(layout, store, delivery.vet);
    if (isLive) store.journal.commit(() => store.journal.post(delivery.command));
    for (const deadlineMs = Date.now() + PATIENCE_MS; ; await sleep(POLL_MS)) {
      const answer = delivery.answerIn(store);
      if (answer !== undefined || !isLive || Date.now() > deadlineMs) return { answer, isLive };
      // The live run may have ended just before it saw the command.
      if (!isLocked(layout.lock)) isLive = !(await takeOver(layout, undefined));
    }
  } finally {
    store.db.close();
  }
}
