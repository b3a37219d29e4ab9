import { parse } from 'shell-quote';

const SHELL_SYNTAX = /[;&|<>()`$\\#\n\r'"]/;
const EXPANSION = /`|\$[({\w]|\p{Cc}/u;
/** Options by which common runners load other code, run another program, or write where they are told. */
const POWERFUL_OPTIONS = new Set(
  `eval print require import loader experimental-loader exec toolexec config script-shell shell node-options prefix
  basetemp rootdir file manifest-path env-file test-reporter test-reporter-destination junitxml junit-xml outputfile`.split(
    /\s+/,
  ),
);
/** The same with one letter, which its value may follow at once. Go spells these harmless ones with one dash too. */
const POWERFUL_LETTER = /^-[eprcCfo]/;
const GO_OPTIONS = new Set(['run', 'race', 'count', 'cover', 'failfast', 'parallel']);
const ASSIGNMENT = /^\w+[:+?!]?=/;
const OUTSIDE_PATH = /(^|=)(\/|~)|(^|[/=])\.\.(\/|$)/;

export type CommandVerdict = { command: string } | { refusal: string };

export const quote = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** The words of each simple command in a line for `sh`. Variables and globs stay as they are written. */
export function commandsIn(line: string): string[][] {
  const commands: string[][] = [[]];
  // What stands in `${…}` may be more than the parser can read.
  for (const token of parse(line.replace(/\$\{[^}]*\}?/g, '$$_'), (name) => `$${name}`)) {
    if (typeof token === 'string') commands.at(-1)?.push(token);
    else if ('pattern' in token) commands.at(-1)?.push(token.pattern);
    else commands.push([]);
  }
  return commands.filter((words) => words.length > 0);
}

function isPowerful(word: string): boolean {
  const name = /^--?([\w-]+)/.exec(word)?.[1]?.toLowerCase() ?? '';
  return POWERFUL_OPTIONS.has(name) || (POWERFUL_LETTER.test(word) && !GO_OPTIONS.has(name));
}

function withArguments(base: string, extra: string): CommandVerdict {
  if (/[|;<>#\n]/.test(base)) return { refusal: `"${base}" is a shell pipeline, so it takes no extra arguments.` };
  if (/(^|&& *)(g?make|just|rake|task|mvn|\S*gradlew?) [^&]*$/.test(base))
    return { refusal: `An argument to "${base}" could name another target.` };
  const unquoted = extra.replace(/'[^']*'|"[^"]*"/g, '');
  if (SHELL_SYNTAX.test(unquoted) || EXPANSION.test(extra)) {
    return { refusal: 'run_tests is not a shell: only plain arguments may follow the command.' };
  }
  const words = commandsIn(extra).flat();
  const unplain = words.find(
    (word) =>
      (isPowerful(word) && !(word === '-p' && /\b(cargo|tsc)\b/.test(base))) ||
      ASSIGNMENT.test(word) ||
      OUTSIDE_PATH.test(word),
  );
  if (unplain !== undefined) {
    return { refusal: `"${unplain}" is not a plain argument. Pass test files inside the project, or a name filter.` };
  }
  return { command: [base, ...words.map(quote)].join(' ') };
}

/** Turns what a model asked `run_tests` for into a command line that is one of `allowed` plus quoted arguments. */
export function permitCommand(requested: string, allowed: readonly string[]): CommandVerdict {
  const asked = requested.trim();
  if (allowed.includes(asked)) return { command: asked };
  const [base] = allowed.filter((command) => asked.startsWith(`${command} `)).sort((a, b) => b.length - a.length);
  if (base === undefined) return { refusal: "That is not one of this project's checks." };
  return withArguments(base, asked.slice(base.length));
}

const GIT_COMMAND = /(?:^|[;&|(\n])\s*git((?: +-[Cc] +\S+| +--?[\w=-]+)*) +([a-z][\w-]*)([^;&|\n]*)/g;
const GIT_READS =
  /^(status|diff|log|show|grep|blame|ls-files|ls-tree|rev-parse|rev-list|describe|shortlog|cat-file|check-ignore|version)$/;

/** The git subcommands in a command line that would change the repository. */
export const gitWritesIn = (command: string): string[] =>
  Array.from(command.matchAll(GIT_COMMAND)).flatMap(([, , name = '', rest = '']) =>
    GIT_READS.test(name) ||
    (/^(branch|tag|remote)$/.test(name) && /^( +(-[avrl]+|--(list|show-current)))* *$/.test(rest))
      ? []
      : [name],
  );

export const NOT_FOUND = 127;

/** `python -m pytest` without pytest exits 1, as if a test had failed, and prints only this. */
export const lacksPythonRunner = (output: string): boolean => /^.*python[\d.]*: No module named \w+\s*$/.test(output);

/** Whether an exit code is how `sh` says that it could not run a program. */
export const couldNotRun = (exitCode: number | null): boolean => exitCode === 126 || exitCode === NOT_FOUND;
