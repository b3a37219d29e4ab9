import { randomBytes } from 'node:crypto';
import { basename } from 'node:path';
import { fingerprintOf } from '../../actors/land/commit-message.ts';
import { hasShell } from '../../actors/sub-agent/tools/run.ts';
import { badSettings } from '../../core/errors.ts';
import type { Plan, PlanTask } from '../../core/plan/plan.ts';
import { runOrder } from '../../core/plan/schedule.ts';
import { isNamedBy } from '../../core/rules/paths.ts';
import { type Overrides, override } from '../../core/settings/settings.ts';
import { list } from '../../core/text/wording.ts';
import { TODO_PLAN } from '../../persistence/layout.ts';
import { UNTIL_ACCEPTED } from '../../persistence/run/progress.ts';
import { Store } from '../../persistence/run/store.ts';
import type { RunRecord } from '../../persistence/run/tables/run.ts';
import { switchTo } from '../../workspace/git/branch.ts';
import { commitsOfRun, type RunCommit } from '../../workspace/git/commit.ts';
import type { Git } from '../../workspace/git/git.ts';
import { statusOf } from '../../workspace/git/status.ts';
import { type Commands, commandsOf, select } from '../project/plan.ts';
import type { Session } from './execute.ts';
import { buildServices, factsOf, type Services } from './services.ts';
import { newBranchFor } from './worktree.ts';

/**
 * By number: the tasks that earlier runs of this plan have committed to the branch. Plans share tasks such as "Run the
 * linter", so a run counts only if most of its commits are for tasks of this plan.
 */
async function recogniseTasks(git: Git, source: string, { tasks }: Plan): Promise<Map<number, RunCommit>> {
  const commits = await commitsOfRun(git);
  const fingerprints = new Set(tasks.map(fingerprintOf));
  const leads = new Map<string, number>();
  for (const [fingerprint, ofTask] of commits)
    for (const commit of ofTask) {
      const isOfPlan = commit.source === basename(source) && fingerprints.has(fingerprint);
      leads.set(commit.run, (leads.get(commit.run) ?? 0) + (isOfPlan ? 1 : -1));
    }
  for (const [fingerprint, ofTask] of commits)
    commits.set(
      fingerprint,
      ofTask.filter(({ run }) => (leads.get(run) ?? 0) > 0),
    );
  return new Map(
    tasks.flatMap((task) => {
      const commit = commits.get(fingerprintOf(task))?.shift();
      return commit && !task.done ? [[task.number, commit]] : [];
    }),
  );
}

/** What a new run would do, for a person to approve. */
export type Proposal = Commands & {
  source: string;
  plan: Plan;
  /** The model that makes the attempts, or the outside agent. */
  proposer: string;
  baseUrl: string | undefined;
  commitsTo: string | null;
  isInWorktree: boolean;
  opensPullRequest: boolean;
  /** What a sub-agent's shell can reach, if it is to have one. */
  shell: string | undefined;
  /** Where code is pushed to, if commands run on workers. */
  testsThrough: { address: string; repository: string } | undefined;
  warnings: string[];
};

export type NewRun = Proposal & {
  id: string;
  overrides: Overrides;
  bytes: Buffer;
  services: Services;
  chosen: Set<number> | undefined;
  /** By number: the tasks whose commits are on the branch already. */
  recognised: Map<number, RunCommit>;
};

export const newRunId = (): string =>
  `${new Date()
    .toISOString()
    .replace(/[-:]|\..*/g, '')
    .replace('T', '-')}-${randomBytes(3).toString('hex')}`;

function shellOf(services: Services): string | undefined {
  const { tester, agent, workers } = services;
  if (agent || !hasShell(services)) return undefined;
  if (workers) return 'on the workers';
  if (!tester.sandbox) return 'with no sandbox, so with all your rights';
  const reach = tester.sandbox.reachOf('shell');
  const network = reach === 'none' ? 'no network' : reach === 'open' ? 'your network' : 'public hosts';
  return `in the sandbox: it has a copy of the project, your toolchains, and ${network}`;
}

function tickWarnings({ tasks, marks }: Plan, { settings }: Services): string[] {
  const marked = new Set(marks.flatMap((mark) => mark.tasks));
  const unmarked = settings.tick ? tasks.filter(({ number }) => !marked.has(number)) : [];
  return unmarked.length > 0
    ? [`--tick cannot mark task ${list(unmarked.map(({ id }) => id))}, for which the plan has no box or status.`]
    : [];
}

async function checkoutWarnings(
  plan: Plan,
  { git, settings, branch, workers }: Services,
  overrides: Overrides,
): Promise<string[]> {
  if (!git) return settings.commit ? ['This folder is not in a git repository, so nothing will be committed.'] : [];
  if (overrides.worktree || workers) {
    const left = [...(await statusOf(git)).uncommitted].filter((path) => !path.startsWith('.agentic/'));
    const who = overrides.worktree ? 'The worktree starts' : 'Workers start';
    return left.length > 0 ? [`${who} from your last commit, without your changes to ${list(left)}.`] : [];
  }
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
    ...(settings.commit && (overrides.branch ?? branch) === null
      ? ['HEAD is detached, so the commits will be on no branch.']
      : []),
  ];
}

