// Adds to a test command what its runner needs in order to name every test, or to run only some files.
import { posix } from 'node:path';
import { type ReadText, scriptCalledBy, scriptsOf } from '../gate/definition.ts';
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

/** No option that is added changes which tests pass. */
export const namingEveryTest = (command: string, read: ReadText): string =>
  stepsOf(command, read).map(named).join(' && ');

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
