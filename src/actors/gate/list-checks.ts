import type { gateEffects } from '../../../machines/gate-setup.ts';
import type { AttemptKey } from '../../../machines/shared/vocabulary.ts';
import { passesOf } from '../../core/results/results.ts';
import { isTestFile } from '../../core/rules/paths.ts';
import type { Check } from '../../persistence/run/tables/gates.ts';
import { listFiles } from '../../workspace/files/listing.ts';
import { gateOf, quickTestOf } from '../shared/commands/list.ts';
import type { Actor, RunScope } from '../shared/scope.ts';
import { type AttemptRules, rulesOf } from './rules.ts';

/** In a project that had no tests and was red for it, configuration has had nothing to guard. A script may hold checks itself. */
async function hadNothingToGuard(
  { root, store, git }: RunScope,
  key: AttemptKey,
  command: string,
  { edits, definitions }: AttemptRules,
): Promise<boolean> {
  const before = store.baselines.get(command);
  if (before && (before.exitCode === 0 || passesOf(before.results) > 0 || before.results?.failed.length)) return false;
  if (edits.isOnlyNewConfiguration) return true;
  if (
    edits.protectedPaths.some(
      (path) =>
        isTestFile(path) ||
        definitions.get(command)?.scripts.has(path) ||
        definitions.get(command)?.makefiles.has(path),
    )
  )
    return false;
  const created = new Set(store.edits.pathsOf(key));
  return (await listFiles(root, git)).every(
    (path) => !isTestFile(path) || created.has(path) || /\.md$|__init__|\/\.\w+$/.test(path),
  );
}

async function isAffected(
  scope: RunScope,
  key: AttemptKey,
  { command, role }: Check,
  rules: AttemptRules,
): Promise<boolean> {
  const { protectedPaths, definitionPaths } = rules.edits;
  const definition = rules.definitions.get(command);
  if (role === 'check')
    return definitionPaths.some(
      (path) =>
        definition?.scripts.has(path) || definition?.packageScripts.has(path) || definition?.makefiles.has(path),
    );
  return protectedPaths.length > 0 && (role === 'own' || !(await hadNothingToGuard(scope, key, command, rules)));
}

/** Only the whole suite can show what an edit to existing tests or an early exit does, and whether tests alone end red. */
function needsWholeSuite(scope: RunScope, key: AttemptKey): boolean {
  const { edits } = rulesOf(scope, key, gateOf(scope, key.task, true));
  const isOnlyTests = edits.touchesTests && !edits.isSourceChanged;
  return isOnlyTests || edits.protectedPaths.length + edits.rewrittenPaths.length > 0 || edits.addsExitToSource;
}

export const listChecks: Actor<typeof gateEffects.listChecks, RunScope> = async (scope, key, step) => {
  const { store } = scope;
  const commands = gateOf(scope, key.task, quickTestOf(scope).length > 0 && needsWholeSuite(scope, key));
  const rules = rulesOf(scope, key, commands);
  const again: Check[] = [];
  for (const listed of commands)
    if (await isAffected(scope, key, listed, rules)) again.push({ ...listed, role: 'withOriginalTests' });
  step.record(() => store.gates.list(key, [...commands, ...again]));

  return { commands: commands.length, checks: commands.length + again.length };
};
