import { randomBytes } from 'node:crypto';
import { AgenticFlowError } from '../errors/error.ts';
import { TODO_PLAN } from '../persistence/layout.ts';
import { Store } from '../persistence/store.ts';
import type { RunRecord } from '../persistence/tables/run.ts';
import { runOrder } from '../plan/order.ts';
import type { Plan } from '../plan/plan.ts';
import { isNamedBy } from '../rules/paths.ts';
import { override } from '../settings/settings.ts';
import { list } from '../text/wording.ts';
import { statusOf } from '../workspace/git/status.ts';
import type { Session } from './drive.ts';
import { type Equipment, equip } from './preflight.ts';
import { select } from './selection.ts';
import { type Commands, commandsOf } from './suite.ts';

/** What a new run would do, for a person to approve. */
export type Proposal = Commands & {
  source: string;
  plan: Plan;
  model: string;
  baseUrl: string | undefined;
  commitsTo: string | null;
  warnings: string[];
};

export type NewRun = Proposal & { bytes: Buffer; equipment: Equipment; chosen: Set<number> | undefined };

export const newRunId = (): string =>
  `${new Date()
    .toISOString()
    .replace(/[-:]|\..*/g, '')
    .replace('T', '-')}-${randomBytes(3).toString('hex')}`;

function tickWarnings({ tasks, marks }: Plan, { settings }: Equipment): string[] {
  const marked = new Set(marks.flatMap((mark) => mark.tasks));
  const unmarked = settings.tick ? tasks.filter(({ number }) => !marked.has(number)) : [];
  return unmarked.length > 0
    ? [`There is no "passes" or "status" to tick in task ${list(unmarked.map(({ id }) => id))}.`]
    : [];
}

async function checkoutWarnings(plan: Plan, { git, settings, branch }: Equipment): Promise<string[]> {
  if (!git) return settings.commit ? ['This folder is not in a git repository, so nothing will be committed.'] : [];
  const named = plan.tasks
    .filter((task) => !task.done)
    .flatMap((task) => task.files)
    .slice(0, 1000);
  const atRisk =
    named.length === 0
      ? []
      : [...(await statusOf(git)).uncommitted].slice(0, 1000).filter((path) => isNamedBy(named, path));
  return [
    ...(atRisk.length > 0
      ? [
          `The plan names ${list(atRisk)}, where you have uncommitted changes. The run will pause before it edits there.`,
        ]
      : []),
    ...(settings.commit && branch === null ? ['HEAD is detached, so the commits will be on no branch.'] : []),
  ];
}

/** Checks all that a new run needs, and changes nothing. */
export async function propose(
  session: Session,
  { source, bytes, plan }: Pick<NewRun, 'source' | 'bytes' | 'plan'>,
): Promise<NewRun> {
  const choices = override(session.config, session.flags);
  const chosen = session.only === undefined ? undefined : select(plan.tasks, session.only, (task) => task.done);
  const equipment = await equip(session.layout, { choices, env: session.env, source });
  const { model, git, settings, branch, secrets } = equipment;
  if (secrets.holdsKey(JSON.stringify([choices, bytes.toString()]))) {
    throw new AgenticFlowError(
      'BAD_SETTINGS',
      'The plan or a setting holds an API key, and both are stored. Take the key out, and refer to its variable.',
    );
  }
  const commitsTo = git && settings.commit ? (branch ?? 'HEAD') : null;
  return {
    source,
    bytes,
    plan,
    ...commandsOf(session.layout, choices, plan.tests),
    equipment,
    chosen,
    model: model.name,
    baseUrl: model.baseUrl,
    commitsTo,
    warnings: [
      ...(equipment.sandboxWarning ? [equipment.sandboxWarning] : []),
      ...(source === TODO_PLAN ? [] : tickWarnings(plan, equipment)),
      ...(await checkoutWarnings(plan, equipment)),
    ],
  };
}

type Origin = Pick<NewRun, 'source' | 'bytes' | 'plan' | 'suite' | 'equipment'> &
  Pick<RunRecord, 'id' | 'choices' | 'config' | 'branch'>;

/** Writes a run into a new store, and gives the keys of its tasks by their numbers. */
export function fillRun(
  { run, tasks }: Store,
  { bytes, plan, equipment, choices, ...origin }: Origin,
): Map<number, number> {
  const { title, preamble, tests: planTests } = plan;
  run.set({
    ...origin,
    startedAtMs: Date.now(),
    title,
    preamble,
    planTests,
    isSandboxed: equipment.tester.sandbox !== undefined,
    revisedAt: 0,
    choices: { ...choices, model: equipment.model.name },
  });
  run.setPlanBytes(bytes);
  const keys = new Map(runOrder(plan.tasks).map((task, rank) => [task.number, tasks.add(task, rank)]));
  tasks.link();
  return keys;
}

export function createRun(
  { layout, config, flags }: Session,
  { source, bytes, plan, suite, equipment, chosen }: NewRun,
): Store {
  return Store.create(layout.database, (store) => {
    const choices = override(config, flags);
    fillRun(store, {
      id: newRunId(),
      source,
      bytes,
      plan,
      suite,
      equipment,
      choices,
      config,
      branch: equipment.branch,
    });
    store.tasks.choose(chosen);
  });
}
