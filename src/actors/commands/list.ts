import type { Check } from '../../core/gate/checks.ts';
import { commandsNamedIn } from '../../core/plan/mentions.ts';
import { isApproved } from '../../core/plan/plan.ts';
import { isDrafted } from '../../persistence/layout.ts';
import { buildsBefore } from '../../workspace/exec/built-output.ts';
import { detectBuildChecks, detectSuites, isBuildCheck, isSameSuite } from '../../workspace/exec/detect-tests.ts';
import type { RunScope } from '../shared/scope.ts';

export const isStated = ({ settings, run }: RunScope): boolean =>
  settings.test !== undefined || run.planTests.length > 0;

/** The test commands for the whole project. Unless they are stated, they grow by any suite that a task brings. */
export function suiteOf(scope: RunScope): string[] {
  const { root, store, run } = scope;
  if (isStated(scope)) return run.suite;
  const all = [
    ...run.suite,
    ...store.baselines.found().filter((command) => !isBuildCheck(command)),
    ...detectSuites(root),
  ];
  return all.filter((command, index) => all.findIndex((other) => isSameSuite(command, other)) === index);
}

/**
 * The project's build and type-check scripts; if the suite is stated, only the builds that its tests load. One that has
 * only ever timed out is left out.
 */
export function buildChecksOf(scope: RunScope): string[] {
  const { root, store, settings } = scope;
  const all = isStated(scope)
    ? scope.run.suite.flatMap((command) => buildsBefore(root, command))
    : [...store.baselines.found().filter(isBuildCheck), ...detectBuildChecks(root)];
  return [...new Set(all)].filter((command) => {
    const baseline = store.baselines.get(command);
    return !settings.checks.includes(command) && (baseline?.exitCode !== null || baseline.hasPassed);
  });
}

/** What gates a task in the place of a slow suite, if the settings name anything. */
export function quickTestOf(scope: RunScope): string[] {
  const { quickTest } = scope.settings;
  return quickTest === undefined || suiteOf(scope).includes(quickTest) ? [] : [quickTest];
}

/** The commands that must do no worse from task to task. */
export const ratchetedOf = (scope: RunScope): string[] => [
  ...new Set([...quickTestOf(scope), ...suiteOf(scope), ...scope.settings.checks, ...buildChecksOf(scope)]),
];

/** The suite's commands that a task's gate leaves to the end of its phase. */
export const deferredOf = (scope: RunScope): string[] => (quickTestOf(scope).length > 0 ? suiteOf(scope) : []);

/** Whether a gate has left any of the suite to the end of the phase. */
export const isQuick = (scope: RunScope, checks: readonly Check[]): boolean =>
  deferredOf(scope).some((command) => !checks.some((one) => one.command === command));

/** A task's gate. Its own commands come first, as they are the quickest to fail. */
export function gateOf(scope: RunScope, task: number, needsWholeSuite = false): Check[] {
  const { tests, kind, expectsFailure } = scope.store.tasks.get(task).spec;
  const deferred = needsWholeSuite || kind === 'repair' || expectsFailure ? [] : deferredOf(scope);
  const [suite, ratcheted] = [[...quickTestOf(scope), ...suiteOf(scope)], ratchetedOf(scope)];
  return [...new Set([...tests, ...ratcheted.filter((command) => !deferred.includes(command))])].map((command) => ({
    command,
    isOwn: tests.includes(command),
    role: suite.includes(command) ? 'suite' : ratcheted.includes(command) ? 'check' : 'own',
  }));
}

/** What else a task's sub-agent may run: the commands that the parts of the plan which it is shown name. */
export function namedFor({ store, run }: RunScope, task: number): string[] {
  const { spec } = store.tasks.get(task);
  if (isDrafted(run.source)) return isApproved(spec) ? commandsNamedIn(`${spec.title}\n${spec.body}`) : [];
  const { title, body, groups, commands } = spec;
  const texts = [run.preamble, ...groups.map(({ notes }) => notes), ...(isApproved(spec) ? [title, body] : [])];
  return [...new Set([...commands, ...texts.flatMap(commandsNamedIn)])];
}

const BUILDS = /\b(gen|\w*generate|codegen|build|compile|protoc)\b/;
const DOES_MORE = /\b(watch|dev|serve|start|deploy|publish|push|release|docker|git)\b/;

/** Those of them that by their words do nothing but build. An outside agent asks for one by naming it in its report. */
export const buildsNamedFor = (scope: RunScope, task: number): string[] =>
  namedFor(scope, task).filter(
    (command) =>
      BUILDS.test(command) && !DOES_MORE.test(command) && !gateOf(scope, task).some((one) => one.command === command),
  );
