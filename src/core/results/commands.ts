// Adds to a test command what its runner needs in order to name every test, or to run only some files.

import { posix } from 'node:path';
import { definitionOf, type ReadText, RUNNER_CONFIGS, scriptCalledBy, scriptsOf } from '../gate/definition.ts';
import { quote } from '../rules/commands.ts';
import type { TestRunner } from './results.ts';
import { RUNNERS } from './runners.ts';

const SHELL_SYNTAX = /[|;&<>#\n`]/;
const LAUNCHER =
  /^(?:\w+=\S* +|cross-env +|npx +(?:--no -- )?|(?:pnpm|yarn)(?: exec)? +|(?:uv|poetry) run +|bundle exec +|bunx +|@?php +|\S*python[\d.]* +(?:-m +)?|node +(?!.*--test\b)(?:--\S+ +)*)*(?:\S*\/)?/;

/** One command of a line. `runner` is the one that it ends in, through a package script if `manager` is set. */
type Step = { command: string; folder: string; runner?: TestRunner; line: string; manager?: string };

function runnerOf(line: string): TestRunner | undefined {
  const words = line.replace(LAUNCHER, '');
  return RUNNERS.find(({ command }) => command.test(words));
}

function stepsOf(whole: string, read: ReadText): Step[] {
  let folder = '.';
  return (/['"].*&&.*['"]/.test(whole) ? [whole] : whole.split(' && ')).map((command) => {
    folder = posix.join(folder, /^cd (\S+)$/.exec(command)?.[1] ?? '.');
    const { manager, name = '', manifest } = scriptCalledBy(command, folder, read) ?? {};
    const scripts = scriptsOf(manifest && read(manifest));
    if (!Object.hasOwn(scripts, name)) return { command, folder, line: command, runner: runnerOf(command) };
    const line = scripts[name]?.split('&&').at(-1)?.trim() ?? '';
    return { command, folder, line, manager, runner: runnerOf(line) };
  });
}

function withArguments({ command, line, manager }: Step, words: string): string {
  if (SHELL_SYNTAX.test(command + line) || / --( |$)/.test(line.replace(LAUNCHER, ''))) return command;
  return `${command}${(manager === 'npm' || manager === 'composer') && !/ --( |$)/.test(command) ? ' --' : ''} ${words}`;
}

function named(step: Step): string {
  const { command, runner, manager } = step;
  if (!runner?.naming || step.line.includes(` ${runner.naming}`)) return command;
  if (!runner.isNamingFirst) return withArguments(step, runner.naming);
  const launcher = LAUNCHER.exec(command)?.[0] ?? '';
  return manager ? command : launcher + command.slice(launcher.length).replace(runner.command, `$& ${runner.naming}`);
}

/** Tests that start the project's own programs expect its virtual environment to be active. */
const activated = (command: string): string =>
  command.replace(/^([\w.][\w./-]*venv|venv)\/bin\//, 'VIRTUAL_ENV="$PWD/$1" PATH="$PWD/$1/bin:$PATH" $&');

const IS_IDLE = /^(cd|echo|printf|set|export|exit|tee|sed|cat|rm|mkdir|trap|fi|done|\w+=\S*)( |$)/;
const BAILS =
  /(^| )(-x|--?(exitfirst|maxfail|bail|fail-?fast|stop-on-\w+))\b|^(g?make|turbo|nx|lerna|pnpm( \S+)* (-r|--recursive))\b/;
const SET_TO_BAIL = /\bbail["']?\s*:\s*(true|[1-9])|--fail-fast|stopOn(Failure|Error|Defect)="true"/;
/** Maven leaves out the modules that need a failed one. */
const HAS_BAILED = /^Bail out!|\.{3,} SKIPPED$/m;

/** Whether a failing test may keep a command from its later tests or steps, so that those would never be tried. */
export function mayStopAtFailure(command: string, output: string, read: ReadText): boolean {
  const { steps, stopsOnError } = definitionOf(command, read);
  const real = steps.filter((step) => !IS_IDLE.test(step));
  const settings = [...RUNNER_CONFIGS, '.rspec', 'phpunit.xml', 'phpunit.xml.dist'].map(read).join('\n');
  if (
    real.some((step) => BAILS.test(step.replace(LAUNCHER, '')) || BAILS.test(step)) ||
    SET_TO_BAIL.test(settings) ||
    HAS_BAILED.test(output)
  )
    return true;
  return stopsOnError && real.length > 1 && real.findIndex(runnerOf) !== real.length - 1;
}

/** No option that is added keeps a test from passing. */
export const namingEveryTest = (command: string, read: ReadText): string =>
  stepsOf(command, read).map(named).map(activated).join(' && ');

export const namingEnvironment = (inherited: Record<string, string | undefined>): Record<string, string | undefined> =>
  Object.assign({}, ...RUNNERS.map(({ environment }) => environment?.(inherited)));

/** The command for only the test files at `paths`, if its runner takes them all. A helper or a fixture may bear on any test. */
export function narrowedTo(command: string, paths: readonly string[], read: ReadText): string {
  const narrowed = (step: Step): string => {
    const files = paths.map((path) => posix.relative(`/${step.folder}`, `/${path}`));
    if (/^go test .*\.\/\.\.\.$/.test(step.command) && files.every((path) => /^(?!\.\.).*_test\.go$/.test(path)))
      return step.command.replace(
        './...',
        [...new Set(files.map((path) => quote(`./${posix.dirname(path)}`)))].join(' '),
      );
    const takesAll = files.every((path) => step.runner?.files?.test(path) && !/^(\.\.|-)/.test(path));
    return takesAll ? withArguments(step, files.map(quote).join(' ')) : step.command;
  };
  return paths.length === 0 ? command : stepsOf(command, read).map(narrowed).join(' && ');
}
