import { AgenticFlowError, messageOf } from '../../core/errors.ts';
import { Secrets } from '../../core/rules/secrets.ts';
import { printable } from '../../core/text/printable.ts';
import { changesOf, diffOf } from '../../engine/queries/changes.ts';
import { chartOf, statesUnder } from '../../engine/queries/chart.ts';
import { MACHINES } from '../../engine/queries/machines.ts';
import { type Overview, Watcher } from '../../engine/queries/overview.ts';
import { recordOf } from '../../engine/queries/record.ts';
import { report } from '../../engine/queries/report.ts';
import { layoutOfRun, listRuns, type WhichRun } from '../../engine/queries/runs.ts';
import type { Layout } from '../../persistence/layout.ts';
import { readNotes } from '../../persistence/views/notes-file.ts';
import { svgOf } from '../charts/svg.ts';
import { type Loopback, readBody, reply, serveOnLoopback, type Visit } from '../loopback.ts';
import { carryOut } from './actions.ts';
import { serveAsset } from './assets.ts';

/** `overview` is left out if nothing has changed since the version that the page has. */
export type Update = { version: string; overview?: Overview };

/** `states` has each state's description, by its path. */
export type Drawing = { machine: string; description: string; svg: string; states: Record<string, string> };

type InspectorOptions = WhichRun & { port?: number; program: string };

const numberIn = (query: URLSearchParams, name: string): number | undefined =>
  /^\d{1,15}$/.test(query.get(name) ?? '') ? Number(query.get(name)) : undefined;

const drawAll = (): Promise<Drawing[]> =>
  Promise.all(
    [...MACHINES].map(async ([machine, logic]) => {
      const chart = chartOf(logic);
      const states = Object.fromEntries(statesUnder(chart).map(({ path, description }) => [path, description]));
      return { machine, description: chart.description, svg: await svgOf(chart), states };
    }),
  );

export async function serveInspector({ port, run, program, ...project }: InspectorOptions): Promise<Loopback> {
  layoutOfRun({ ...project, run });
  const watchers = new Map<string, Watcher>();
  const secrets = new Secrets(process.env);
  let drawings: Promise<Drawing[]> | undefined;

  const whichIn = (query: URLSearchParams): WhichRun => ({ ...project, run: query.get('run') || run });
  const layoutIn = (query: URLSearchParams): Layout => layoutOfRun(whichIn(query));
  const routes: Record<string, (visit: Visit) => unknown> = {
    'GET api/overview': ({ query }): Update => {
      const layout = layoutIn(query);
      const watcher = watchers.get(layout.folder) ?? new Watcher(layout);
      watchers.set(layout.folder, watcher);
      const version = watcher.version();
      if (query.get('since') === version) return { version };
      const overview = watcher.overview(numberIn(query, 'at'), numberIn(query, 'task'));
      return { version, overview };
    },
    'GET api/runs': () => listRuns(project),
    'GET api/task': ({ query }) =>
      recordOf(layoutIn(query), query.get('number') ?? '', { key: numberIn(query, 'attempt') }, numberIn(query, 'at')),
    'GET api/changes': ({ query }) => changesOf(layoutIn(query), numberIn(query, 'at')),
    'GET api/diff': ({ query }) =>
      diffOf(layoutIn(query), [...query.getAll('path'), ...query.getAll('from')], numberIn(query, 'at')),
    'GET api/report': ({ query }) => ({ markdown: report(whichIn(query)), notes: readNotes(layoutIn(query)) }),
    'GET api/charts': () => {
      drawings ??= drawAll();
      return drawings;
    },
    'POST api/action': async ({ request }) => carryOut(await readBody(request), project, program),
  };
  const asJson = (value: unknown): string =>
    JSON.stringify(value, (_, part) => (typeof part === 'string' ? printable(secrets.mask(part)) : part));

  return serveOnLoopback({
    port,
    async handle(visit) {
      const route = routes[`${visit.request.method} ${visit.path}`];
      if (!route) return serveAsset(visit, 'inspector');
      try {
        reply(visit.response, 200, 'application/json', asJson(await route(visit)));
      } catch (error) {
        const status = error instanceof AgenticFlowError ? 400 : 500;
        reply(visit.response, status, 'application/json', asJson({ message: messageOf(error) }));
      }
    },
  });
}
