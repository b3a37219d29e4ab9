import fs from 'node:fs';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { FollowUp } from '../../../machines/run-context.ts';
import type { Reason } from '../../../machines/shared/vocabulary.ts';
import { fingerprintOf } from '../../actors/land/commit-message.ts';
import { followUpTask, placeAfter } from '../../actors/run/revise.ts';
import type { PlanTask } from '../../core/plan/plan.ts';
import { firstIdOf } from '../../core/rules/run-id.ts';
import { override, parseOverrides } from '../../core/settings/settings.ts';
import { plainText } from '../../core/text/encoding.ts';
import { oneLine } from '../../core/text/printable.ts';
import { count, list } from '../../core/text/wording.ts';
import { type Layout, VIEW } from '../../persistence/layout.ts';
import { followUpFrom2 } from '../../persistence/run/formats/from-2.ts';
import { isSettled, type TaskStatus, UNTIL_ACCEPTED } from '../../persistence/run/progress.ts';
import { Store } from '../../persistence/run/store.ts';
import { readMeta } from '../../persistence/views/meta.ts';
import { unmarkNotes } from '../../persistence/views/notes-file.ts';
import { readStatusLines } from '../../persistence/views/status-file.ts';
import { commitsOfRun, type RunCommit } from '../../workspace/git/commit.ts';
import type { Git } from '../../workspace/git/git.ts';
import { statusOf } from '../../workspace/git/status.ts';
import { assertOwnRecord } from '../project/config.ts';
import { commandsOf, defaultSource, parsePlan, readPlanFile } from '../project/plan.ts';
import { fillRun, newRunId } from './begin.ts';
import type { Session } from './execute.ts';
import { buildServices } from './services.ts';
import { archiveDamaged } from './state-folder.ts';

const Meta = z.object({
  runId: z
    .string()
    .regex(/^[\w+-]+$/)
    .optional()
    .catch(undefined),
  source: z.string().optional().catch(undefined),
  branch: z.string().optional().catch(undefined),
  homeBranch: z.string().nullable().catch(null),
  followUps: z.array(z.union([z.string().transform(followUpFrom2), FollowUp.omit({ id: true })])).catch([]),
  goal: z.object({ text: z.string(), issue: z.int().nullable(), isPersons: z.boolean() }).optional().catch(undefined),
  settings: z.unknown().optional(),
});

type RecoveredTask = { status: TaskStatus | undefined; attempts: number; needsPerson: boolean };

function readView({ folder }: Layout, name: string): Buffer | undefined {
  const path = join(folder, name);
  return fs.statSync(path, { throwIfNoEntry: false })?.size ? fs.readFileSync(path) : undefined;
}

const statusLinesOf = (layout: Layout) =>
  readStatusLines(plainText(readView(layout, VIEW.status) ?? Buffer.alloc(0)) ?? '');

