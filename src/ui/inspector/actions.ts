// What the page's buttons do: they call the very functions that the commands call.
import { z } from 'zod';
import { Decision } from '../../../machines/shared/vocabulary.ts';
import { badUsage } from '../../core/errors.ts';
import { parseJson } from '../../core/text/json.ts';
import { decide } from '../../engine/control/decide.ts';
import { refused } from '../../engine/control/deliver.ts';
import { followUp, note, pause, say } from '../../engine/control/steer.ts';
import { startInBackground } from '../../engine/lifecycle/background.ts';
import type { ProjectOptions } from '../../engine/project/project.ts';
import { readSummary } from '../../engine/queries/summary/summary.ts';

export type Receipt = { message: string };

const runId = z.string();

const Action = z.union([
  z.strictObject({ runId, kind: z.enum(['pause', 'resume']) }),
  z.strictObject({ runId, kind: z.enum(['note', 'followUp']), words: z.string() }),
  z.strictObject({ runId, kind: z.literal('say'), task: z.int(), words: z.string() }),
  Decision.pick({ kind: true, hint: true, withChanges: true }).extend({
    runId,
    /** The task as the person saw it. */
    seen: z.strictObject({ key: z.int(), number: z.int(), status: z.string(), attempts: z.int() }),
  }),
]);
export type Action = z.infer<typeof Action>;

const withNext = (message: string, isLive: boolean): Receipt => ({
  message: `${message} ${isLive ? 'The run goes on.' : 'Resume the run when you are ready.'}`.trim(),
});

/** `program` is the command's file, which Resume starts. */
export async function carryOut(body: string, project: ProjectOptions, program: string): Promise<Receipt> {
  const parsed = parseJson(body, Action);
  if ('problem' in parsed) throw badUsage(`That is no action: ${parsed.problem}`);
  const [action, summary] = [parsed.value, readSummary(project)];
  if (action.runId !== summary.runId) throw refused('Another run has been started since this page was drawn.');
  switch (action.kind) {
    case 'pause':
      return pause(project);
    case 'resume':
      await startInBackground(program, ['resume'], project);
      return { message: 'The run is resumed, in the background.' };
    case 'note':
      return note(action.words, project);
    case 'followUp': {
      const { message, isLive } = await followUp(action.words, project);
      return withNext(`${message}.`, isLive);
    }
    case 'say': {
      const { isAsking, isLive } = await say(action.words, { ...project, task: action.task });
      return isAsking ? { message: '' } : withNext('', isLive);
    }
    default: {
      const { seen, kind, hint, withChanges } = action;
      const now = summary.tasks.find(({ key }) => key === seen.key);
      if (now?.number !== seen.number || now.status !== seen.status || now.attempts !== seen.attempts)
        throw refused(`Task ${seen.number} has changed since you looked, so nothing was done.`);
      const { message, isLive } = await decide({ ...project, kind, hint, withChanges, task: String(seen.number) });
      return withNext(message, isLive);
    }
  }
}
