import { z } from 'zod';
import { AgenticFlowError, badUsage, messageOf } from '../../core/errors/error.ts';
import { Secrets } from '../../core/rules/secrets.ts';
import { parseJson } from '../../core/text/json.ts';
import { printable } from '../../core/text/printable.ts';
import { decide } from '../../engine/control/decide.ts';
import { followUp } from '../../engine/control/follow-up.ts';
import { note } from '../../engine/control/note.ts';
import { pause } from '../../engine/control/pause.ts';
import { say } from '../../engine/control/say.ts';
import { layoutFor, type ProjectOptions } from '../../engine/project/project.ts';
import { chartOf } from '../../engine/queries/chart.ts';
import { MACHINES } from '../../engine/queries/machines.ts';
import { type Overview, Watcher } from '../../engine/queries/overview.ts';
import { recordOf } from '../../engine/queries/record.ts';
import { report } from '../../engine/queries/report.ts';
import { status } from '../../engine/queries/status.ts';
import { readNotes } from '../../persistence/views/notes-file.ts';
import { svgOf } from '../charts/svg.ts';
import { type Loopback, readBody, reply, serveOnLoopback, type Visit } from '../loopback/loopback.ts';
import { serveAsset } from './assets.ts';

/** `overview` is left out if nothing has changed since the version that the page has. */
export type Update = { version: string; overview?: Overview };
export type Drawing = { machine: string; description: string; svg: string };
export type Receipt = { message: string };

const ControlRequest = z.union([
  z.strictObject({ runId: z.string(), kind: z.enum(['note', 'followUp', 'pause']), words: z.string() }),
  z.strictObject({ runId: z.string(), task: z.int(), text: z.string() }),
  z.strictObject({
    runId: z.string(),
    kind: z.enum(['retry', 'skip', 'accept']),
    task: z.int(),
    hint: z.string().optional(),
  }),
]);
export type ControlRequest = z.infer<typeof ControlRequest>;

const numberIn = (query: URLSearchParams, name: string): number | undefined =>
  /^\d{1,15}$/.test(query.get(name) ?? '') ? Number(query.get(name)) : undefined;

const drawAll = (): Promise<Drawing[]> =>
  Promise.all(
    [...MACHINES].map(async ([machine, logic]) => ({
      machine,
      description: logic.root.description ?? '',
      svg: await svgOf(chartOf(logic)),
    })),
  );

/** Gives a button's word to the run, through the very functions that the commands call. */
async function pass(project: ProjectOptions, body: string): Promise<Receipt> {
  const word = parseJson(body, ControlRequest);
  if ('problem' in word) throw badUsage(`That is no decision and no answer: ${word.problem}`);
  const { runId, ...said } = word.value;
  if (runId !== (await status(project)).runId)
    throw new AgenticFlowError('DECISION_REFUSED', 'Another run has been started since this page was drawn.');
  const next = (isLive: boolean): string => (isLive ? 'The run goes on.' : 'Next: agentic-flow resume');
  if ('words' in said) {
    if (said.kind !== 'followUp') return said.kind === 'note' ? note(said.words, project) : pause(project);
    const { message, isLive } = await followUp(said.words, project);
    return { message: `${message}. ${next(isLive)}` };
  }
  if ('text' in said) {
    const { isAsking, isLive } = await say(said.text, { ...project, task: said.task });
    return { message: isAsking ? '' : next(isLive) };
  }
  const { message, isLive } = await decide({ ...project, ...said, task: String(said.task) });
  return { message: `${message} ${next(isLive)}` };
}

export async function serveInspector({ port, ...project }: ProjectOptions & { port?: number }): Promise<Loopback> {
  const layout = layoutFor(project);
  const watcher = new Watcher(layout);
  const secrets = new Secrets(process.env);
  let drawings: Promise<Drawing[]> | undefined;

  const routes: Record<string, (visit: Visit) => unknown> = {
    'GET api/overview': ({ query }): Update => {
      const version = watcher.version();
      return query.get('since') === version
        ? { version }
        : { version, overview: watcher.overview(numberIn(query, 'at')) };
    },
    'GET api/task': ({ query }) =>
      recordOf(layout, query.get('number') ?? '', numberIn(query, 'attempt'), numberIn(query, 'until')),
    'GET api/report': () => ({ markdown: report(project), notes: readNotes(layout) }),
    'GET api/charts': () => {
      drawings ??= drawAll();
      return drawings;
    },
    'POST api/word': async ({ request }) => pass(project, await readBody(request)),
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
        reply(
          visit.response,
          error instanceof AgenticFlowError ? 400 : 500,
          'application/json',
          asJson({ message: messageOf(error) }),
        );
      }
    },
  });
}
