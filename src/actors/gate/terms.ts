import type { AttemptKey } from '../../../machines/shared/vocabulary.ts';
import { type Definition, definitionOf } from '../../core/gate/definition.ts';
import { Mandate } from '../../core/gate/mandate.ts';
import type { Terms } from '../../core/gate/ratchet.ts';
import { isLockFile } from '../../core/gate/setups.ts';
import { TestEdits } from '../../core/gate/test-edits.ts';
import { knownBy } from '../../core/gate/trial.ts';
import type { Evidence } from '../../core/gate/weakening.ts';
import { changeSetOf } from '../../core/patch/change-set.ts';
import type { Failure } from '../../core/results/results.ts';
import { plainText } from '../../core/text/encoding.ts';
import type { ListedTrial } from '../../persistence/run/tables/gates.ts';
import { readText } from '../../workspace/files/files.ts';
import type { Scope } from '../shared/scope.ts';

const SHOWN_FAILURES = 20;

export type GateTerms = Terms & { definitions: Map<string, Definition> };

/** What an attempt is held to. Commands are followed through the project's files as they were before it. */
export function termsOf({ root, store, settings }: Scope, key: AttemptKey, trials: readonly ListedTrial[]): GateTerms {
  const { spec } = store.tasks.get(key.task);
  const changes = changeSetOf(store.edits.of(key)).filter(({ path }) => !isLockFile(path));
  const earlier = new Map(changes.map(({ path, before }) => [path, before ? plainText(before.bytes) : undefined]));
  const read = (path: string): string | undefined => (earlier.has(path) ? earlier.get(path) : readText(root, path));
  const definitions = new Map(trials.map(({ command }) => [command, definitionOf(command, read)]));
  return {
    mustPass: spec.kind === 'repair',
    expectsFailure: spec.expectsFailure,
    isKnown: knownBy(settings.knownFailures),
    edits: new TestEdits(changes, [...definitions.values()], new Mandate(spec, store.tasks.personsHint(key.task))),
    definitions,
  };
}

export function evidenceOf(
  { store }: Scope,
  trials: readonly ListedTrial[],
  { definitions, edits }: GateTerms,
): Evidence[] {
  return trials.flatMap(({ command, role, trial }) => {
    if (role === 'asTheyWere' || !trial) return [];
    const runsProtected = edits.protectedPaths.some((path) => {
      const definition = definitions.get(command);
      return definition?.programs.has(path) || definition?.packageScripts.has(path) || definition?.makefiles.has(path);
    });
    return {
      command,
      before: role === 'own' ? undefined : store.standings.get(command),
      now: trial,
      asTheyWere: trials.find((one) => one.command === command && one.role === 'asTheyWere')?.trial,
      isExitCodeTelling: role !== 'own' || (runsProtected && trial.results === null),
    };
  });
}

export function describeFailures(failures: readonly Failure[]): string {
  const more = failures.length > SHOWN_FAILURES ? [`… and ${failures.length - SHOWN_FAILURES} more`] : [];
  const shown = failures
    .slice(0, SHOWN_FAILURES)
    .map(({ name, message }) => `- ${name}\n${message.replace(/^/gm, '  ')}`.trimEnd());
  return [...shown, ...more].join('\n');
}
