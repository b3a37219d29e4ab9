/** pytest takes options from the environment, so this reaches it through any wrapper. */
export const PYTEST_NAMING = '-rfEpX';

const SHELL_SYNTAX = /[|;&<>#\n`]/;
const RUNNER =
  /^(?:\w+=\S* +|cross-env +|npx +|(?:pnpm|yarn)(?: exec)? +|node +(?:--\S+ +)*)*(?:\S*\/)?(vitest|jest|react-scripts test)(?:\.m?js)?(?= |$)/;
const SCRIPT = /^(npm|pnpm|yarn) +(?:run +)?([\w:.-]+)/;

function optionFor(command: string): string | undefined {
  const runner = RUNNER.exec(command)?.[1];
  if (!runner || SHELL_SYNTAX.test(command) || / --( |$)/.test(command)) return undefined;
  return runner === 'vitest' ? '--reporter=verbose' : '--verbose';
}

function named(command: string, scripts: Readonly<Record<string, string>>): string {
  if (/^(\w+=\S* +)*go test\b/.test(command)) return command.replace('go test', 'go test -v');
  if (/^(\w+=\S* +)*cargo test\b(?!.*--no-fail-fast)/.test(command))
    return command.replace('cargo test', 'cargo test --no-fail-fast');
  const direct = optionFor(command);
  if (direct) return `${command} ${direct}`;
  const [, manager, script = ''] = SCRIPT.exec(command) ?? [];
  const option = Object.hasOwn(scripts, script) && optionFor(scripts[script]?.split('&&').at(-1)?.trim() ?? '');
  if (!option || SHELL_SYNTAX.test(command)) return command;
  return `${command}${manager === 'npm' && !/ --( |$)/.test(command) ? ' --' : ''} ${option}`;
}

/** The command with the option, if any, that makes its runner name every test. No option changes which tests pass. */
export function namingEveryTest(command: string, scripts: Readonly<Record<string, string>>): string {
  const parts = /['"].*&&.*['"]/.test(command) ? [command] : command.split(' && ');
  // After a `cd`, the scripts are another package's.
  const moves = parts.some((part) => /^cd /.test(part));
  return parts.map((part) => named(part, moves ? {} : scripts)).join(' && ');
}
