// With no sandbox, a workspace is trusted only if it is what the tests read. An editable install or a configured build folder may read the checkout.

import { join } from 'node:path';
import { NO_ATTEMPT } from '../../../machines/shared/keys.ts';
import type { Reason } from '../../../machines/shared/vocabulary.ts';
import type { suiteEffects } from '../../../machines/suite.ts';
import { isTrustedAnyway, untrustedFor } from '../../../machines/suite.ts';
import { type CheckResult, namesOf } from '../../core/gate/check-result.ts';
import { cannotFail, definitionOf } from '../../core/gate/definition.ts';
import { isCode, isSource } from '../../core/gate/file-kinds.ts';
import { passesOf } from '../../core/results/results.ts';
import { oneLine } from '../../core/text/printable.ts';
import type { Step } from '../../persistence/runtime/effects.ts';
import { readText } from '../../workspace/files/files.ts';
import { isInstalled, statAt } from '../../workspace/files/places.ts';
import { Git } from '../../workspace/git/git.ts';
import { execute } from '../commands/execute.ts';
import { suiteOf } from '../commands/list.ts';
import { isWorkspaceUntried } from '../shared/baseline.ts';
import type { Actor, CommandScope, RunScope, Scheduling, WorkspaceScope } from '../shared/scope.ts';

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

const proveWorkspace: Actor<typeof suiteEffects.proveWorkspace, CommandScope> = async (scope, _, step) => {
  const [{ store, workspaces }, { signal }] = [scope, step];
  const commands = suiteOf(scope).filter((one) => !cannotFail(one) && store.baselines.get(one)?.exitCode !== null);
  if (commands.length === 0) return { kind: 'trusted' };
  const workspaceScope = await workspaces.isolate(scope, NO_ATTEMPT, [], 'lastUse', signal);
  try {
    const { root, workspace } = workspaceScope;
    const programs = commands.flatMap((command) => [...definitionOf(command, (path) => readText(root, path)).programs]);
    const sources = [...workspace.base.tracked].filter(
      (path) => isSource(path) && !programs.includes(path) && statAt(join(root, path))?.isFile(),
    );
    const pointer = await pointerIn(workspaceScope, commands, signal);
    // A suite in which nothing passes has nothing to lose, whatever it reads.
    const passes = ({ results, exitCode }: CheckResult): boolean => (results ? passesOf(results) > 0 : exitCode === 0);
    const isTelling = commands.flatMap((command) => store.baselines.get(command) ?? []).some(passes);
    if (!pointer && !(isTelling && sources.some(isCode))) return { kind: 'trusted' };

    workspace.write(sources.map((path) => ({ path, after: BROKEN })));
    for (const command of commands) {
      const [ran, baseline] = [
        await execute(workspaceScope, NO_ATTEMPT, { kind: 'test', command }, step),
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

const noteTrust: Actor<typeof suiteEffects.noteTrust, CommandScope> = (scope, { suspicion }, step) => {
  const { store } = scope;
  const message = `${suspicion}. Gates run in workspaces all the same, as --workspace isolated says.`;
  step.record(() => {
    store.run.set({ ...store.run.get(), trustedCommands: suiteOf(scope) });
    if (suspicion) store.journal.log({ type: 'warning', message });
  });
};

/**
 * Why a gate's result cannot be believed, if it cannot. An attempt that was under way when the run came to use workspaces
 * with no sandbox, by a flag or an upgrade, has had no baseline since.
 */
export async function distrustOfWorkspace(scope: CommandScope & Scheduling, step: Step): Promise<Reason | undefined> {
  if (!isWorkspaceUntried(scope)) return undefined;
  const proof = await proveWorkspace(scope, undefined, step);
  return proof.kind === 'trusted' || isTrustedAnyway(scope.policy, proof) ? undefined : untrustedFor(proof.detail);
}

export const trustActors = { proveWorkspace, noteTrust };
