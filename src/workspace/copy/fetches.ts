// Some tools keep a project's dependencies in the user's caches. Where the sandbox cannot show those, a workspace gets its own.
import { join } from 'node:path';
import { statAt } from '../files/places.ts';
import type { Workspace } from '../workspace.ts';

/** The commands that a new workspace needs before its tests can run. */
export function fetchesOf({ root, tester: { sandbox }, base }: Workspace): string[] {
  if (!sandbox || sandbox.spec.backend.hasOverlays) return [];
  const has = (path: string): boolean => statAt(join(root, path)) !== undefined;
  // These fetch what they lack by themselves, if tests have the internet.
  const isOffline = sandbox.keepsTestsOffline;
  return [
    has('.pnp.cjs') && !base.tracked.has('.pnp.cjs') && 'yarn install',
    has('poetry.lock') && 'test -e .venv || poetry install --all-extras',
    isOffline && has('Cargo.lock') && 'cargo fetch',
    isOffline && has('go.mod') && 'go mod download',
  ].filter((command) => command !== false);
}
