// The commands that a sub-agent with no shell may run besides the gate's: the project's own checks, and its test runners.
import { posix } from 'node:path';
import { managerIn, type ReadText, scriptsOf } from '../gate/definition.ts';
import { type CommandVerdict, permitCommand, quote } from './commands.ts';

const CHECKS =
  /^(test|lint|format|fmt|prettier|eslint|type-?check|types|tsc|build|compile|check|verify|gen|generate|codegen)s?([:_.-]|$)/i;
const LEAVES_OR_STAYS = /\b(deploy|publish|release|push|upload|gh-pages|watch|dev|serve|start)\b/i;
const PUBLISHES = /\b(deploy|publish|semantic-release|push|upload|gh-pages)\b/i;
const CHECK_WORDS =
  /\b(\w*tests?|specs?|\w*lint|format|fmt|gofmt|type-?check|types|tsc|build|compile|\w*check|verify|gen|generate|codegen|vet|clippy|jest|mocha|rspec|prettier|biome|ruff|mypy|pyright|black|flake8|rubocop)\b/i;
const DESTROYS = /\b(rm|sudo|docker|kubectl|terraform|reset|drop|clean|migrate|prod|production)\b/i;
const MANAGERS = ['npm', 'pnpm', 'yarn', 'bun'];
const PACKAGE_TOOLS = /\b(vitest|jest|mocha|tsc|eslint|prettier|biome)\b/g;
const PYTHON_TOOLS = ['ruff check', 'ruff format', 'mypy', 'black', 'flake8'];
const PYTHON = /^((?:uv|poetry) run |\S*python[\d.]* -m )?pytest\b/;
const IN_FOLDER = /^cd +([\w@][\w@./-]*) *&& *(.*)$/s;

const staysLocal = (command: string): boolean =>
  !LEAVES_OR_STAYS.test(command.replace(/--(save-)?dev\b|--release\b/g, ''));

/** Whether a command that somebody has written down only checks, builds or generates, by its words. */
export const isCheck = (command: string): boolean =>
  command.split(/&&|\|\||[;|\n]/).every((part) => /^\s*cd \S+\s*$/.test(part) || CHECK_WORDS.test(part)) &&
  staysLocal(command) &&
  !DESTROYS.test(command);

/** The names of the scripts in package.json that only check, build or generate. */
export function checkingScripts(read: ReadText): string[] {
  const scripts = scriptsOf(read('package.json'));
  const publishes = (name: string): boolean =>
    [`pre${name}`, name, `post${name}`].some((one) => PUBLISHES.test(scripts[one] ?? ''));
  return Object.keys(scripts).filter((name) => CHECKS.test(name) && staysLocal(name) && !publishes(name));
}

function checkingTargets(program: string, rules: string | undefined): string[] {
  const found = Array.from(rules?.matchAll(/^([\w.-]+) *:(?!=)(.*\n?(?:[\t ].*\n?)*)/gm) ?? []);
  return found.flatMap(([, name = '', recipe = '']) =>
    CHECKS.test(name) && staysLocal(name) && !PUBLISHES.test(recipe) ? `${program} ${name}` : [],
  );
}

/** Each in the one spelling that the project would use. Plain arguments may follow. */
export function projectCommands(gate: readonly string[], read: ReadText): string[] {
  const ifThere = (path: string, ...commands: string[]): string[] => (read(path) === undefined ? [] : commands);
  const manager = managerIn(read) ?? 'npm';
  const scripts = Object.values(scriptsOf(read('package.json'))).join('\n');
  const python = gate.map((command) => PYTHON.exec(command)).find(Boolean);
  const pythonSettings = ['pyproject.toml', 'setup.cfg', 'tox.ini'].map(read).join('\n');
  const pythonTools = PYTHON_TOOLS.filter((tool) => pythonSettings.includes(tool.split(' ')[0] ?? ''));
  return [
    ...checkingScripts(read).map((name) => `${manager} run ${quote(name)}`),
    ...[...new Set(scripts.match(PACKAGE_TOOLS))].map((tool) => `npx --no -- ${tool}`),
    ...(/\bnode\b.* --test\b/.test([...gate, scripts].join('\n')) ? ['node --test'] : []),
    ...checkingTargets('make', read('Makefile') ?? read('makefile')),
    ...checkingTargets('just', read('justfile') ?? read('Justfile')),
    ...ifThere('go.mod', 'go test', 'go build', 'go vet', 'go fmt', 'go generate'),
    ...ifThere('Cargo.toml', 'cargo test', 'cargo check', 'cargo build', 'cargo clippy', 'cargo fmt'),
    ...[...(python ? ['pytest'] : []), ...pythonTools].map((tool) => (python?.[1] ?? '') + tool),
  ];
}

/** Respells `npm run lint` as `pnpm run lint`, or `pytest` as `uv run pytest`, if that is how the project has it. */
function respelt(asked: string, known: readonly string[]): string {
  const launcher = new RegExp(
    `^((${MANAGERS.join('|')})( run| exec)?|npx( --no --)?|(uv|poetry) run|\\S*python[\\d.]* -m) +`,
  );
  const bare = `${asked.replace(launcher, '')} `;
  const same = known.find((command) => bare.startsWith(`${command.replace(launcher, '')} `));
  return same ? `${same}${bare.slice(same.replace(launcher, '').length)}`.trim() : asked;
}

/** Permits one of the project's commands, also after a `cd` into one of its packages. */
export function permitProjectCommand(requested: string, gate: readonly string[], read: ReadText): CommandVerdict {
  const [, folder, asked = requested.trim()] = IN_FOLDER.exec(requested.trim()) ?? [];
  if (folder?.includes('..')) return { refusal: 'That folder is outside the project.' };
  const inFolder: ReadText = (path) =>
    read(posix.join(folder ?? '.', path)) ?? (/lock/.test(path) ? read(path) : undefined);
  const known = projectCommands(gate, inFolder);
  const verdict = permitCommand(respelt(asked, known), known);
  return folder && 'command' in verdict ? { command: `cd ${folder} && ${verdict.command}` } : verdict;
}
