// What a failing command prints when the fault may lie with the machine, and not with the change.
import { commandsIn, NOT_FOUND } from '../rules/commands.ts';
import { oneLine } from '../text/printable.ts';

const SIGNS = {
  disk: /\b(ENOSPC|EDQUOT)\b|no space left on device|disk quota exceeded|database or disk is full/i,
  port: /\bEADDRINUSE\b|\b(address|port \d+ is) already in use|\bis already used, make sure/i,
  // A module of the project's own has a relative or a dotted name.
  dependency:
    /Cannot find (module|package) '((?![./#])|[^']*\/node_modules\/)|Failed to resolve import "(?![./#])|No module named '?\w+'?$|: (command )?not found$|bin\/[\w.-]+: No such file|Bundler::GemNotFound/,
};

type Kind = keyof typeof SIGNS;

/** The program that a command itself names, and that is not installed. */
export function missingProgramOf({
  command,
  exitCode,
  output,
}: {
  command: string;
  exitCode: number | null;
  output: string;
}): string | undefined {
  const [, program] = (exitCode === NOT_FOUND && /([\w.-]+): (?:command )?not found$/m.exec(output)) || [];
  return commandsIn(command).some(([first]) => first === program) ? program : undefined;
}

/** The first line of a failed run that shows one of these `kinds` of fault. */
export function environmentFaultIn(
  { exitCode, output }: { exitCode: number | null; output: string },
  kinds: readonly Kind[] = ['disk', 'port', 'dependency'],
): string | undefined {
  const line =
    exitCode === 0 ? undefined : output.split('\n').find((one) => kinds.some((kind) => SIGNS[kind].test(one)));
  return line && oneLine(line, 200);
}
