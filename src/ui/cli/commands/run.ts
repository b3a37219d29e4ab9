import { createInterface } from 'node:readline/promises';
import { setFlagsFromString } from 'node:v8';
import { badUsage } from '../../../core/errors/error.ts';
import type { Overrides } from '../../../core/settings/settings.ts';
import type { Proposal } from '../../../engine/lifecycle/begin.ts';
import { type ResumeRequest, resumeRun, runPlan } from '../../../engine/lifecycle/run.ts';
import { isPublic } from '../../../engine/queries/events.ts';
import type { Status } from '../../../engine/queries/status.ts';
import { TODO_PLAN } from '../../../persistence/layout.ts';
import { plainLines } from '../display/event-lines.ts';
import { Keyboard } from '../display/keyboard.ts';
import type { LiveList } from '../display/live.ts';
import { isTerminal, paint, plain, print, printJson } from '../display/output.ts';
import { readingLines } from '../display/reading.ts';
import { summaryLines } from '../display/summary.ts';
import { interruptionBySignals } from '../interruption.ts';
import { type StatelyFlags, watchedByStately } from '../stately.ts';

type Flags = Omit<Overrides, 'review'> & { review?: Overrides['review'] | true } & StatelyFlags & {
    yes?: boolean;
    json?: boolean;
    restart?: boolean;
    todo?: boolean;
    only?: string;
  };

// Left alone, the heap of a long run grows to several times what it holds, and each process is the slower to start for it.
setFlagsFromString('--heap-growing-percent=30');

const EXIT_CODES: Partial<Record<Status['state'], number>> = { completed: 0, halted: 1, paused: 3 };

async function approve(proposal: Proposal): Promise<boolean | { reading: string }> {
  const { doubts, otherReadings } = proposal.plan;
  const { proposer, baseUrl, commitsTo, isInWorktree, shell, testsThrough, warnings } = proposal;
  print(
    readingLines(proposal).join('\n'),
    plain(`Attempts are made by ${proposer}${baseUrl ? ` at ${baseUrl}` : ''}.`),
    plain(
      commitsTo
        ? `Each task is committed to ${commitsTo}${isInWorktree ? ', in a worktree' : ''}.`
        : 'Nothing is committed.',
    ),
    ...(shell ? [plain(`Sub-agents have a shell, ${shell}. --commands listed takes it away.`)] : []),
    ...(testsThrough
      ? [
          plain(
            `Tests run on the workers of ${testsThrough.address}, for which the code is pushed to ${testsThrough.repository}.`,
          ),
        ]
      : []),
    ...warnings.map((warning) => paint('yellow', `Warning: ${warning}`)),
  );
  const prompt = createInterface({ input: process.stdin, output: process.stdout });
  const closed = new Promise<string>((resolve) => prompt.once('close', () => resolve('no')));
  const another = otherReadings.length > 0 ? ', or name another reading' : '';
  const question = doubts.length > 0 ? `Start with these tasks? [y/N${another}]` : 'Start? [Y/n]';
  const answer = await Promise.race([prompt.question(`\n${question} `).catch(() => 'no'), closed]);
  prompt.close();
  const reading = answer.trim();
  if (otherReadings.some(({ name }) => name === reading)) return { reading };
  return reading === '' ? doubts.length === 0 : /^(y|yes)$/i.test(reading);
}

/** Shows a run while it goes, turns signals into an interruption, and sets the exit code. */
async function watch(
  { yes: _, restart: __, json, only, commit, review, stately, statelyUrl, ...overrides }: Flags,
  go: (request: ResumeRequest) => Promise<Status>,
): Promise<void> {
  const signal = interruptionBySignals();
  const keyboard = new Keyboard(json ? undefined : '> ');
  const live = isTerminal && !json ? await import('../display/live.ts') : undefined;
  let list: LiveList | undefined;
  let heading: number | undefined;

  const request: ResumeRequest = {
    // Commander sets `commit` when the flag is absent too, which must not override the run's own setting.
    settings: { ...overrides, review: review === true ? 'fix' : review, commit: commit ? undefined : commit },
    only,
    signal,
    listener: (unwanted) => keyboard.next(unwanted),
    onStart:
      live &&
      ((start, keys) => {
        if (list) list.replaceTasks(start, keys);
        else list = new live.LiveList(start, keys);
      }),
    onEvent: (event) => {
      if (event.type === 'state' && event.actor === 'run/stages' && event.state === 'finished') keyboard.release();
      else if (event.type !== 'state') keyboard.clearPrompt();
      if (event.type === 'task.status') heading = event.task;
      if (list) list.follow(event);
      else if (!json) print(...plainLines(event, heading));
      else if (isPublic(event)) printJson(event);
    },
  };
  const status = await watchedByStately({ stately, statelyUrl }, (inspect) => go({ ...request, inspect })).finally(
    () => {
      keyboard.close();
      list?.end();
    },
  );
  if (!json) print('', ...summaryLines(status));
  if (!signal.aborted || status.state === 'completed') process.exitCode = EXIT_CODES[status.state];
}

export function run(file: string | undefined, { todo, ...flags }: Flags): Promise<void> {
  // In "run --review plan.md", what follows the flag is no mode.
  if (file === undefined && typeof flags.review === 'string' && /[./]/.test(flags.review))
    return run(flags.review, { ...flags, todo, review: true });
  if (todo && file !== undefined) throw badUsage('Give a plan, or --todo, but not both.');
  const plan = todo ? TODO_PLAN : file;
  const asks = isTerminal && process.stdin.isTTY && !flags.yes && !flags.json;
  return watch(flags, (request) =>
    runPlan({ ...request, plan, restart: flags.restart, approve: asks ? approve : undefined }),
  );
}

export const resume = (flags: Flags): Promise<void> => watch(flags, resumeRun);

export async function followup(words: string[], flags: Flags): Promise<void> {
  const { followUp } = await import('../../../engine/control/follow-up.ts');
  const { message, isLive } = await followUp(words.join(' '));
  if (!flags.json) print(plain(message), ...(isLive ? ['The run is live, and will come to it.'] : []));
  if (!isLive) await resume(flags);
}
