// Under `--workspace in-place`, the gate's commands and set-up run in the user's checkout. All else uses the workspace.

import type { AttemptKey } from '../../../machines/shared/keys.ts';
import { NO_ATTEMPT } from '../../../machines/shared/keys.ts';
import type { FileVersion } from '../../core/patch/change-set.ts';
import { isSameState } from '../../core/patch/operations.ts';
import { oneLine } from '../../core/text/printable.ts';
import { list } from '../../core/text/wording.ts';
import { progressOf } from '../../persistence/run/progress.ts';
import type { Loan } from '../../persistence/run/tables/edits.ts';
import type { Step } from '../../persistence/runtime/effects.ts';
import { modifiedExternally } from '../../workspace/checkout.ts';
import type { TestResult } from '../../workspace/exec/tester.ts';
import { gatesInPlace, lendCheckout } from '../../workspace/in-place.ts';
import type { CommandScope, RunScope, WorkspaceScope } from '../shared/scope.ts';

type Order = { kind: 'test' | 'setup'; command: string; files: readonly FileVersion[]; claims: Loan['claims'] };

/** Like a command that has run out of time, one with no result fails at any gate, and is not tried again. */
const noResult = (output: string): TestResult & { written: FileVersion[] } => ({
  exitCode: null,
  durationMs: 0,
  output,
  results: null,
  written: [],
});

/** The checkout serves the suite, and the task that is next to land. */
export const ownsCheckout = (scope: RunScope, { task }: AttemptKey): boolean =>
  gatesInPlace(scope) && (task === NO_ATTEMPT.task || progressOf(scope.store.journal).queue[0] === task);

/** A file that has changed in the checkout may be the user's, and is theirs to deal with. Each is named once. */
export function warnOfStrays(scope: CommandScope, command: string, paths: readonly string[], step: Step): void {
  const { store, secrets, warnedOf, run } = scope;
  const fresh = paths.filter((path) => !warnedOf.has(path) && path !== run.source);
  for (const path of fresh) warnedOf.add(path);
  const message = `${list(fresh)} changed, by \`${oneLine(secrets.mask(command), 60)}\` or by you. That is left as it is, and is not committed.`;
  if (fresh.length > 0) step.record(() => store.journal.log({ type: 'warning', message }));
}

/** Runs a command with `files` in the checkout, and gives what it has made of them and of those that it `claims`. */
export async function runInCheckout(
  scope: CommandScope,
  { kind, command, ...loan }: Order,
  step: Step,
): Promise<TestResult & { written: FileVersion[]; strays: string[] }> {
  const [result, { written, strays }] = await lendCheckout(scope, loan, () =>
    scope.tester[kind === 'setup' ? 'setUp' : kind](command, step.signal),
  );
  warnOfStrays(scope, command, strays, step);
  return { results: null, ...result, written, strays };
}

/** Runs an attempt's command, or the suite's, once the checkout has had the generators that its workspace has. */
export async function inCheckout(
  { checkout, workspaces, store }: WorkspaceScope,
  key: AttemptKey,
  order: Order,
  step: Step,
): Promise<TestResult & { written: FileVersion[] }> {
  const theirs = modifiedExternally(checkout, key);
  if (theirs.length > 0) return noResult(`It was not run, as the user has changed ${list(theirs)}.`);

  for (const command of workspaces.ofCheckout.takeDue(store.regenerations.upTo(key)))
    await runInCheckout(checkout, { ...order, kind: 'setup', command, claims: null }, step);
  const { strays, ...result } = await runInCheckout(checkout, order, step);
  if (key === NO_ATTEMPT) for (const path of strays) step.record(() => store.artifacts.add(path, null));
  // Hooks run in the workspace, and need what has been installed.
  if (order.kind === 'setup') workspaces.invalidate(key);
  const isUndone = ({ path, after }: FileVersion): boolean =>
    order.files.some((file) => file.path === path) &&
    store.edits.of(key).some((edit) => edit.path === path && isSameState(edit.before, after));
  const undone = order.kind === 'test' ? result.written.filter(isUndone).map(({ path }) => path) : [];
  return undone.length > 0
    ? noResult(`The change to ${list(undone)} was taken back meanwhile, as by \`git stash\`.`)
    : result;
}

/** Does `work` while the checkout holds no attempt's files. */
export const whileNotLent = <Result>(scope: CommandScope, work: () => Promise<Result>): Promise<Result> =>
  gatesInPlace(scope) ? scope.workspaces.serially(work) : work();
