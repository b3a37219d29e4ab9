import type { AttemptKey } from '../../../machines/vocabulary.ts';
import { type Definition, definitionOf } from '../../gate/definition.ts';
import { Mandate } from '../../gate/mandate.ts';
import type { Terms } from '../../gate/ratchet.ts';
import { isLockFile } from '../../gate/setups.ts';
import { TestEdits } from '../../gate/test-edits.ts';
import { knownBy } from '../../gate/trial.ts';
import type { Evidence } from '../../gate/weakening.ts';
import { changeSetOf } from '../../patch/change-set.ts';
import type { ListedTrial } from '../../persistence/tables/gates.ts';
import type { Failure } from '../../results/results.ts';
import { plainText } from '../../text/encoding.ts';
import { readText } from '../../workspace/files.ts';
import type { Scope } from '../scope.ts';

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
