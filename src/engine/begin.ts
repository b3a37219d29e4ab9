import { randomBytes } from 'node:crypto';
import { AgenticFlowError } from '../errors/error.ts';
import { Store } from '../persistence/store.ts';
import { runOrder } from '../plan/order.ts';
import type { Plan } from '../plan/plan.ts';
import { isNamedBy } from '../rules/paths.ts';
import { override } from '../settings/settings.ts';
import { list } from '../text/wording.ts';
import { statusOf } from '../workspace/git/status.ts';
import type { Session } from './drive.ts';
import { type Equipment, equip } from './preflight.ts';
import { select } from './selection.ts';
import { assertTestable, suiteOf } from './suite.ts';

/** What a new run would do, for a person to approve. */
export type Proposal = {
  source: string;
  plan: Plan;
  suite: string[];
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
  const suite = suiteOf(session.layout, choices, plan.tests);
  assertTestable(suite, () => plan.tasks);
  const chosen = session.only === undefined ? undefined : select(plan.tasks, session.only, (task) => task.done);
  const equipment = await equip(session.layout, choices, session.env);
  const { model, git, settings, branch, secrets } = equipment;
  const stored = JSON.stringify([choices, bytes.toString()]);
  if (secrets.mask(stored) !== stored) {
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
    suite,
    equipment,
    chosen,
    model: model.name,
    baseUrl: model.baseUrl,
    commitsTo,
    warnings: [...tickWarnings(plan, equipment), ...(await checkoutWarnings(plan, equipment))],
  };
}

export function createRun(
  { layout, config, flags }: Session,
  { source, bytes, plan, suite, model, equipment, chosen }: NewRun,
): Store {
  return Store.create(layout.database, ({ run, tasks }) => {
    const { title, preamble, tests: planTests } = plan;
    const choices = { ...override(config, flags), model };
    run.set({
      id: newRunId(),
      startedAtMs: Date.now(),
      source,
      title,
      preamble,
      planTests,
      suite,
      revisedAt: 0,
      choices,
      config,
      branch: equipment.branch,
    });
    run.setPlanBytes(bytes);
    for (const [rank, task] of runOrder(plan.tasks).entries()) tasks.add(task, rank);
    tasks.link();
    tasks.choose(chosen);
  });
}
