import { posix } from 'node:path';
import { z } from 'zod';
import { commandsIn } from '../rules/commands.ts';
import { isTestFile } from '../rules/paths.ts';
import { parseJson } from '../text/json.ts';

const MAX_DEPTH = 4;
const INTERPRETER = /^(.*\/)?((ba|da|z)?sh|node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php|source|\.)$/;
const PREFIX = /^(\w+=.*|env|exec|time|npx|cross-env|then|do|if|!|uv|poetry|run)$/;
const ABOUT_TESTING = /test|spec|check|verify|lint|\bci\b/i;
const NAMED_AS_A_TEST = /[._-](test|spec)\.(?!sh$)\w+$|(^|\/)test_[^/]+\.py$/;
const Manifest = z.object({ scripts: z.record(z.string(), z.string()) });

/** A project's file as text, if there is one. */
export type ReadText = (path: string) => string | undefined;

/** What a command consists of. */
export type Definition = {
  /** The scripts that say which tests run. */
  scripts: Set<string>;
  /** The names of the scripts that it runs, by the path of their package.json. */
  packageScripts: Map<string, Set<string>>;
  makefiles: Set<string>;
  /** Every file that it hands to an interpreter, whether a script, a test or the product. */
  programs: Set<string>;
  /** The files that a runner's configuration loads before the tests, without their extensions. */
  setupFiles: Set<string>;
};

export function scriptsOf(manifest: string | undefined): Record<string, string> {
  const parsed = parseJson(manifest ?? '', Manifest);
  return 'problem' in parsed ? {} : parsed.value.scripts;
}

function follow(line: string, start: string, depth: number, read: ReadText, found: Definition): void {
  let folder = start;
  for (const all of depth > MAX_DEPTH ? [] : line.split('\n').flatMap(commandsIn)) {
    const [program = '', ...rest] = all.slice(
      Math.max(
        0,
        all.findIndex((word) => !PREFIX.test(word)),
      ),
    );
    const operands = rest.filter((word) => !word.startsWith('-'));
    const at = (path: string): string => posix.join(folder, path);
    if (program === 'cd' && operands[0] && !operands[0].includes('$')) folder = at(operands[0]);
    else if (/^g?make$/.test(program))
      for (const name of ['GNUmakefile', 'makefile', 'Makefile']) found.makefiles.add(at(name));
    else if (/^(npm|pnpm|yarn)$/.test(program)) {
      const [word = ''] = operands.filter((operand) => !/^run(-script)?$/.test(operand));
      const scripts = scriptsOf(read(at('package.json')));
      const name = word === 't' ? 'test' : word;
      const names = found.packageScripts.get(at('package.json')) ?? new Set();
      found.packageScripts.set(at('package.json'), names);
      // A build that the tests wait for is part of the product.
      for (const one of depth === 0 || ABOUT_TESTING.test(name) ? [`pre${name}`, name, `post${name}`] : []) {
        names.add(one);
        if (Object.hasOwn(scripts, one)) follow(scripts[one] ?? '', folder, depth + 1, read, found);
      }
    } else {
      const isDirect = !INTERPRETER.test(program) && program.includes('/');
      const isInterpreted = INTERPRETER.test(program) && !rest.some((word) => /^(-[cemp]|--(test|check))$/.test(word));
      const path = at(isDirect ? program : isInterpreted ? (operands[0] ?? '') : '');
      const isShell = /sh$|^\.$|^source$/.test(isDirect ? path : program) || /^#!.*sh\b/.test(read(path) ?? '');
      if (path === at('') || found.programs.has(path)) continue;
      found.programs.add(path);
      const isTest =
        NAMED_AS_A_TEST.test(path) || (depth > 0 && isTestFile(path) && !/\b(run|all)|^test\.sh$/.test(path));
      if (!isTest && (ABOUT_TESTING.test(path) || (isShell && depth === 0))) found.scripts.add(path);
      if (isShell) follow(read(path) ?? '', folder, depth + 1, read, found);
    }
  }
}

const RUNNER_CONFIGS = [
  'package.json',
  ...['jest', 'vitest', 'vite'].flatMap((name) =>
    ['js', 'ts', 'mjs', 'cjs', 'mts', 'json'].map((end) => `${name}.config.${end}`),
  ),
  ...['json', 'js', 'cjs', 'yml', 'yaml'].map((end) => `.mocharc.${end}`),
];
const SETUP_OPTION =
  /\b(?:setupFiles\w*|globalSetup|globalTeardown|require)["']?\s*:\s*(\[[^\]]*\]|\S+)|--(?:require|import)[= ](\S+)/g;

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
