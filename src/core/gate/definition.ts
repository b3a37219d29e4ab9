import { posix } from 'node:path';
import { z } from 'zod';
import { commandsIn } from '../rules/commands.ts';
import { isTestFile } from '../rules/paths.ts';
import { parseJson } from '../text/json.ts';

const MAX_DEPTH = 4;
const INTERPRETER = /^(.*\/)?((ba|da|z)?sh|node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php|source|\.)$/;
const PREFIX = /^(\w+=.*|env|exec|time|npx|cross-env|then|do|if|!|uv|poetry|bundle|run)$/;
const ABOUT_TESTING = /test|spec|check|verify|lint|\bci\b/i;
const NAMED_AS_A_TEST = /[._-](test|spec)\.(?!sh$)\w+$|(^|\/)test_[^/]+\.py$/;
const Json = z.record(z.string(), z.unknown());
/** Composer also takes a list of commands, and Deno an object. */
const Script = z.union([
  z.string(),
  z.array(z.string()).transform((lines) => lines.join('\n')),
  z.object({ command: z.string() }).transform(({ command }) => command),
]);
const Scripts = z.record(z.string(), Script.catch('')).catch({});
/** `bun test` and `deno test` are runners, and call no script. */
const SCRIPT_CALL =
  /^(?:(npm|pnpm|yarn|composer)(?: +-\S+)*(?: +run(?:-script)?)?|(bun) +run|(deno) +task)(?: +-\S+)* +(\w[\w:.-]*)/;
const LOCK_FILES = {
  'pnpm-lock.yaml': 'pnpm',
  'yarn.lock': 'yarn',
  'bun.lock': 'bun',
  'bun.lockb': 'bun',
  'package-lock.json': 'npm',
};

/** A project's file as text, if there is one. */
export type ReadText = (path: string) => string | undefined;

/** What a command consists of. */
export type Definition = {
  /** The scripts that say which tests run. */
  scripts: Set<string>;
  /** The names of the scripts that it runs, by the path of their manifest. */
  packageScripts: Map<string, Set<string>>;
  makefiles: Set<string>;
  /** Every file that it hands to an interpreter, whether a script, a test or the product. */
  programs: Set<string>;
  /** The files that a runner's configuration loads before the tests, without their extensions. */
  setupFiles: Set<string>;
  /** The commands that it comes down to, in order, and whether one that fails may keep the next from running. */
  steps: string[];
  stopsOnError: boolean;
};

/** The fields of a manifest, which may have lines of comment. */
export function objectIn(manifest = ''): Record<string, unknown> {
  const parsed = parseJson(manifest.replace(/^[ \t]*\/\/.*/gm, ''), Json);
  return 'problem' in parsed ? {} : parsed.value;
}

export function scriptsOf(manifest: string | undefined): Record<string, string> {
  const { scripts, tasks } = objectIn(manifest);
  return Scripts.parse(scripts ?? tasks);
}

export const declaredManager = (manifest: string | undefined): string | undefined =>
  /^(npm|pnpm|yarn|bun)@/.exec(String(objectIn(manifest).packageManager))?.[1];

/** The package manager that a folder declares, or has the lock file of. */
export const managerIn = (read: ReadText): string | undefined =>
  declaredManager(read('package.json')) ?? Object.entries(LOCK_FILES).find(([name]) => read(name) !== undefined)?.[1];

/** The script that a command in `folder` calls by name, and the manifest that should have it. */
export function scriptCalledBy(
  command: string,
  folder: string,
  read: ReadText,
): { manager: string; name: string; manifest: string } | undefined {
  const [, manager, name] = SCRIPT_CALL.exec(command)?.filter(Boolean) ?? [];
  if (!manager || !name) return undefined;
  const own = { deno: ['deno.json', 'deno.jsonc'], composer: ['composer.json'] }[manager] ?? [];
  const file = own.find((one) => read(posix.join(folder, one)) !== undefined) ?? 'package.json';
  return { manager, name: name === 't' ? 'test' : name, manifest: posix.join(folder, file) };
}

