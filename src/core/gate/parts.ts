import { posix } from 'node:path';
import { parse, stringify } from 'smol-toml';
import { z } from 'zod';
import { cannotFail, type Definition, objectIn, scriptsOf } from './definition.ts';

export type TestRole = 'test' | 'configuration' | 'definition';

/** The part of a file that belongs to the tests, where the rest belongs to the product. */
export type Part = {
  role: TestRole;
  textIn(file: string): string;
  /** The file `after`, with this part as it is in `before`. */
  graft(after: string, before: string): string;
};

const Json = z.record(z.string(), z.unknown());
const RUNNER_KEYS = ['jest', 'mocha', 'ava', 'c8', 'nyc'];

const spans = (role: TestRole, pattern: RegExp): Part => {
  const textIn = (file: string): string => (file.match(pattern) ?? []).map((span) => `${span.trimEnd()}\n`).join('');
  return { role, textIn, graft: (after, before) => `${after.replace(pattern, '')}\n${textIn(before)}` };
};

const PYTEST_SECTION = spans('configuration', /^\[(tool:)?pytest\b.*\n?(?:(?!\[[\w".:-]+\]).*\n?)*/gm);
const MAKE_RULES = spans('definition', /^[\w .-]*(test|check)[\w .-]*:(?!=).*\n?(?:\t.*\n?)*/gm);
const CARGO_SWITCHES = spans('configuration', /^(autotests|test|doctest|harness) *= *false.*$/gm);
const CMAKE_TESTS = spans(
  'test',
  /^[ \t]*(add_test|set_tests_properties|gtest_discover_tests|catch_discover_tests)\s*\((?:[^()]|\([^()]*\))*\)/gim,
);
const MESON_TESTS = spans('test', /^[ \t]*test\((?:[^()]|\([^()]*\))*\)/gm);
const RUST_MODULE = spans('test', /^#\[cfg\(test\)\]\s*mod \w+ \{(?:.*\}[ \r]*$|[\s\S]*?^\})/gm);

const picked = (object: Record<string, unknown>, keys: readonly string[]): Record<string, unknown> =>
  Object.fromEntries(keys.map((key) => [key, object[key]]));

const RUNNER_SETTINGS: Part = {
  role: 'configuration',
  textIn: (file) => JSON.stringify(picked(objectIn(file), RUNNER_KEYS)).replace(/^\{\}$/, ''),
  graft: (after, before) => JSON.stringify({ ...objectIn(after), ...picked(objectIn(before), RUNNER_KEYS) }, null, 2),
};

function tomlIn(file: string): Record<string, unknown> & { tool: Record<string, unknown> } {
  try {
    const tables = parse(file);
    return { ...tables, tool: Json.catch({}).parse(tables.tool) };
  } catch {
    return { tool: {} };
  }
}

const PYTEST_TABLE: Part = {
  role: 'configuration',
  textIn: (file) => JSON.stringify(tomlIn(file).tool.pytest) ?? '',
  graft: (after, before) =>
    stringify({ ...tomlIn(after), tool: { ...tomlIn(after).tool, pytest: tomlIn(before).tool.pytest } }),
};

const tableIn = (file: string, key: string): Record<string, unknown> => Json.catch({}).parse(objectIn(file)[key]);

const packageScripts = (names: readonly string[], key = 'scripts'): Part => ({
  role: 'definition',
  textIn: (file) => names.flatMap((name) => scriptsOf(file)[name] ?? []).join('\n'),
  graft: (after, before) =>
    JSON.stringify(
      { ...objectIn(after), [key]: { ...tableIn(after, key), ...picked(tableIn(before, key), names) } },
      null,
      2,
    ),
});

export function partsOfFile(path: string, definitions: readonly Definition[]): Part[] {
  const name = posix.basename(path);
  const scripts = new Set(definitions.flatMap((one) => [...(one.packageScripts.get(path) ?? [])]));
  if (name === 'package.json') {
    // A workspace's own test script is run by the root's, in ways too many to follow.
    return [packageScripts(scripts.size > 0 || path === name ? [...scripts] : ['test']), RUNNER_SETTINGS];
  }
  if (scripts.size > 0) return [packageScripts([...scripts], name === 'composer.json' ? 'scripts' : 'tasks')];
  if (name === 'pyproject.toml') return [PYTEST_TABLE];
  if (['setup.cfg', 'tox.ini'].includes(name)) return [PYTEST_SECTION];
  if (name === 'CMakeLists.txt') return [CMAKE_TESTS];
  if (name === 'meson.build') return [MESON_TESTS];
  if (name === 'Cargo.toml') return [CARGO_SWITCHES];
  if (definitions.some(({ makefiles }) => makefiles.has(path))) return [MAKE_RULES];
  return name.endsWith('.rs') ? [RUST_MODULE] : [];
}

/** Tests and definitions are protected only if they were there. New configuration can switch old tests off. */
export const isWorthKeeping = (role: TestRole, before: string): boolean =>
  role === 'configuration' || (role === 'test' ? before !== '' : !cannotFail(before));
