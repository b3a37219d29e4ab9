import { join } from 'node:path';
import { AgenticFlowError } from '../errors/error.ts';
import { STATE_FOLDER } from '../persistence/layout.ts';
import { needsSandbox, type Settings } from '../settings/settings.ts';
import { hookPlaces } from '../workspace/access.ts';
import type { Git } from '../workspace/git/git.ts';
import type { Runner } from '../workspace/runner.ts';
import { type NoSandbox, Sandbox } from '../workspace/sandbox/sandbox.ts';

export function probeSandbox(
  { root, scratch, env }: Runner,
  git: Git | undefined,
  settings: Settings,
  plan: string[] = [],
): Promise<Sandbox | NoSandbox> {
  const ofGit = git ? [git.folder, git.commonFolder, ...hookPlaces(git)] : [];
  const readOnly = [join(root, '.git'), join(root, STATE_FOLDER), ...plan, ...ofGit];
  return Sandbox.probe({ root, scratch, env, readOnly, writable: settings.sandboxWritable }, settings.network);
}

export async function confine(
  runner: Runner,
  git: Git | undefined,
  settings: Settings,
  plan: string[],
): Promise<{ sandbox?: Sandbox; sandboxWarning?: string }> {
  if (settings.sandbox === 'off' && settings.network) return {};
  const found: Sandbox | NoSandbox =
    settings.sandbox === 'off'
      ? { problem: 'it is switched off', remedy: 'Change one of the two.' }
      : await probeSandbox(runner, git, settings, plan);
  if (found instanceof Sandbox) return { sandbox: found };
  if (!needsSandbox(settings))
    return { sandboxWarning: `Tests run with no sandbox, as ${found.problem}. ${found.remedy}` };
  const setting = settings.sandbox === 'on' ? '--sandbox on' : '"network": false';
  throw new AgenticFlowError('NO_SANDBOX', `${setting} needs the sandbox, but ${found.problem}. ${found.remedy}`);
}