function follow(line: string, start: string, depth: number, read: ReadText, found: Definition): void {
  let folder = start;
  found.stopsOnError ||= /&&|\|\| *exit|\b(set|sh) +-\w*e|errexit/.test(line);
  for (const all of depth > MAX_DEPTH ? [] : line.split('\n').flatMap(commandsIn)) {
    const [program = '', ...rest] = all.slice(
      Math.max(
        0,
        all.findIndex((word) => !PREFIX.test(word)),
      ),
    );
    const operands = rest.filter((word) => !word.startsWith('-'));
    const at = (path: string): string => posix.join(folder, path);
    const call = scriptCalledBy([program, ...operands].join(' '), folder, read);
    const earlier = found.steps.length;
    if (program === 'cd' && operands[0] && !operands[0].includes('$')) folder = at(operands[0]);
    else if (/^g?make$/.test(program))
      for (const name of ['GNUmakefile', 'makefile', 'Makefile']) found.makefiles.add(at(name));
    else if (program === 'rake') found.scripts.add(at('Rakefile'));
    else if (call) {
      const { name, manifest } = call;
      const scripts = scriptsOf(read(manifest));
      const names = found.packageScripts.get(manifest) ?? new Set();
      found.packageScripts.set(manifest, names);
      // A build that the tests wait for is part of the product.
      for (const one of depth === 0 || ABOUT_TESTING.test(name) ? [`pre${name}`, name, `post${name}`] : []) {
        names.add(one);
        found.stopsOnError ||= one !== name && Object.hasOwn(scripts, one);
        if (Object.hasOwn(scripts, one)) follow(scripts[one] ?? '', folder, depth + 1, read, found);
      }
    } else {
      const isDirect = !INTERPRETER.test(program) && program.includes('/');
      const isInterpreted =
        INTERPRETER.test(program) &&
        !rest.some((word) => /^(-[cemp]|--(test|check))$/.test(word)) &&
        !/^(bun|deno) test$/.test(`${program} ${rest[0]}`);
      const path = at(isDirect ? program : isInterpreted ? (operands[0] ?? '') : '');
      const isShell = /sh$|^\.$|^source$/.test(isDirect ? path : program) || /^#!.*sh\b/.test(read(path) ?? '');
      if (path !== at('') && !found.programs.has(path)) {
        found.programs.add(path);
        const isTest =
          NAMED_AS_A_TEST.test(path) || (depth > 0 && isTestFile(path) && !/\b(run|all)|^test\.sh$/.test(path));
        if (!isTest && (ABOUT_TESTING.test(path) || (isShell && depth === 0))) found.scripts.add(path);
        if (isShell) follow(read(path) ?? '', folder, depth + 1, read, found);
      }
    }
    if (found.steps.length === earlier) found.steps.push([program, ...rest].join(' '));
  }
}

export const RUNNER_CONFIGS = [
  'package.json',
  'bunfig.toml',
  ...['jest', 'vitest', 'vite'].flatMap((name) =>
    ['js', 'ts', 'mjs', 'cjs', 'mts', 'json'].map((end) => `${name}.config.${end}`),
  ),
  ...['json', 'js', 'cjs', 'yml', 'yaml'].map((end) => `.mocharc.${end}`),
];
const SETUP_OPTION =
  /\b(?:setupFiles\w*|globalSetup|globalTeardown|require|preload)["']?(?:\s*:| =)\s*(\[[^\]]*\]|\S+)|--(?:require|import|preload)[= ](\S+)/g;

const setupFilesIn = (settings: string): string[] =>
  Array.from(settings.matchAll(SETUP_OPTION), ([, value, argument]) => (value ?? argument ?? '').split(/[\s"',[\]]+/))
    .flat()
    .map((path) => path.replace(/^(<rootDir>|\.)\//, '').replace(/\.\w+$/, ''));

/** Follows a command through the project's scripts. */
export function definitionOf(command: string, read: ReadText): Definition {
  const found: Definition = {
    scripts: new Set(),
    packageScripts: new Map(),
    makefiles: new Set(),
    programs: new Set(),
    steps: [],
    stopsOnError: false,
    setupFiles: new Set(setupFilesIn([command, ...RUNNER_CONFIGS.map(read)].join('\n'))),
  };
  follow(command, '.', 0, read, found);
  return found;
}

const IDLE = /^(true|:|exit( 0)?|echo\b.*|printf\b.*|set [-+]\w+|@?(true|echo\b.*)|(\w+\.)?_?exit\(0?\)|)$/;

/** Whether a script cannot fail, or is the one that `npm init` writes. */
export const cannotFail = (script: string): boolean =>
  script.includes('no test specified') ||
  script
    .replace(/(^|\s)#.*/g, '')
    .split(/[\n;]|&&|\|\|/)
    .every((command) => IDLE.test(command.trim()));

const WAY_OUT =
  /\bexit( +0)? *($|[;&|#)}"])|\breturn +0\b|(\|\||;) *(true|:|echo\b[^;&|]*)\s*($|#)|\bset \+e\b|\b_?exit\(0?\)|^\t-/gm;

/** Whether a change gives a script a new way to end well, whatever its tests say. */
export const addsWayOut = (before: string, after: string): boolean =>
  (cannotFail(after) && !cannotFail(before)) ||
  (after.match(WAY_OUT)?.length ?? 0) > (before.match(WAY_OUT)?.length ?? 0);
