// What the page's buttons do: they call the very functions that the commands call.
import { z } from 'zod';
import { Decision } from '../../../machines/shared/vocabulary.ts';
import { lossOf } from '../../actors/shared/decisions.ts';
import { AgenticFlowError, badUsage } from '../../core/errors.ts';
import { parseJson } from '../../core/text/json.ts';
import { decide } from '../../engine/control/decide.ts';
import { refused } from '../../engine/control/deliver.ts';
import { cancelPause, followUp, note, pause, say, withdrawNotes } from '../../engine/control/steer.ts';
import { resumeInBackground } from '../../engine/lifecycle/background.ts';
import { layoutFor, type ProjectOptions, readRun } from '../../engine/project/project.ts';
import { stopRun } from '../../engine/project/stop.ts';
import { acceptanceOf } from '../../engine/queries/summary/choices.ts';
import { type RunSummary, readSummary, type TaskProgress } from '../../engine/queries/summary/summary.ts';
import { budgetFlagIn } from '../../engine/queries/summary/words.ts';

export type Receipt = {
  message: string;
  /** Nothing has been done. The action is sent again with this as what the person has `confirmed`. */
  question?: string;
  /** Why the rest of an action was not done. */
  refusal?: string;
};

const MAX_CHOSEN_TASKS = 1000;

const runId = z.string();
/** A task as the person saw it. */
const Seen = z.strictObject({ key: z.int(), number: z.int(), status: z.string(), attempts: z.int() });

const Deciding = Decision.pick({ kind: true, hint: true, withChanges: true, attempt: true, isAlone: true }).extend({
  runId,
  seen: Seen,
  confirmed: z.string().optional(),
});

const Action = z.union([
  z.strictObject({ runId, kind: z.enum(['pause', 'cancelPause', 'stop']) }),
  z.strictObject({ runId, kind: z.literal('resume'), budget: z.string().max(100).optional() }),
  z.strictObject({ runId, kind: z.literal('acceptAndResume'), chosen: z.array(Seen).min(1).max(MAX_CHOSEN_TASKS) }),
  z.strictObject({ runId, kind: z.enum(['note', 'withdrawNote', 'followUp']), words: z.string() }),
  z.strictObject({ runId, kind: z.literal('say'), task: z.int(), words: z.string() }),
  Deciding,
]);
export type Action = z.infer<typeof Action>;

type Setting = { project: ProjectOptions; program: string; summary: RunSummary };

const withNext = (message: string, isLive: boolean): Receipt => ({
  message: `${message} ${isLive ? 'The run goes on.' : 'Resume the run when you are ready.'}`.trim(),
});

function asSeen({ tasks }: RunSummary, seen: z.infer<typeof Seen>): TaskProgress {
  const now = tasks.find(({ key }) => key === seen.key);
  if (now?.number === seen.number && now.status === seen.status && now.attempts === seen.attempts) return now;
  throw refused(`Task ${seen.number} has changed since you looked, so nothing was done.`);
}

async function decideOn({ project, summary }: Setting, action: z.infer<typeof Deciding>): Promise<Receipt> {
  const { seen, kind, hint, withChanges, attempt, isAlone, confirmed } = action;
  const { key, number, status } = asSeen(summary, seen);
  const question = [
    readRun(layoutFor(project), (store) => lossOf(store, { task: key, kind, withChanges, isAlone })),
    kind === 'retry' &&
      hint === undefined &&
      status !== 'in progress' &&
      `Task ${number} starts afresh, with no new hint.`,
  ]
    .filter(Boolean)
    .join(' ');
  if (question && question !== confirmed) return { message: '', question };
  const request = { kind, hint: hint === '' ? false : hint, withChanges, attempt, isAlone } as const;
  const { message, isLive } = await decide({ ...project, ...request, task: String(number) });
  return withNext(message, isLive);
}

async function resume({ project, program, summary }: Setting, budget?: string): Promise<Receipt> {
  const flag = budgetFlagIn(summary.next);
  if (await resumeInBackground(program, flag && budget ? [`${flag}=${budget}`] : [], project))
    return { message: 'The run is resumed, in the background.' };
  const { state, heading, reason } = readSummary(project);
  if (state === 'completed') return { message: 'The run is completed.' };
  throw refused(`Nothing could start. ${heading}. ${reason?.message ?? ''}`.trim());
}

async function acceptAndResume(setting: Setting, chosen: readonly z.infer<typeof Seen>[]): Promise<Receipt> {
  const decisions = chosen.map((seen) => {
    const choice = acceptanceOf(asSeen(setting.summary, seen));
    if (!choice) throw refused(`Task ${seen.number} has no work to accept, so nothing was done.`);
    return { kind: choice.kind, withChanges: choice.withChanges, task: String(seen.number) };
  });
  const done: string[] = [];
  try {
    let isLive = false;
    for (const decision of decisions) {
      const answer = await decide({ ...setting.project, ...decision });
      done.push(answer.message);
      isLive = answer.isLive;
    }
    return { message: [...done, isLive ? 'The run goes on.' : (await resume(setting)).message].join(' ') };
  } catch (error) {
    if (!(error instanceof AgenticFlowError)) throw error;
    return { message: done.join(' '), refusal: error.message };
  }
}

/** `program` is the command's file, which Resume starts. */
export async function carryOut(body: string, project: ProjectOptions, program: string): Promise<Receipt> {
  const parsed = parseJson(body, Action);
  if ('problem' in parsed) throw badUsage(`That is no action: ${parsed.problem}`);
  const [action, summary] = [parsed.value, readSummary(project)];
  if (action.runId !== summary.runId) throw refused('Another run has been started since this page was drawn.');
  const setting = { project, program, summary };
  switch (action.kind) {
    case 'pause':
    case 'stop': {
      if (summary.state !== 'running') throw refused('No process is running the plan.');
      return action.kind === 'pause' ? pause(project) : stopRun(project);
    }
    case 'cancelPause':
      return cancelPause(project);
    case 'resume':
      return resume(setting, action.budget);
    case 'acceptAndResume':
      return acceptAndResume(setting, action.chosen);
    case 'note':
      return note(action.words, project);
    case 'withdrawNote':
      return withdrawNotes(action.words, project);
    case 'followUp': {
      const { message, isLive } = await followUp(action.words, project);
      return withNext(`${message}.`, isLive);
    }
    case 'say': {
      const { isAsking, isLive } = await say(action.words, { ...project, task: action.task });
      return isAsking ? { message: '' } : withNext('', isLive);
    }
    default:
      return decideOn(setting, action);
  }
}
