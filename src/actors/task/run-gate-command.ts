import type { taskEffects } from '../../../machines/task.ts';
import { type Actor, commandsFor } from '../scope.ts';
import { runTestCommand } from '../testing.ts';

export const runGateCommand: Actor<typeof taskEffects.runGateCommand> = async (scope, key, step) => {
  const commands = commandsFor(scope, key.task);
  // The list may have shrunk, if the run was resumed with other settings.
  const command = commands[key.command] ?? commands.at(-1);
  if (command === undefined) throw new Error('The task has no test command');
  const { exitCode } = await runTestCommand(scope, key, { runBy: 'gate', command }, step);
  if (exitCode !== 0) return { kind: 'failed' };
  return { kind: key.command + 1 < commands.length ? 'moreToRun' : 'allPassed' };
};
