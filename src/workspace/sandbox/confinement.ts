import { join } from 'node:path';
import { AgenticFlowError } from '../../core/errors/error.ts';
import { needsSandbox, type Settings } from '../../core/settings/settings.ts';
import { STATE_FOLDER } from '../../persistence/layout.ts';
import type { Runner } from '../exec/runner.ts';
import { hookPlaces } from '../files/access.ts';
import type { Git } from '../git/git.ts';
import { type NoSandbox, Sandbox } from './sandbox.ts';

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
