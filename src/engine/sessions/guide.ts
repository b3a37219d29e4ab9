import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import type { InspectionEvent } from 'xstate';
import { z } from 'zod';
import { stagesMachine } from '../../../machines/stages.ts';
import { StagesContext } from '../../../machines/stages-setup.ts';
import type { Listener } from '../../actors/shared/scope.ts';
import { guideEffects } from '../../actors/stages/guide.ts';
import { AgenticFlowError, badUsage } from '../../core/errors.ts';
import { parseContext, statedStage, type TaskContext } from '../../core/intent/context.ts';
import { runOrder } from '../../core/plan/schedule.ts';
import { Secrets } from '../../core/rules/secrets.ts';
import { plainText } from '../../core/text/encoding.ts';
import type { Classifier } from '../../llm/classifier/classifier.ts';
import type { Database } from '../../persistence/database.ts';
import type { Layout } from '../../persistence/layout.ts';
import { takeLock } from '../../persistence/lock.ts';
import type { StageEvent } from '../../persistence/run/events.ts';
import { runDurably } from '../../persistence/runtime/effects.ts';
import { Journal, type Logged } from '../../persistence/runtime/journal.ts';
import { GuideStore } from '../../persistence/stores/guide-store.ts';
import { setAside } from '../../persistence/stores/own-store.ts';
import { Runner } from '../../workspace/exec/runner.ts';
import { readText } from '../../workspace/files/files.ts';
import { listFiles } from '../../workspace/files/listing.ts';
import { placeInProject } from '../../workspace/files/places.ts';
import { Git } from '../../workspace/git/git.ts';
import { underLock } from '../project/lock.ts';
import { parsePlan, planSourceOf, readPlanFile } from '../project/plan.ts';
import { guideStores, layoutFor, makeStateFolder, type ProjectOptions, peek } from '../project/project.ts';

export type GuideRequest = ProjectOptions & {
  file: string;
  restart?: boolean;
  classifier: Classifier;
  listener: Listener;
  signal: AbortSignal;
  inspect?: (event: InspectionEvent) => void;
  onStart: (task: TaskContext, isResumed: boolean) => void;
  onEvent: (event: Logged<StageEvent>) => void;
};

/** A task in the classifier's own JSON, or any plan, whose tasks are then the stages. */
export async function readGuide(layout: Layout, source: string): Promise<TaskContext> {
  const bytes = readPlanFile(layout, source);
  const text = plainText(bytes) ?? '';
  if (/^\s*\{/.test(text) && /"stages"\s*:|^\s*\{\s*"task"\s*:/.test(text)) {
    const parsed = parseContext(text);
    if ('problem' in parsed) throw new AgenticFlowError('BAD_PLAN', `${source}: ${parsed.problem}`);
    return parsed.value;
  }
  const plan = await parsePlan(source, bytes);
  const tasks = runOrder(plan.tasks).filter(({ isDropped }) => !isDropped);
  return {
    task: plan.title || source,
    description: plan.preamble.replace(/^# .*/, '').trim(),
    status: 'in progress',
    stages: tasks.map(({ title, body }, index) => ({ stage: title || `Task ${index + 1}`, description: body })),
    current_stage: Math.max(1, tasks.findIndex(({ done }) => !done) + 1),
  };
}

/** Where a stage now is, in a file that has changed: the one of its name, or else whatever has its number. */
function relocated(stage: number, before: readonly string[], after: readonly string[]): number {
  const name = before[stage - 1] ?? '';
  return after[stage - 1] === name ? stage : after.indexOf(name) + 1 || Math.min(stage, after.length);
}

async function walk(store: GuideStore, source: string, task: TaskContext, request: GuideRequest): Promise<void> {
  const { journal } = store;
  const { listener, signal, restart, onStart, onEvent } = request;
  const names = task.stages.map(({ stage }) => stage);
  const stored = StoredPlace.safeParse(journal.snapshot()).data;
  const isResumed = stored?.status === 'active' && !restart;
  journal.commit(() => {
    if (!isResumed) store.forget();
    else {
      journal.post({
        type: 'RELOCATE',
        stage: Math.max(1, relocated(stored.context.stage, store.stages(), names)),
        stages: names.length,
      });
      journal.post({ type: 'RESUME' });
    }
    store.setStages(source, names);
  });
  onStart(task, isResumed);
  journal.listen(onEvent);
  const ear = {
    listener,
    classifier: request.classifier,
    secrets: new Secrets(process.env),
    log: (event: StageEvent) => journal.log(event),
  };
  const onlyInRuns = (): never => {
    throw new Error('A guide has no task to rewind');
  };
  await runDurably({
    machine: stagesMachine,
    input: { stage: statedStage(task) ?? 1, stages: names.length, isSteering: false, hasFailed: false },
    journal,
    effects: { ...guideEffects(ear, task), checkRewind: onlyInRuns, noteHint: onlyInRuns },
    contexts: { stages: StagesContext },
    inspect: request.inspect,
    signal,
  });
}

/** Walks a person through a task until it is finished or they leave, from the stage at which they last were. */
export async function guide(request: GuideRequest): Promise<void> {
  const layout = layoutFor(request);
  const source = planSourceOf(layout, request.file);
  const task = await readGuide(layout, source);
  const path = join(layout.guides, createHash('sha256').update(source).digest('hex').slice(0, 16));
  const attempt = async (): Promise<void> => {
    const store = new GuideStore(`${path}.db`);
    await walk(store, source, task, request).finally(() => store.db.close());
  };
  const hold = (): (() => void) => {
    makeStateFolder(layout, layout.guides);
    const release = takeLock(`${path}.lock`);
    if (release) return release;
    throw new AgenticFlowError('RUN_IS_LIVE', `${source} is open in another guide.`);
  };
  return underLock(hold, attempt, (damage) => {
    if (!request.restart)
      throw badUsage(`Your place in ${source} cannot be read (${damage}). Pass --restart to begin again.`);
    setAside(`${path}.db`);
    return attempt();
  });
}

const MAX_CANDIDATES = 2000;
const MAX_GUIDE_BYTES = 256 * 1024;

const StoredPlace = z.object({ status: z.string(), context: z.object({ stage: z.int() }) });

type Place = { source: string; stage: number; isFinished: boolean };

function placeIn(db: Database): Place[] {
  const { status, context } = StoredPlace.parse(new Journal(db).snapshot());
  const sources = db.all<{ source: string }>('SELECT source FROM guide');
  return sources.map(({ source }) => ({ source, stage: context.stage, isFinished: status === 'done' }));
}

/** Where a person is in each guide that they have begun. */
export const placesIn = (layout: Layout): Place[] => guideStores(layout).flatMap((path) => peek(path, placeIn));

/** The project's guided tasks: its JSON files that have stages, and whatever a guide has been begun on. */
export async function findGuides(layout: Layout): Promise<string[]> {
  const { root } = layout;
  const isGuide = (path: string): boolean => {
    const isSmall = (statSync(join(root, path), { throwIfNoEntry: false })?.size ?? 0) <= MAX_GUIDE_BYTES;
    const text = (isSmall && readText(root, path)) || '';
    return text.includes('"stages"') && 'value' in parseContext(text);
  };
  const files = await listFiles(root, await Git.find(new Runner(layout, new Secrets(process.env), [])));
  const written = files
    .filter((path) => path.endsWith('.json'))
    .slice(0, MAX_CANDIDATES)
    .filter((path) => placeInProject(root, path) === path && isGuide(path));
  const begun = placesIn(layout)
    .map(({ source }) => source)
    .filter((source) => !isAbsolute(source));
  return [...new Set([...written, ...begun])].sort();
}
