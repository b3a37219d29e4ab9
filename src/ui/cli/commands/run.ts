import { setFlagsFromString } from 'node:v8';
import { badUsage } from '../../../core/errors.ts';
import type { Overrides } from '../../../core/settings/settings.ts';
import { usageLine } from '../../../core/text/wording.ts';
import type { GoalRequest } from '../../../engine/lifecycle/goal.ts';
import { approvePlan } from '../../../engine/lifecycle/run.ts';
import { goOn, runFor, start } from '../../../engine/lifecycle/start.ts';
import { layoutFor, readRun } from '../../../engine/project/project.ts';
import { readSummary } from '../../../engine/queries/summary/summary.ts';
import { TODO_PLAN } from '../../../persistence/layout.ts';
import { approve } from '../approval.ts';
import { showDraftEvent } from '../display/draft.ts';
import { Keyboard } from '../display/keyboard.ts';
import { isTerminal, paint, plain, print, printJson } from '../display/output.ts';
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
    watch?: boolean;
  } & Pick<GoalRequest, 'goal' | 'issue' | 'anyAuthor'>;

// Left alone, the heap of a long run grows to several times what it holds, and each process is the slower to start for it.
setFlagsFromString('--heap-growing-percent=30');

function requestOf(flags: Flags): { settings: Overrides; only: string | undefined } {
  const { yes, json, detach, restart, todo, goal, issue, anyAuthor, watch, ...others } = flags;
  const { stately, statelyUrl, only, commit, review, ...overrides } = others;
  // Commander sets `commit` when the flag is absent too, which must not override the run's own setting.
  return {
    only,
    settings: { ...overrides, review: review === true ? 'fix' : review, commit: commit ? undefined : commit },
  };
}

const showingDraft = ({ json }: Flags): GoalRequest['onDraft'] => ({
  onStart: ({ plan, model }) => json || print(paint('bold', `Drafting ${plan}, with ${model}`)),
  onEvent: (event) => showDraftEvent(event, json),
  onEnd: (usage) => json || print(paint('dim', `Usage of the draft: ${usageLine(usage)}`)),
});

type Request = Omit<GoalRequest, 'goal'>;

/** Shows a run while it goes, and turns signals into an interruption. `go` gives the exit code. */
async function attend(flags: Flags, go: (request: Request) => Promise<number>): Promise<void> {
  const signal = interruptionBySignals();
  const keyboard = new Keyboard(flags.json ? undefined : '> ');
  const view = await RunView.open(flags.json);
  const request: Request = {
    ...requestOf(flags),
    onDraft: showingDraft(flags),
    signal,
    listener: (unwanted) => keyboard.next(unwanted),
    onStart: view.hasList ? (summary) => view.showTasks(summary) : undefined,
    onEvent: (event) => {
      if (event.type === 'state' && event.actor === 'run/stages' && event.state === 'finished') keyboard.release();
      else if (event.type !== 'state') keyboard.clearPrompt();
      // A watch may be idle for days, in which there is no list to draw.
      if (event.type === 'pullRequest') view.end();
      view.follow(event);
    },
  };
  const allowSleep = flags.watch ? () => {} : keepAwake();
  const exitCode = await watchedByStately(flags, (inspect) => go({ ...request, inspect })).finally(() => {
    allowSleep();
    keyboard.close();
    view.end();
  });
  if (!flags.json) print('', ...closingLines(readSummary()));
  const isCutShort = exitCode !== 0 || readRun(layoutFor({}), ({ pullRequest }) => pullRequest.isUnderWay());
  if (!signal.aborted || !isCutShort) process.exitCode = exitCode;
}

/** Leaves the run to a supervisor, and returns once its baseline is known. */
async function detach(verb: 'run' | 'resume' | 'pr', flags: Flags, rest: string[] = []): Promise<void> {
  if (flags.stately || flags.statelyUrl)
    throw badUsage('--stately ends with its command, so it cannot go with --detach.');
  const { startInBackground, untilUnderWay } = await import('../../../engine/lifecycle/background.ts');
  const { settings, only } = requestOf(flags);
  const pid = await startInBackground(ownProgram(), [verb, ...flagsOf({ ...settings, only }), ...rest]);
  if (pid !== undefined && flags.json) printJson({ type: 'run.detached', pid });
  else if (pid !== undefined && verb === 'pr')
    print(`The pull request is looked after in the background, under process ${pid}. "agentic-flow stop" ends that.`);
  else if (pid !== undefined)
    print(`The run is in the background, under process ${pid}. Waiting for its baseline; Ctrl-C ends only the wait.`);
  if (pid !== undefined && verb === 'pr') return;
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
  const { todo, restart, goal, issue, anyAuthor } = flags;
  if (todo && file !== undefined) throw badUsage('Give a plan, or --todo, but not both.');
  if ([file ?? todo, goal, issue].filter((one) => one !== undefined).length > 1)
    throw badUsage('Give only one of a plan, --todo, --goal and --issue.');
  if (anyAuthor && issue === undefined) throw badUsage('--any-author goes with --issue.');
  const asks = isTerminal && process.stdin.isTTY && !flags.yes && !flags.json;
  const order = { plan: todo ? TODO_PLAN : file, restart, goal, issue, anyAuthor, approve: asks ? approve : undefined };
  if (!flags.detach) return attend(flags, async (request) => exitCodeOf(await start({ ...request, ...order })));
  // The background process finds the draft written.
  const request = await runFor({ ...requestOf(flags), ...order, onDraft: showingDraft(flags) });
  const reading = (asks && (await approvePlan(request))) || flags.reading;
  return detach('run', { ...flags, reading }, [
    ...flagsOf({ todo, restart, goal, issue, anyAuthor }),
    ...(file === undefined ? [] : ['--', file]),
  ]);
}

export const resume = (flags: Flags): Promise<void> =>
  flags.detach ? detach('resume', flags) : attend(flags, async (request) => exitCodeOf(await goOn(request)));

/** A draft of an unfinished run is all that was asked for, so the run's own state counts only for feedback's tasks. */
export async function pr(flags: Flags): Promise<void> {
  const { watch } = flags;
  if (flags.detach) return detach('pr', flags, flagsOf({ watch }));
  const { lookAfterPullRequest } = await import('../../../engine/pull-request/session.ts');
  return attend(flags, async (request) => {
    const { status, isSettled } = await lookAfterPullRequest({ ...request, watch });
    return isSettled ? 0 : exitCodeOf(status);
  });
}

export async function followup(words: string[], flags: Flags): Promise<void> {
  const { followUp } = await import('../../../engine/control/steer.ts');
  const { message, isLive } = await followUp(words.join(' '));
  if (!flags.json) print(plain(message), ...(isLive ? ['The run is live, and will come to it.'] : []));
  if (!isLive) await resume(flags);
}
