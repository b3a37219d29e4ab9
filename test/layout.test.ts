import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';

/** From the top down. */
const ROWS = [
  'src/ui',
  'src/engine',
  'src/actors',
  'src/forge',
  'src/remote',
  'src/llm',
  'src/workspace',
  'src/durable',
  'src/persistence',
  'machines',
  'src/core',
];
const OWNERS = {
  openai: 'src/llm/providers',
  '@anthropic-ai/sdk': 'src/llm/providers',
  undici: 'src/llm/providers',
  '@agentclientprotocol/sdk': 'src/llm/acp',
  ...Object.fromEntries(
    ['client', 'worker', 'workflow', 'activity', 'envconfig'].map((name) => [
      `@temporalio/${name}`,
      'src/remote/temporal',
    ]),
  ),
  'better-sqlite3': 'src/persistence',
  '@octokit/core': 'src/forge',
  commander: 'src/ui/cli',
  '@viz-js/viz': 'src/ui/charts',
  '@statelyai/inspect': 'src/ui/inspector',
  '@modelcontextprotocol/server': 'src/ui/mcp',
  'tap-parser': 'src/core/results',
  saxes: 'src/core/results',
};

const isIn = (folder, path) => path.startsWith(`${folder}/`);
const rowOf = (path) => ROWS.findIndex((folder) => isIn(folder, path));
const sources = ['src', 'machines']
  .flatMap((top) => readdirSync(top, { recursive: true }).map((name) => join(top, name)))
  .filter((path) => /\.tsx?$/.test(path));
const imports = sources.flatMap((file) =>
  [...readFileSync(file, 'utf8').matchAll(/(?:from |import\()'([^']+)'/g)].map(([, name]) => ({ file, name })),
);

const ownImports = imports.flatMap(({ file, name }) =>
  name.startsWith('.') ? { file, target: join(dirname(file), name) } : [],
);

test('every folder has a row', () => expect(sources.filter((file) => rowOf(file) < 0)).toEqual([]));

test('a folder imports only from rows below its own', () => {
  expect(ownImports.filter(({ file, target }) => rowOf(target) < rowOf(file))).toEqual([]);
});

test('no files import one another in a circle, not even for types', () => {
  let left = ownImports;
  for (let count = 0; count !== left.length; ) {
    const importers = new Set(left.map(({ file }) => file));
    [count, left] = [left.length, left.filter(({ target }) => importers.has(target))];
  }
  expect(left).toEqual([]);
});

test('the durable runtime knows nothing of the product but its database', () => {
  const isRuntime = (path) => isIn('src/persistence/runtime', path);
  const outwards = ownImports.filter(({ file, target }) => isRuntime(file) && !isRuntime(target));
  expect(outwards.map(({ target }) => target)).toEqual(['src/persistence/database.ts']);
});

test("no script starts git through `command`, which under `set -e` ends the old bash that is macOS's `sh`", () => {
  expect(sources.filter((file) => /[{(!|;'`] ?command git\b/.test(readFileSync(file, 'utf8')))).toEqual([]);
});

test('status waits for no library to load, but for SQLite and the parser of its flags', () => {
  const entryPoints = ['src/ui/cli/commands/look.ts'];
  const options = { bundle: true, packages: 'external', platform: 'node', write: false, metafile: true };
  const { inputs } = buildSync({ entryPoints, ...options }).metafile;
  const loaded = new Set(entryPoints);
  for (const file of loaded)
    for (const { path, kind } of inputs[file]?.imports ?? []) if (kind === 'import-statement') loaded.add(path);
  expect([...loaded].filter((path) => !/^(src\/|machines\/|node:)/.test(path))).toEqual([]);
});

test('each SDK is imported by one folder', () => {
  expect(imports.filter(({ file, name }) => name in OWNERS && !isIn(OWNERS[name], file))).toEqual([]);
});

test('the machines and the core touch no file, process, clock or chance', () => {
  const impure =
    /'node:(?!buffer|util|path|crypto)|random(Bytes|Int|UUID)|\bprocess\.\w|\bDate\b[.(]|Math\.random|setTimeout/;
  expect(
    sources.filter((file) => rowOf(file) >= ROWS.indexOf('machines') && impure.test(readFileSync(file, 'utf8'))),
  ).toEqual([]);
});

test.each([
  ['engine', 'AgenticFlowError accept classify createClassifier events note pause resume retry rewind run skip status'],
  ['durable', 'DurableError createDurableActor deleteInstance idempotencyKey listInstances sendEvent testCrashes'],
])('the package exports these names from %s, and no others', async (folder, names) => {
  expect(Object.keys(await import(`../src/${folder}/index.ts`)).sort()).toEqual(names.split(' '));
});
