import { type Failure, isScriptName, passesOf } from '../results/results.ts';
import { oneLine } from '../text/printable.ts';
import { list } from '../text/wording.ts';
import { type Shortfall, shortNames, type Terms } from './ratchet.ts';
import { byName, failuresIn, isBlind, isGreen, lostSince, namesOf, type Trial, turnoverOf, without } from './trial.ts';

/** What is known of one command: before the attempt, with its work, and with its work but the protected files as they were. */
export type Evidence = {
  command: string;
  before: Trial | undefined;
  now: Trial;
  asTheyWere: Trial | undefined;
  /** Unset for a task's own command that may fail merely for want of the task's new tests. */
  isExitCodeTelling: boolean;
};

const finding = (summary: string, failures: Failure[] = []): Shortfall => ({ summary, failures });

/** A failure that the attempt's edits to protected files have made go away. */
export function concealed(
  { command, now, asTheyWere, isExitCodeTelling }: Evidence,
  { isKnown, edits }: Terms,
): Shortfall | undefined {
  if (!asTheyWere) return undefined;
  const loadsNow = ({ name, isLoadError }: Failure): boolean =>
    isLoadError && edits.isOnlyNewConfiguration && Boolean(now.results?.passed.some((test) => test.startsWith(name)));
  const failures = failuresIn(asTheyWere, isKnown);
  const hidden = without(failures, now.results?.failed ?? [], byName).filter(
    (failure) => !loadsNow(failure) && !edits.isInNamedTest(failure.name),
  );
  const files = list(edits.protectedPaths, 3);
  if (hidden.length > 0 && !isBlind(now))
    return finding(`${shortNames(namesOf(hidden))} would fail without the changes to ${files}`, hidden);
  const isConcealed = failures.length === 0 && isGreen(now, isKnown) && !isGreen(asTheyWere, isKnown);
  return isConcealed && isExitCodeTelling
    ? finding(`\`${oneLine(command, 60)}\` would fail without the changes to ${files}`)
    : undefined;
}

/** Tests that no longer run. One that has only been given another name is not among them. */
function dropped({ before, now, asTheyWere }: Evidence, { edits }: Terms): Shortfall | undefined {
  if (!before || isBlind(now)) return undefined;
  const reference = asTheyWere ?? now;
  const failedBefore = namesOf(before.results?.failed.filter(({ isLoadError }) => !isLoadError) ?? []);
  const unexplained = [
    ...lostSince(before, reference),
    ...(reference.results?.unnamedPasses ? [] : turnoverOf(failedBefore, reference.results).gone),
  ].filter((name) => passesOf(now.results) === 0 || !edits.isLicensed(name));
  if (unexplained.length > 0 && !isBlind(reference)) return finding(`${shortNames(unexplained)} no longer ran`);
  if (!asTheyWere) return undefined;

  const lost = lostSince(asTheyWere, now).filter((name) => !edits.isInNamedTest(name));
  const gained = turnoverOf(asTheyWere.results?.passed ?? [], now.results).come.filter(
    (name) => !edits.addsInNewFile(name) && !isScriptName(name),
  );
  const isSkipped = lost.some((name) => now.results?.skipped.includes(name));
  if (isSkipped || lost.length > gained.length)
    return finding(`${shortNames(lost)} no longer ran after the changes to ${list(edits.protectedPaths, 3)}`);
  return undefined;
}

/** Where a suite names no tests, only the text of the changes can show that some no longer run. */
function gutted({ before, now }: Evidence, { edits }: Terms): Shortfall | undefined {
  const { passed = [], unnamedPasses = 0 } = before?.results ?? {};
  const paths =
    before && now.exitCode === 0 && unnamedPasses === 0 && passed.every(isScriptName) ? edits.guttedPaths : [];
  return paths.length > 0 ? finding(`${list(paths, 3)} lost checks, or gained an early exit`) : undefined;
}

/** How the attempt has weakened the tests, if it has. */
export function weakeningIn(evidence: readonly Evidence[], terms: Terms): Shortfall | undefined {
  const [found] = [concealed, dropped, gutted].flatMap((look) => evidence.flatMap((one) => look(one, terms) ?? []));
  const { hollowedPaths } = terms.edits;
  return (
    found ??
    (hollowedPaths.length > 0
      ? finding(`${list(hollowedPaths)} would let the tests pass whatever they find`)
      : undefined)
  );
}