/** Checks all that a new run needs, and changes nothing. */
export async function propose(
  session: Session,
  { source, bytes, plan }: Pick<NewRun, 'source' | 'bytes' | 'plan'>,
  isAfresh: boolean,
): Promise<NewRun> {
  const [id, asked] = [newRunId(), override(session.config, session.flags)];
  const given = asked.pr ? { ...asked, worktree: true } : asked;
  const services = await buildServices(session.layout, {
    overrides: { ...given, worktree: false },
    env: session.env,
    source,
  });
  const overrides = { ...given, branch: await newBranchFor(given, services, id) };
  const { model, agent, workers, git, settings, branch, secrets } = services;
  if (secrets.holdsKey(JSON.stringify([overrides, bytes.toString()]))) {
    throw badSettings(
      'The plan or a setting holds an API key, and both are stored. Take the key out, and refer to its variable.',
    );
  }
  const recognised = git && !isAfresh && source !== TODO_PLAN ? await recogniseTasks(git, source, plan) : new Map();
  const isDone = ({ done, number }: PlanTask): boolean => done || recognised.has(number);
  const chosen = session.only === undefined ? undefined : select(plan.tasks, session.only, isDone);
  // A worktree's own branch is named after the run, which has another id if it is then started in the background.
  const target = given.branch ?? (given.worktree ? 'a new branch' : (branch ?? 'HEAD'));
  const commitsTo = git && settings.commit ? target : null;
  return {
    id,
    overrides,
    source,
    bytes,
    plan,
    ...commandsOf(session.layout, overrides, plan.tests),
    services,
    chosen,
    recognised,
    proposer: agent?.name ?? model.name,
    baseUrl: agent ? undefined : model.baseUrl,
    commitsTo,
    testsThrough: workers && { address: workers.target.address, repository: workers.repository },
    shell: shellOf(services),
    isInWorktree: overrides.worktree === true,
    opensPullRequest: overrides.pr === true,
    warnings: [
      ...(recognised.size > 0
        ? [
            `Task ${list([...recognised.keys()].map(String))} will not be done again, as the branch has the commits of an earlier run. "run --restart" starts afresh.`,
          ]
        : []),
      ...(agent && settings.retryModels.length > 0
        ? [`Every attempt goes to ${agent.name}, and none to the models for retries.`]
        : []),
      ...(source === TODO_PLAN ? [] : tickWarnings(plan, services)),
      ...(await checkoutWarnings(plan, services, overrides)),
    ],
  };
}

type Origin = Pick<NewRun, 'source' | 'bytes' | 'plan' | 'suite' | 'services'> &
  Pick<RunRecord, 'id' | 'overrides' | 'config' | 'branch' | 'homeBranch' | 'followUps' | 'goal'>;

/** Writes a run into a new store, and gives the keys of its tasks by their numbers. */
export function fillRun(
  { run, tasks }: Store,
  { bytes, plan, services, overrides, ...origin }: Origin,
): Map<number, number> {
  const { title, preamble, tests: planTests } = plan;
  run.set({
    ...origin,
    startedAtMs: Date.now(),
    title,
    preamble,
    planTests,
    ...factsOf(services),
    revisedAt: 0,
    trustedCommands: null,
    passesOnlyWith: [],
    overrides: { ...overrides, reading: plan.reading, model: services.model.name || undefined },
  });
  run.setPlanBytes(bytes);
  const keys = new Map(runOrder(plan.tasks).map((task, rank) => [task.number, tasks.add(task, rank)]));
  tasks.link();
  return keys;
}

/** Goes to where the run is to work, and stores it. */
export async function createRun(
  { layout, config, env, signal, goal }: Session,
  next: NewRun,
): Promise<{ store: Store; services: Services }> {
  const { id, source, bytes, plan, overrides, chosen, recognised } = next;
  const { git } = next.services;
  if (git && overrides.branch && !overrides.worktree) await switchTo(git, overrides.branch);
  const services = overrides.branch ? await buildServices(layout, { overrides, env, source, signal }) : next.services;
  const { suite } = overrides.worktree ? commandsOf(services, overrides, plan.tests) : next;
  const store = Store.create(layout.database, (empty) => {
    const keys = fillRun(empty, {
      id,
      source,
      bytes,
      plan,
      suite,
      services,
      overrides,
      config,
      branch: services.branch,
      homeBranch: overrides.branch ? next.services.branch : null,
      followUps: [],
      goal,
    });
    empty.tasks.choose(chosen);
    for (const [number, { pendingConfirmation }] of recognised) {
      const needsPerson = pendingConfirmation === 'person';
      const note = `${needsPerson ? `${UNTIL_ACCEPTED}; ` : ''}recognised by its commit`;
      empty.tasks.setStatus(keys.get(number) ?? 0, pendingConfirmation === 'none' ? 'completed' : 'provisional', {
        note,
        needsPerson,
      });
    }
  });
  return { store, services };
}
