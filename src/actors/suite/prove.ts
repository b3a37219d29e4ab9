// A workspace is trusted only if it is what the tests read. An editable install or a configured build folder may read the checkout.

import { join } from 'node:path';
import type { suiteEffects } from '../../../machines/suite.ts';
import { type CheckResult, isGreen, knownBy, namesOf } from '../../core/gate/check-result.ts';
import { cannotFail, definitionOf } from '../../core/gate/definition.ts';
import { isCode, isSource } from '../../core/gate/sources.ts';
import type { FileHistory } from '../../core/patch/change-set.ts';
import { passesOf } from '../../core/results/results.ts';
import { oneLine } from '../../core/text/printable.ts';
import { NO_ATTEMPT } from '../../persistence/run/tables/test-runs.ts';
import { isInstalled } from '../../workspace/copy/dependencies.ts';
import { readText } from '../../workspace/files/files.ts';
import { statAt } from '../../workspace/files/places.ts';
import { Git } from '../../workspace/git/git.ts';
import { requiredOf } from '../shared/baseline.ts';
import { execute } from '../shared/commands/execute.ts';
import { warnOfUntrackedChanges } from '../shared/commands/keep.ts';
import { suiteOf } from '../shared/commands/list.ts';
import type { Actor, CommandScope, RunScope, WorkspaceScope } from '../shared/scope.ts';
import { isMounted } from '../shared/trust.ts';
import { redAmong, withSuitesWorkspace } from './run-suite.ts';

const MARK = 'broken on purpose by agentic-flow';
const BROKEN = { bytes: Buffer.from(`)]} ${MARK} ]})\n`), mode: 0o644 };

const named = ({ secrets }: RunScope, command: string): string => `\`${oneLine(secrets.mask(command), 60)}\``;

const gistOf = ({ exitCode, results }: CheckResult): string =>
  JSON.stringify([exitCode, passesOf(results), namesOf(results?.failed ?? []).sort()]);

/** What names the project's own path, of the commands and of the folders that git ignores, other than dependencies. */
async function pointerIn(
  { root, git, layout, tester }: WorkspaceScope,
  commands: readonly string[],
  signal: AbortSignal,
): Promise<string> {
  if (commands.some((command) => command.includes(layout.root))) return 'the command';
  const ignored = (await git?.entries('git ls-files -z -o -i --exclude-standard --directory', { signal })) ?? [];
  const folders = ignored.filter((path) => path.endsWith('/') && !isInstalled(join(root, path.slice(0, -1))));
  const script =
    'path=$1; shift; grep -rlIF --exclude=*.log --exclude=*.map -e "$path" -- "$@" 2>/dev/null | head -n 1';
  return folders.length === 0 ? '' : Git.outside(tester.runner, script, { args: [layout.root, ...folders], signal });
}

export const proveWorkspace: Actor<typeof suiteEffects.proveWorkspace, CommandScope> = async (scope, _, { signal }) => {
  const { store, workspaces } = scope;
  const commands = suiteOf(scope).filter((one) => !cannotFail(one) && store.baselines.get(one)?.exitCode !== null);
  if (isMounted(scope) || commands.length === 0) return { kind: 'trusted' };
  const workspaceScope = await workspaces.isolate(scope, NO_ATTEMPT, [], 'lastUse', signal);
  try {
    const { root, workspace } = workspaceScope;
    const programs = commands.flatMap((command) => [...definitionOf(command, (path) => readText(root, path)).programs]);
    const sources = [...workspace.base.tracked].filter(
      (path) => isSource(path) && !programs.includes(path) && statAt(join(root, path))?.isFile(),
    );
    const pointer = await pointerIn(workspaceScope, commands, signal);
    if (!pointer && !sources.some(isCode)) return { kind: 'trusted' };

    workspace.write(
      sources.map((path): FileHistory => ({ path, before: null, after: BROKEN, head: null, folder: '', versions: [] })),
    );
    for (const command of commands) {
      const [ran, baseline] = [
        await execute(workspaceScope, NO_ATTEMPT, { kind: 'test', command }, signal),
        store.baselines.get(command),
      ];
      if (ran.output.includes(MARK) || (baseline && gistOf(ran) !== gistOf(baseline))) return { kind: 'trusted' };
    }
    const detail = `${named(scope, commands[0] ?? '')} does not notice when a workspace's sources are broken, so it may be reading those of your checkout`;
    return pointer
      ? { kind: 'readsCheckout', detail: `${detail} (${pointer} names it)` }
      : { kind: 'unproven', detail };
  } finally {
    workspaces.release(NO_ATTEMPT);
  }
};

/** A command that is better in the checkout runs once more in the workspace, as it may only be flaky. */
export const compareWithCheckout: Actor<typeof suiteEffects.compareWithCheckout, CommandScope> = async (
  scope,
  _,
  step,
) => {
  const { signal } = step;
  const isKnown = knownBy(scope.settings.knownFailures);
  const isBetter = (one: CheckResult, other: CheckResult): boolean =>
    !isGreen(other, isKnown) && (isGreen(one, isKnown) || passesOf(one.results) > passesOf(other.results));
  for (const { command, baseline } of redAmong(scope, requiredOf(scope))) {
    const order = { kind: 'test', command } as const;
    const checkout = await scope.workspaces.inPlace(scope, [], signal);
    const here = await execute(checkout, NO_ATTEMPT, order, signal);
    warnOfUntrackedChanges(
      checkout,
      command,
      here.changes.map(({ path }) => path),
      step,
    );
    if (!isBetter(here, baseline)) continue;
    const there = await withSuitesWorkspace(scope, 'none', signal, (workspaceScope) =>
      execute(workspaceScope, NO_ATTEMPT, order, signal),
    );
    const detail = `${named(scope, command)} fails in a workspace even with no change, and does better in your checkout`;
    if (isBetter(here, there)) return { kind: 'redOnlyThere', detail };
  }
  return { kind: 'alike' };
};

export const noteTrust: Actor<typeof suiteEffects.noteTrust, CommandScope> = (
  scope,
  { isTrusted, suspicion },
  step,
) => {
  const { store } = scope;
  const trust = { commands: suiteOf(scope), isMounted: isMounted(scope), isTrusted };
  const message = `${suspicion}. ${isTrusted ? 'Gates run in workspaces all the same, as --workspace isolated says.' : 'Gates therefore run in your checkout.'}`;
  step.record(() => {
    store.run.set({ ...store.run.get(), trust });
    if (suspicion) store.journal.log({ type: 'warning', message });
  });
};
