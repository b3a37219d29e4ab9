// Chooses the best back end that works here.

import fs from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { AgenticFlowError, messageOf } from '../../core/errors.ts';
import type { Environment, Secrets } from '../../core/rules/secrets.ts';
import { needsFullSandbox, type Settings } from '../../core/settings/settings.ts';
import { oneLine } from '../../core/text/printable.ts';
import { STATE_FOLDER } from '../../persistence/layout.ts';
import { runInGroup } from '../exec/process-group.ts';
import { programFor } from '../exec/programs.ts';
import type { Runner } from '../exec/runner.ts';
import { hookPlaces } from '../files/access.ts';
import { realPath, STATE_HOME } from '../files/places.ts';
import { untrackedSecretsFiles } from '../files/secrets-files.ts';
import { type Git, topOf } from '../git/git.ts';
import { type Backend, bubblewrap, found, landlock, type Rule, seatbelt } from './backends.ts';
import { usersHomeIn } from './home.ts';
import { SYSTEM } from './places.ts';
import { Sandbox } from './sandbox.ts';
import type { View } from './spec.ts';
import { pathDependenciesOf, toolsOf } from './tools.ts';

const PROBE_MS = 10_000;
const PROBE = 'echo >written && ! cat "$1" 2>/dev/null && { (echo >>"$1") 2>/dev/null; :; }';
const CANARY = 'canary';

function newFolderIn(states: string): string {
  try {
    fs.mkdirSync(states, { recursive: true });
    return fs.realpathSync(fs.mkdtempSync(join(states, 'probe-')));
  } catch (error) {
    const message = `The sandbox keeps its files in ${states}, which cannot be written (${messageOf(error)}). Set HOME to a folder of your own.`;
    throw new AgenticFlowError('NO_SANDBOX', message);
  }
}

/** Gives why a back end cannot be trusted: it must keep a command from a canary, and let it write its workspace. */
async function faultOf(backend: Backend, env: Environment): Promise<string | undefined> {
  // Beside the homes, as not every file system can hold an overlay.
  const folder = newFolderIn(join(usersHomeIn(env), STATE_HOME));
  const [cwd, canary, cache] = [join(folder, 'workspace'), join(folder, 'canary'), join(folder, 'cache')];
  for (const name of ['workspace', 'cache', 'upper', 'work']) fs.mkdirSync(join(folder, name));
  fs.writeFileSync(canary, CANARY);
  const rules: Rule[] = [
    ...SYSTEM.filter((path) => found(path).length > 0 && !path.startsWith('/etc/')).map(
      (path): Rule => ({ path, access: 'read' }),
    ),
    { path: folder, access: 'none' },
    { path: cwd, access: 'write' },
    ...(backend.hasOverlays ? [{ path: cache, access: 'write', overlay: folder } as const] : []),
  ];
  let output = '';
  try {
    const exitCode = await runInGroup({
      script: 'exec "$@"',
      args: backend.around({ rules, cwd, hasOwnNetwork: true }, ['/bin/sh', '-c', PROBE, 'sh', canary]),
      cwd,
      env,
      timeoutMs: PROBE_MS,
      onOutput: (chunk) => {
        output += chunk.toString();
      },
    });
    if (output.startsWith(CANARY) || fs.readFileSync(canary, 'utf8') !== CANARY) return 'it let a command out';
    return exitCode === 0 && fs.existsSync(join(cwd, 'written')) ? undefined : oneLine(output) || 'it gave no reason';
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

const REMEDIES = {
  missing: 'Install bubblewrap with your package manager, as in "sudo apt install bubblewrap".',
  forbidden:
    'Bubblewrap needs user namespaces. On Ubuntu, allow them with "sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0". In Docker, pass "--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined".',
  nested: 'Seatbelt cannot start inside another sandbox, so run agentic-flow from a terminal of its own.',
  elsewhere: 'Run agentic-flow in a Linux container or virtual machine that has bubblewrap.',
};

/** The back ends to try, the best first, and what to do if none works. */
function candidatesFor(runner: Runner, needsFull: boolean): { backends: Backend[]; remedy: string } {
  if (process.platform === 'darwin' && !needsFull) return { backends: [seatbelt], remedy: REMEDIES.nested };
  if (process.platform !== 'linux') return { backends: [], remedy: REMEDIES.elsewhere };
  const program = programFor(runner, 'bwrap');
  const full = program ? [bubblewrap(program, true), bubblewrap(program, false)] : [];
  return { backends: needsFull ? full : [...full, landlock], remedy: program ? REMEDIES.forbidden : REMEDIES.missing };
}

export async function chooseBackend(runner: Runner, settings: Settings): Promise<Backend> {
  const needsFull = needsFullSandbox(settings);
  const { backends, remedy } = candidatesFor(runner, needsFull);
  const faults = new Map<string, string>();
  for (const backend of backends) {
    const fault = await faultOf(backend, runner.env);
    if (fault === undefined) return backend;
    faults.set(backend.name, `${backend.name} does not work here (${fault}). `);
  }
  const setting = settings.sandbox === 'on' ? '--sandbox on' : '"network": false';
  const problem = needsFull ? `${setting} needs bubblewrap.` : 'There is no sandbox for the code that a model writes.';
  const otherwise = needsFull ? '' : ' Or pass --sandbox off, to run that code with all your rights.';
  throw new AgenticFlowError('NO_SANDBOX', `${problem} ${[...faults.values()].join('')}${remedy}${otherwise}`);
}

/** `project` is the user's own folder, if the runner's is a worktree of it. */
export type Confined = { runner: Runner; git: Git | undefined; secrets: Secrets; project?: string; plan?: string };

/** The sandbox around the checkout itself. There is none only if the user has switched it off. */
export async function sandboxFor(
  { runner, git, secrets, project = runner.root, plan }: Confined,
  settings: Settings,
): Promise<Sandbox | undefined> {
  if (settings.sandbox === 'off' && settings.network === false)
    throw new AgenticFlowError(
      'NO_SANDBOX',
      '"network": false needs the sandbox, which is switched off. Change one of the two.',
    );
  if (settings.sandbox === 'off') return undefined;
  const { root, env } = runner;
  const backend = await chooseBackend(runner, settings);
  const checkout = git ? topOf(git) : root;
  const ofGit = git ? [...(checkout === root ? [] : [checkout]), git.folder, git.commonFolder, ...hookPlaces(git)] : [];
  const guarded = [join(root, '.git'), join(root, STATE_FOLDER), ...(plan ? [plan] : []), ...ofGit];
  const secretsFiles = await untrackedSecretsFiles(root, git, settings);
  const view: View = {
    files: root,
    seenAt: root,
    cwd: root,
    job: 0,
    guarded: guarded.flatMap((path) => realPath('/', path) ?? []).filter((path) => path !== root),
    secretsFiles: () => secretsFiles,
  };
  const top = resolve(project, relative(root, checkout));
  const outside = { tools: toolsOf(env, project), pathDependencies: pathDependenciesOf(top) };
  const withheld = secrets.secretVariables(settings.passEnv);
  return new Sandbox({ backend, settings, env, withheld, root: project, top, checkout, ...outside, view });
}
