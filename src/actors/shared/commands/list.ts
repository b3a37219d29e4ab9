import { commandsNamedIn } from '../../../core/plan/mentions.ts';
import type { Check } from '../../../persistence/run/tables/gates.ts';
import { detectTestCommand } from '../../../workspace/exec/detect-tests.ts';
import type { RunScope } from '../scope.ts';

/** The test commands for the whole project. A run that began with none takes the first that its tasks bring. */
export function suiteOf({ root, store, run }: RunScope): string[] {
  if (run.suite.length > 0) return run.suite;
  const found = store.baselines.found();
  return found.length > 0 ? found : [detectTestCommand(root) ?? []].flat();
}

/** The commands that must do no worse from task to task. */
export const ratchetedOf = (scope: RunScope): string[] => [...new Set([...suiteOf(scope), ...scope.settings.checks])];

/** A task's gate. Its own commands come first, as they are the quickest to fail. */
export function gateOf(scope: RunScope, task: number): Check[] {
  const { tests } = scope.store.tasks.get(task).spec;
  const [suite, ratcheted] = [suiteOf(scope), ratchetedOf(scope)];
  return [...new Set([...tests, ...ratcheted])].map((command) => ({
    command,
    isOwn: tests.includes(command),
    role: suite.includes(command) ? 'suite' : ratcheted.includes(command) ? 'check' : 'own',
  }));
}

/** What else a task's sub-agent may run: the commands that the parts of the plan which it is shown name. */
export function namedFor({ store, run }: RunScope, task: number): string[] {
  const { kind, title, body, groups, commands } = store.tasks.get(task).spec;
  // The text of a repair is test output, which nobody has approved.
  const texts = [run.preamble, ...groups.map(({ notes }) => notes), ...(kind === 'repair' ? [] : [title, body])];
  return [...new Set([...commands, ...texts.flatMap(commandsNamedIn)])];
}

const BUILDS = /\b(gen|\w*generate|codegen|build|compile|protoc)\b/;
const DOES_MORE = /\b(watch|dev|serve|start|deploy|publish|push|release|docker|git)\b/;

/** Those of them that by their words do nothing but build. Which commands an outside agent has run is not known. */
export const buildsNamedFor = (scope: RunScope, task: number): string[] =>
  namedFor(scope, task).filter(
    (command) =>
      BUILDS.test(command) && !DOES_MORE.test(command) && !gateOf(scope, task).some((one) => one.command === command),
  );
