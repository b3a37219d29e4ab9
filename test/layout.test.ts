import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

/** From the top down. */
const ROWS = [
  ['src/cli'],
  ['src/inspector', 'src/mcp', 'src/worker'],
  ['src/engine', 'src/loopback'],
  ['src/actors', 'src/charts'],
  ['src/agents', 'src/temporal'],
  ['src/persistence', 'src/workspace', 'src/models', 'src/prompts'],
  ['src/clock'],
  ['machines'],
  ['src/gate', 'src/todo', 'src/context'],
  ['src/stages', 'src/results', 'src/plan', 'src/patch', 'src/settings', 'src/conversation'],
  ['src/rules'],
  ['src/text'],
  ['src/errors'],
];
const PURE_FROM_ROW = ROWS.findIndex((row) => row.includes('machines'));
const OWNERS = {
  openai: 'src/models',
  '@anthropic-ai/sdk': 'src/models',
  '@agentclientprotocol/sdk': 'src/agents',
  ...Object.fromEntries(
    ['client', 'worker', 'workflow', 'activity', 'envconfig'].map((name) => [`@temporalio/${name}`, 'src/temporal']),
  ),
  undici: 'src/models',
  'better-sqlite3': 'src/persistence',
  commander: 'src/cli',
  'tap-parser': 'src/results',
  '@viz-js/viz': 'src/charts',
  '@statelyai/inspect': 'src/inspector',
  '@modelcontextprotocol/server': 'src/mcp',
  saxes: 'src/results',
};

const folderOf = (path) =>
  path
    .split('/')
    .slice(0, path.startsWith('src/') ? 2 : 1)
    .join('/');
const rowOf = (path) => ROWS.findIndex((row) => row.includes(folderOf(path)));
const sources = ['src', 'machines']
  .flatMap((top) => readdirSync(top, { recursive: true }).map((name) => join(top, name)))
  .filter((path) => /\.tsx?$/.test(path));
const imports = sources.flatMap((file) =>
  [...readFileSync(file, 'utf8').matchAll(/(?:from |import\()'([^']+)'/g)].map(([, name]) => ({ file, name })),
);

test('every folder has a row', () => expect(sources.filter((file) => rowOf(file) < 0)).toEqual([]));

test('a folder imports only from rows below its own', () => {
  const upwards = imports.filter(({ file, name }) => {
    const target = join(dirname(file), name);
    return name.startsWith('.') && folderOf(target) !== folderOf(file) && rowOf(target) <= rowOf(file);
  });
  expect(upwards).toEqual([]);
});

test('each SDK is imported by one folder', () => {
  expect(imports.filter(({ file, name }) => name in OWNERS && OWNERS[name] !== folderOf(file))).toEqual([]);
});

test('the machines and the topics below them touch no file, process, clock or chance', () => {
  const impure =
    /'node:(?!buffer|util|path|crypto)|random(Bytes|Int|UUID)|\bprocess\.\w|\bDate\b[.(]|Math\.random|setTimeout/;
  expect(sources.filter((file) => rowOf(file) >= PURE_FROM_ROW && impure.test(readFileSync(file, 'utf8')))).toEqual([]);
});

test('the package exports these names and no others', async () => {
  expect(Object.keys(await import('../src/engine/index.ts')).sort()).toEqual([
    'AgenticFlowError',
    'classify',
    'createClassifier',
    'events',
    'resume',
    'run',
    'status',
  ]);
});
