import { AgenticFlowError } from '../errors/error.ts';
import type { Layout } from '../persistence/layout.ts';
import type { PlanTask } from '../plan/plan.ts';
import type { Choices } from '../settings/settings.ts';
import { detectTestCommand } from '../workspace/detect-tests.ts';

/** The commands that every task must pass: from the settings, else the plan, else the project's manifests. */
export function suiteOf({ root }: Layout, choices: Choices, planTests: readonly string[]): string[] {
  if (choices.test) return [choices.test];
  if (planTests.length > 0) return [...planTests];
  const detected = detectTestCommand(root);
  return detected ? [detected] : [];
}

export function assertTestable(suite: readonly string[], tasks: () => readonly PlanTask[]): void {
  if (
    suite.length > 0 ||
    tasks().every((task) => task.tests.length > 0 || task.done || task.kind === 'manual' || task.kind === 'commit')
  )
    return;
  throw new AgenticFlowError(
    'NO_TEST_COMMAND',
    'No test command was found, and a task is done only when it is tested. Give one with --test "COMMAND", or with a line such as "Test: `npm test`" above the first task.',
  );
}
