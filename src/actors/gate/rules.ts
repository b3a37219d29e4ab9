import type { AttemptKey } from '../../../machines/shared/vocabulary.ts';
import { knownBy } from '../../core/gate/check-result.ts';
import { type Definition, definitionOf } from '../../core/gate/definition.ts';
import type { GateRules } from '../../core/gate/ratchet.ts';
import { isLockFile } from '../../core/gate/setups.ts';
import { TestEdits } from '../../core/gate/test-edits.ts';
import type { Comparison } from '../../core/gate/weakening.ts';
import { changeSetOf, type FileVersion } from '../../core/patch/change-set.ts';
import type { TestFailure } from '../../core/results/results.ts';
import { plainText } from '../../core/text/encoding.ts';
import type { Check } from '../../persistence/run/tables/gates.ts';
import { readText } from '../../workspace/files/files.ts';
import type { RunScope, StoreScope, WorkspaceScope } from '../shared/scope.ts';
import { mayChangeFor } from '../shared/task-files.ts';

const SHOWN_FAILURES = 20;

export const mayEndRed = ({ tasks, rulings }: StoreScope['store'], key: AttemptKey): boolean =>
  tasks.get(key.task).spec.expectsFailure || rulings.grants(key, 'endsRed');

export type AttemptRules = GateRules & { definitions: Map<string, Definition> };

/** What an attempt is held to. Commands are followed through the project's files as they were before it. */
export function rulesOf({ root, store, settings }: RunScope, key: AttemptKey, checks: readonly Check[]): AttemptRules {
  const { spec } = store.tasks.get(key.task);
  const changes = changeSetOf(store.edits.of(key)).filter(({ path }) => !isLockFile(path));
  const earlier = new Map(changes.map(({ path, before }) => [path, before ? plainText(before.bytes) : undefined]));
  const read = (path: string): string | undefined => (earlier.has(path) ? earlier.get(path) : readText(root, path));
  const definitions = new Map(checks.map(({ command }) => [command, definitionOf(command, read)]));
  return {
    mustPass: spec.kind === 'repair',
    mayEndRed: mayEndRed(store, key),
    isKnown: knownBy(settings.knownFailures),
    edits: new TestEdits(changes, [...definitions.values()], mayChangeFor(store, key.task)),
    definitions,
  };
}

export function comparisonsOf(
  { store }: StoreScope,
  checks: readonly Check[],
  { definitions, edits }: AttemptRules,
): Comparison[] {
  return checks.flatMap(({ command, role, result }) => {
    if (role === 'withOriginalTests' || !result) return [];
    const runsProtected = edits.protectedPaths.some((path) => {
      const definition = definitions.get(command);
      return definition?.programs.has(path) || definition?.packageScripts.has(path) || definition?.makefiles.has(path);
    });
    return {
      command,
      before: role === 'own' ? undefined : store.baselines.get(command),
      now: result,
      withOriginalTests: checks.find((one) => one.command === command && one.role === 'withOriginalTests')?.result,
      isExitCodeMeaningful: role !== 'own' || (runsProtected && result.results === null),
    };
  });
}

export function describeFailures(failures: readonly TestFailure[]): string {
  const more = failures.length > SHOWN_FAILURES ? [`… and ${failures.length - SHOWN_FAILURES} more`] : [];
  const shown = failures
    .slice(0, SHOWN_FAILURES)
    .map(({ name, message }) => `- ${name}\n${message.replace(/^/gm, '  ')}`.trimEnd());
  return [...shown, ...more].join('\n');
}

/** Does `work` with the `others` in the place of some of the attempt's files, and gives it all the files that are on top. */
export async function withOtherFiles<Result>(
  { store, workspace }: WorkspaceScope,
  key: AttemptKey,
  others: readonly FileVersion[],
  work: (files: readonly FileVersion[]) => Promise<Result>,
): Promise<Result> {
  const own = store.edits.of(key);
  const files = own.map((file) => others.find(({ path }) => path === file.path) ?? file);
  workspace.write(files);
  return work(files).finally(() => workspace.write(own));
}
