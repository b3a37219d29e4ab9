import { z } from 'zod';
import type { FileHistory } from '../../../core/patch/change-set.ts';
import { gitWritesIn } from '../../../core/rules/commands.ts';
import { withoutCredentials } from '../../../core/rules/secrets.ts';
import { renderPrompt } from '../../../llm/prompts.ts';
import { readText } from '../../../workspace/files/files.ts';
import { IsolatedWorkspace } from '../../../workspace/isolated.ts';
import { runDueSetup } from '../../gate/set-up.ts';
import { execute, recordRun } from '../../shared/commands/execute.ts';
import { keepWrites } from '../../shared/commands/keep.ts';
import { namedFor } from '../../shared/commands/list.ts';
import { noteRegenerations } from '../../shared/commands/regenerations.ts';
import type { WorkspaceScope } from '../../shared/scope.ts';
import { hookRequest } from '../../shared/task-files.ts';
import { describeCommand } from './command-answer.ts';
import { defineTool } from './tool.ts';

/** Quoted, this still fits the system's limit on one argument. */
const MAX_COMMAND_CHARS = 30_000;

/** By default a shell is offered only where it can do no more than the tests can. */
export const hasShell = ({ settings: { commands }, workspace, workers }: WorkspaceScope): boolean =>
  !workspace.isInPlace &&
  (commands === 'any' || (commands === 'auto' && workspace.tester.sandbox !== undefined && !workers));

/** What stands in the place of the secrets files while a command runs: nothing, or an .npmrc without its tokens. */
function standInsFor({ root, workspace, access }: WorkspaceScope): FileHistory[] {
  const paths = workspace instanceof IsolatedWorkspace ? workspace.ownFilesThat((path) => access.isSecret(path)) : [];
  return paths.map((path) => {
    const text = path.endsWith('.npmrc') ? readText(root, path) : undefined;
    const after = text === undefined ? null : { bytes: Buffer.from(withoutCredentials(text)), mode: 0o644 };
    return { path, before: null, after, head: null, folder: '', versions: [] };
  });
}

const Args = z.object({
  command: z
    .string()
    .min(1)
    .max(MAX_COMMAND_CHARS)
    .regex(/^[^\0]*$/, 'must not hold a NUL'),
});

export const runCommand = defineTool(
  { name: 'run_command', schema: Args, subject: 'command' },
  async ({ command }, { scope, key, step }) => {
    const { store, workspace, workspaces } = scope;
    // A set-up that fails is reported along with the command, which may be the model's way to find out why.
    const setup = await runDueSetup(scope, key, step);
    if (setup?.exitCode === 0) return { text: '', outcome: { kind: 'advanced' } };

    const [edits, standIns, sinceMs] = [store.edits.of(key), standInsFor(scope), Date.now()];
    workspaces.noteShell(key);
    workspace.write([...edits, ...standIns]);
    if (workspace instanceof IsolatedWorkspace)
      await workspace.hideFromGit(
        standIns.map(({ path }) => path),
        step.signal,
      );
    const ran = await execute(scope, key, { kind: 'shell', command }, step.signal);
    const run = recordRun(scope, key, 'shell', ran, step);
    const writes = keepWrites(scope, key, { command, changes: ran.changes, takes: () => true }, step);
    if (ran.exitCode === 0 && namedFor(scope, key.task).includes(command.trim()))
      await noteRegenerations(scope, key, { commands: [command.trim()], sinceMs }, step);

    const accounted = new Set([...writes.kept, ...writes.unwanted]);
    const litter = ran.changes.map(({ path }) => path).filter((path) => !accounted.has(path));
    const isAboutGit = ran.exitCode !== 0 && gitWritesIn(command).length > 0;
    const parts = [
      setup && describeCommand(setup),
      describeCommand({ ...run, ...writes }, litter),
      isAboutGit && renderPrompt('git-is-read-only'),
    ];
    const detail = writes.denials.map((denial) => hookRequest(scope, key.task, denial)).find(Boolean);
    return { text: parts.filter(Boolean).join('\n\n'), ...(detail && { outcome: { kind: 'needsPerson', detail } }) };
  },
);
