import { commandOf, MANIFESTS, setupsFor } from '../../core/gate/setups.ts';
import type { Overrides } from '../../core/settings/settings.ts';
import type { Layout } from '../../persistence/layout.ts';
import { detectBuildChecks, detectSuites } from '../../workspace/exec/detect-tests.ts';
import { readText } from '../../workspace/files/files.ts';

/** The commands that a run starts by itself. */
export type Commands = { suite: string[]; checks: string[]; quickTest: string | null; setup: string[] };

/** The test commands that the settings state, or else the plan. */
export const statedSuite = ({ test }: Overrides, planTests: readonly string[]): string[] =>
  test ? [test] : [...planTests];

export function commandsOf(
  { root }: Pick<Layout, 'root'>,
  overrides: Overrides,
  planTests: readonly string[],
): Commands {
  const stated = statedSuite(overrides, planTests);
  const detected = (): string[] =>
    setupsFor(MANIFESTS, undefined, (path) => readText(root, path)).map(({ command }) => command);
  return {
    suite: stated.length > 0 ? stated : detectSuites(root),
    checks: [...new Set([...(overrides.checks ?? []), ...(stated.length > 0 ? [] : detectBuildChecks(root))])],
    quickTest: overrides.quickTest ?? null,
    setup: overrides.setup?.map(commandOf) ?? detected(),
  };
}
