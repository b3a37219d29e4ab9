import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { badUsage, messageOf } from '../../core/errors.ts';
import { oneLine } from '../../core/text/printable.ts';
import { type Layout, layoutOf } from '../../persistence/layout.ts';
import { progressOf, type RunState } from '../../persistence/run/progress.ts';
import { readMeta } from '../../persistence/views/meta.ts';
import { hasRun, isRunLive, layoutFor, type ProjectOptions, readRun } from '../project/project.ts';
import { titleOfRun } from './summary/title.ts';
import { tallyOf } from './summary/words.ts';

const LISTED_RUNS = 50;

/** `run` is the id of one of the project's runs, the start of it, or `current`, which is the default. */
export type WhichRun = ProjectOptions & { run?: string };

/** `state` is null for a run that cannot be read, and `summary` then says why. */
export type RunListing = {
  runId: string;
  isArchived: boolean;
  plan: string;
  title: string;
  state: RunState | null;
  summary: string;
};

/** By id, newest first. */
function runsIn(layout: Layout): Map<string, Layout> {
  const names = existsSync(layout.archive) ? readdirSync(layout.archive).sort().reverse() : [];
  const archived = names.map((name) => [name, layoutOf(layout.root, join(layout.archive, name))] as const);
  return new Map([
    ...(hasRun(layout) ? [[String(readMeta(layout)?.runId ?? 'current'), layout] as const] : []),
    ...archived.filter(([, { database }]) => existsSync(database)),
  ]);
}

export function layoutOfRun({ run, ...project }: WhichRun): Layout {
  const layout = layoutFor(project);
  if (!run || run === 'current') return layout;
  const runs = runsIn(layout);
  const [only, another] = runs.has(run)
    ? [runs.get(run)]
    : [...runs].flatMap(([id, one]) => (id.startsWith(run) ? one : []));
  if (only && !another) return only;
  throw badUsage(
    `${only ? 'More than one run has an id that starts with' : 'There is no run'} "${run}". "agentic-flow runs" lists them.`,
  );
}

/** The current run and the latest of the archived ones. */
export function listRuns(project: ProjectOptions = {}): RunListing[] {
  const current = layoutFor(project);
  return [...runsIn(current)].slice(0, LISTED_RUNS).map(([runId, layout]) => {
    const known = { runId, isArchived: layout !== current };
    const isLive = isRunLive(layout);
    try {
      return readRun(layout, (store) => {
        const [run, tasks] = [store.run.get(), store.tasks.summaries()];
        const state = progressOf(store.journal).rest ?? (isLive ? 'running' : 'interrupted');
        return {
          ...known,
          plan: run.source,
          title: oneLine(titleOfRun(run, tasks), 80),
          state,
          summary: tallyOf(tasks),
        };
      });
    } catch (error) {
      return { ...known, plan: '', title: '', state: null, summary: messageOf(error) };
    }
  });
}
