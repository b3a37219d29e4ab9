import { z } from 'zod';
import type { FileVersion } from '../../../core/patch/change-set.ts';
import { gitWritesIn } from '../../../core/rules/commands.ts';
import { withoutCredentials } from '../../../core/rules/secrets.ts';
import { renderPrompt } from '../../../llm/prompts.ts';
import { readText } from '../../../workspace/files/files.ts';
import { runDueSetup } from '../../gate/set-up.ts';
import { keepWrites } from '../../shared/commands/admit.ts';
import { execute, recordRun } from '../../shared/commands/execute.ts';
import { namedFor } from '../../shared/commands/list.ts';
import { noteRegenerations } from '../../shared/commands/regenerations.ts';
import type { CommandScope, WorkspaceScope } from '../../shared/scope.ts';
import { hookRequest } from '../../shared/task-files.ts';
import { describeCommand } from './command-answer.ts';
import { defineTool } from './tool.ts';

/** Quoted, this still fits the system's limit on one argument. */
const MAX_COMMAND_CHARS = 30_000;

/** By default a shell is offered only where it can do no more than the tests can. */
export const hasShell = ({
  settings: { commands },
  tester,
  workers,
}: Pick<CommandScope, 'settings' | 'tester' | 'workers'>): boolean =>
  commands === 'any' || (commands === 'auto' && tester.sandbox !== undefined && !workers);

/** What stands in the place of the secrets files while a command runs: nothing, or an .npmrc without its tokens. */
const standInsFor = ({ root, workspace }: WorkspaceScope): FileVersion[] =>
  workspace.secretsFiles().map((path) => {
    const text = path.endsWith('.npmrc') ? readText(root, path) : undefined;
    return { path, after: text === undefined ? null : { bytes: Buffer.from(withoutCredentials(text)), mode: 0o644 } };
  });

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
    await workspace.hideFromGit(
      standIns.map(({ path }) => path),
      step.signal,
    );
    const ran = await execute(scope, key, { kind: 'shell', command }, step);
    const run = recordRun(scope, key, 'shell', ran, step);
    const writes = keepWrites(scope, key, { changes: ran.changes, writer: 'other' }, step);
    if (ran.exitCode === 0 && namedFor(scope, key.task).includes(command.trim()))
      await noteRegenerations(scope, key, { commands: [command.trim()], sinceMs }, step);

    const isAboutGit = ran.exitCode !== 0 && gitWritesIn(command).length > 0;
    const parts = [
      setup && describeCommand(setup),
      describeCommand({ ...run, ...writes }),
      isAboutGit && renderPrompt('git-is-read-only'),
    ];
    const detail = writes.denials.map((denial) => hookRequest(scope, key.task, denial)).find(Boolean);
    return { text: parts.filter(Boolean).join('\n\n'), ...(detail && { outcome: { kind: 'needsPerson', detail } }) };
  },
);
