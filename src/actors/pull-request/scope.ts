import type { pullRequestEffects, Trouble } from '../../../machines/pull-request.ts';
import { AgenticFlowError } from '../../core/errors.ts';
import type { Secrets } from '../../core/rules/secrets.ts';
import type { Settings } from '../../core/settings/settings.ts';
import type { Connection } from '../../forge/connect.ts';
import { ForgeError } from '../../forge/forge.ts';
import type { PullRequestEvent } from '../../persistence/run/events.ts';
import type { Store } from '../../persistence/run/store.ts';
import type { PullRequestRecord } from '../../persistence/run/tables/pull-request.ts';
import type { Effect, Step } from '../../persistence/runtime/effects.ts';
import type { Checkout } from '../../workspace/checkout.ts';
import { type Git, GitError } from '../../workspace/git/git.ts';

/** All that the pull request's actors work with. `git` is the user's own checkout. */
export type PullRequestScope = Connection & {
  store: Store;
  git: Git;
  settings: Settings;
  secrets: Secrets;
  report: () => { title: string; body: string };
  /** Keeps any other process from the run, while `work` moves it. `open` gives the place where it then works. */
  holdingRun: (work: (open: () => Promise<Checkout>) => Promise<void>) => Promise<void>;
  resume: (signal: AbortSignal) => Promise<unknown>;
  /** Gives a warning for each who could not be told. */
  notify: () => Promise<string[]>;
};

export type PullRequestActor<Name extends keyof typeof pullRequestEffects> = (
  scope: PullRequestScope,
  ...args: Parameters<Effect<(typeof pullRequestEffects)[Name]>>
) => ReturnType<Effect<(typeof pullRequestEffects)[Name]>>;

export function tell({ store, secrets }: PullRequestScope, step: PullRequestEvent['step'], message: string): void {
  store.pullRequest.journal.log({ type: 'pullRequest', step, message: secrets.mask(message) });
}

export function openedIn({ pullRequest }: Store): NonNullable<PullRequestRecord['opened']> {
  const { opened } = pullRequest.get();
  if (!opened) throw new Error('The pull request has not been opened');
  return opened;
}

/** Git does not say whether its failure will pass, so it is tried again as an outage is. */
function troubleOf(error: unknown): Trouble {
  const unavailable = (message: string, untilMs?: number): Trouble => ({
    kind: 'unavailable',
    message,
    limit: untilMs === undefined ? null : { untilMs, waitMs: untilMs - Date.now() },
  });
  if (error instanceof GitError) return unavailable(`Git failed: ${error.message}`);
  if (error instanceof ForgeError)
    return error.mayPass ? unavailable(error.message, error.untilMs) : { kind: 'blocked', message: error.message };
  if (!(error instanceof AgenticFlowError) || error.code === 'STEP_FAILED') throw error;
  if (error.code === 'RUN_IS_LIVE') return unavailable('Another process is at work on the run.');
  return { kind: 'blocked', message: error.message };
}

/** Makes the failures that are to be expected of a forge, of git and of the run into outcomes. */
export const troubleAsOutcome =
  <Output>(actor: (scope: PullRequestScope, input: undefined, step: Step) => Output | Promise<Output>) =>
  async (scope: PullRequestScope, input: undefined, step: Step): Promise<Output | Trouble> => {
    try {
      return await actor(scope, input, step);
    } catch (error) {
      const trouble = troubleOf(error);
      return { ...trouble, message: scope.secrets.mask(trouble.message) };
    }
  };
