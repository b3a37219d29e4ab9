import { setFlagsFromString } from 'node:v8';
import { badUsage } from '../../../core/errors.ts';
import type { Overrides } from '../../../core/settings/settings.ts';
import { approvePlan, type ResumeRequest, resumeRun, runPlan } from '../../../engine/lifecycle/run.ts';
import type { Status } from '../../../engine/queries/status.ts';
import { readSummary } from '../../../engine/queries/summary/summary.ts';
import { TODO_PLAN } from '../../../persistence/layout.ts';
import { approve } from '../approval.ts';
import { Keyboard } from '../display/keyboard.ts';
import { isTerminal, plain, print, printJson } from '../display/output.ts';
import { RunView } from '../display/run-view.ts';
import { closingLines, exitCodeOf } from '../display/summary.ts';
import { flagsOf, interruptionBySignals, keepAwake, ownProgram } from '../process.ts';
import { type StatelyFlags, watchedByStately } from '../stately.ts';

type Flags = Omit<Overrides, 'review'> & { review?: Overrides['review'] | true } & StatelyFlags & {
    yes?: boolean;
    json?: boolean;
    detach?: boolean;
    restart?: boolean;
    todo?: boolean;
    only?: string;
  };

// Left alone, the heap of a long run grows to several times what it holds, and each process is the slower to start for it.
setFlagsFromString('--heap-growing-percent=30');

function requestOf(flags: Flags): { settings: Overrides; only: string | undefined } {
  const { yes, json, detach, restart, todo, stately, statelyUrl, only, commit, review, ...overrides } = flags;
  // Commander sets `commit` when the flag is absent too, which must not override the run's own setting.
  return {
    only,
    settings: { ...overrides, review: review === true ? 'fix' : review, commit: commit ? undefined : commit },
  };
}

/** Shows a run while it goes, turns signals into an interruption, and sets the exit code. */
async function attend(flags: Flags, go: (request: ResumeRequest) => Promise<Status>): Promise<void> {
  const signal = interruptionBySignals();
  const keyboard = new Keyboard(flags.json ? undefined : '> ');
  const view = await RunView.open(flags.json);
  const request: ResumeRequest = {
    ...requestOf(flags),
    signal,
    listener: (unwanted) => keyboard.next(unwanted),
    onStart: view.hasList ? (summary) => view.showTasks(summary) : undefined,
    onEvent: (event) => {
      if (event.type === 'state' && event.actor === 'run/stages' && event.state === 'finished') keyboard.release();
      else if (event.type !== 'state') keyboard.clearPrompt();
      view.follow(event);
    },
  };
  const allowSleep = keepAwake();
  const status = await watchedByStately(flags, (inspect) => go({ ...request, inspect })).finally(() => {
    allowSleep();
    keyboard.close();
    view.end();
  });
  if (!flags.json) print('', ...closingLines(readSummary()));
  if (!signal.aborted || status.state === 'completed') process.exitCode = exitCodeOf(status);
}

/** Leaves the run to a supervisor, and returns once its baseline is known. */
async function detach(verb: 'run' | 'resume', flags: Flags, rest: string[] = []): Promise<void> {
  if (flags.stately || flags.statelyUrl)
    throw badUsage('--stately ends with its command, so it cannot go with --detach.');
  const { startInBackground, untilUnderWay } = await import('../../../engine/lifecycle/background.ts');
  const { settings, only } = requestOf(flags);
  const pid = await startInBackground(ownProgram(), [verb, ...flagsOf({ ...settings, only }), ...rest]);
  if (pid !== undefined && flags.json) printJson({ type: 'run.detached', pid });
  else if (pid !== undefined)
    print(`The run is in the background, under process ${pid}. Waiting for its baseline; Ctrl-C ends only the wait.`);
  const isGoing = pid !== undefined && (await untilUnderWay());
  const summary = readSummary();
  if (!flags.json) print('', ...closingLines(summary));
  if (!isGoing) process.exitCode = exitCodeOf(summary);
  else if (!flags.json)
    print(
      `"agentic-flow watch" shows it. "agentic-flow pause" stops it after its current task, and "agentic-flow stop" at once.`,
    );
}

export async function run(file: string | undefined, flags: Flags): Promise<void> {
  // In "run --review plan.md", what follows the flag is no mode.
  if (file === undefined && typeof flags.review === 'string' && /[./]/.test(flags.review))
    return run(flags.review, { ...flags, review: true });
  const { todo, restart } = flags;
  if (todo && file !== undefined) throw badUsage('Give a plan, or --todo, but not both.');
  const asks = isTerminal && process.stdin.isTTY && !flags.yes && !flags.json;
  const order = { plan: todo ? TODO_PLAN : file, restart, approve: asks ? approve : undefined };
  if (!flags.detach) return attend(flags, (request) => runPlan({ ...request, ...order }));
  const reading = (asks && (await approvePlan({ ...requestOf(flags), ...order }))) || flags.reading;
  return detach('run', { ...flags, reading }, [
    ...flagsOf({ todo, restart }),
    ...(file === undefined ? [] : ['--', file]),
  ]);
}

export const resume = (flags: Flags): Promise<void> =>
  flags.detach ? detach('resume', flags) : attend(flags, resumeRun);

export async function followup(words: string[], flags: Flags): Promise<void> {
  const { followUp } = await import('../../../engine/control/steer.ts');
  const { message, isLive } = await followUp(words.join(' '));
  if (!flags.json) print(plain(message), ...(isLive ? ['The run is live, and will come to it.'] : []));
  if (!isLive) await resume(flags);
}