/** How each task stood. A commit outweighs status.md, which may be a step behind. */
async function recoverTasks(
  layout: Layout,
  tasks: readonly PlanTask[],
  git: Git | undefined,
  runId: string | undefined,
): Promise<RecoveredTask[]> {
  const lines = new Map(statusLinesOf(layout).map((line) => [line.number, line]));
  const commits = git ? await commitsOfRun(git, runId) : new Map<string, RunCommit[]>();
  return tasks.map((task) => {
    const numbered = lines.get(task.number);
    // If the plan is now read in another way, that number was another task's.
    const line = oneLine(task.title).startsWith(numbered?.title ?? '') ? numbered : undefined;
    const commit = commits.get(fingerprintOf(task))?.shift();
    const attempts = Number(/\((\d+) attempt/.exec(line?.words ?? '')?.[1] ?? commit?.attempt ?? 0);
    const isConfirmed =
      line?.status === 'completed' || (line?.status !== 'provisional' && commit?.pendingConfirmation === 'none');
    const needsPerson =
      !isConfirmed && (commit?.pendingConfirmation === 'person' || Boolean(line?.words.includes(UNTIL_ACCEPTED)));
    return { status: !commit ? line?.status : isConfirmed ? 'completed' : 'provisional', attempts, needsPerson };
  });
}

/** The store held the only record of an open attempt's edits. Without it, they cannot be told from the user's own. */
async function pauseFor(
  recovered: readonly RecoveredTask[],
  git: Git | undefined,
  source: string,
): Promise<Reason | undefined> {
  const open = recovered.findIndex(({ status }) => !status || !isSettled(status));
  if (open < 0 || (!git && recovered.every(({ status }) => status !== undefined && status !== 'in progress')))
    return undefined;
  const changed = git
    ? [...(await statusOf(git)).uncommitted].filter((path) => path !== source && !path.startsWith('.agentic/'))
    : undefined;
  if (changed?.length === 0) return undefined;
  return {
    code: 'STATE_REBUILT',
    message: `Edits from an unfinished attempt at task ${open + 1} may be lying in ${changed ? list(changed) : 'the project'}, and the record that could take them back is lost. Discard any that are not yours.`,
  };
}

type RebuiltStore = { store: Store; warning: string; pause: Reason | undefined };

/** Builds a new store from the readable files and the commits. What is left of the old one goes to the archive. */
export async function rebuildStore(
  { layout, config, flags, env }: Session,
  damage: string,
  named?: string,
): Promise<RebuiltStore> {
  const meta = Meta.parse(readMeta(layout) ?? {});
  const source = meta.source ?? named ?? defaultSource(layout, undefined);
  // The run's own copy of the plan comes first, since the numbers in status.md are its numbers.
  const bytes = readView(layout, VIEW.plan) ?? readPlanFile(layout, source);
  const settings = meta.settings ? parseOverrides(meta.settings, '.agentic/meta.json') : undefined;
  assertOwnRecord(layout, join(layout.folder, 'meta.json'), settings ?? {});
  const written = await parsePlan(source, bytes, {
    kept: settings ? settings.reading : flags.reading,
    titles: statusLinesOf(layout).flatMap(({ title }) => title ?? []),
  });
  const { homeBranch, followUps, goal } = meta;
  const plan = {
    ...written,
    tasks: [
      ...written.tasks,
      ...followUps.map((followUp, index) => followUpTask(followUp, index + 1, written.tasks.length)),
    ],
  };
  const overrides = override(settings ?? config, flags);
  const services = await buildServices(layout, { overrides, env, source });
  const { git } = services;
  const origin = meta.runId && firstIdOf(meta.runId);
  const recovered = await recoverTasks(layout, plan.tasks, git, origin);
  const pause = await pauseFor(recovered, git, source);

  // The id grows, as the attempts' numbers begin again; its first part still finds the run's commits.
  const id = origin ? `${origin}+${newRunId().slice(-6)}` : newRunId();
  const draft = resolve(layout.scratch, `${id}.db`);
  Store.create(draft, (store) => {
    const { suite } = commandsOf(services, overrides, plan.tests);
    const branch = meta.branch ?? services.branch;
    for (const [number, key] of fillRun(store, {
      id,
      source,
      bytes,
      plan,
      suite,
      services,
      overrides,
      config,
      branch,
      homeBranch,
      followUps,
      goal,
    })) {
      const { status, attempts = 0, needsPerson } = recovered[number - 1] ?? {};
      if (status === undefined || status === 'pending' || status === 'in progress') continue;
      store.tasks.count(key, { attempts, spent: status === 'failed' ? attempts : 0 });
      const reason = { code: 'ATTEMPTS_EXHAUSTED', message: `Task ${number} had failed.` } as const;
      const note = `${needsPerson ? `${UNTIL_ACCEPTED}; ` : ''}recovered from status.md and the commits`;
      store.tasks.setStatus(key, status, status === 'failed' ? { reason } : { note, needsPerson });
    }
    placeAfter(store, written.tasks.length);
  }).db.close();
  unmarkNotes(layout);
  const kept = archiveDamaged(layout, `${id}-damaged`);
  fs.renameSync(draft, layout.database);

  const finished = count(recovered.filter(({ status }) => status === 'completed').length, 'finished task');
  const warning = `.agentic/state.db was damaged or missing (${damage}), and has been rebuilt from status.md and the commits, with ${finished}. Usage counts from zero. The old files are in ${kept}.`;
  return { store: Store.openToWrite(layout.database), warning, pause };
}
