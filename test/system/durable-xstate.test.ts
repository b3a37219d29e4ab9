// Users' machines from real versions of XState, each installed as a copy of its own.
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll, describe, expect, inject, test } from 'vitest';
import { createMachine } from 'xstate';
import { expectToSurvive } from '../durable/kills.ts';
import { MACHINES } from '../durable/machines.mjs';
import { compiled, instance } from '../durable/support.ts';

/** The oldest, and whichever is the newest today. */
const SUPPORTED = ['5.19.3', '5'];
const REFUSED = ['4.38.3', '5.0.0', '5.19.2', '6.0.0-alpha.3', '6.0.0-alpha.52'];
const KILLS = 4;

const folder = mkdtempSync(join(tmpdir(), 'agentic-flow-xstate-'));
const packageOf = (version) => join(folder, `node_modules/xstate-${version}`);

beforeAll(() => {
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  const aliases = [...SUPPORTED, ...REFUSED].map((version) => `xstate-${version}@npm:xstate@${version}`);
  execFileSync('npm', ['install', '--ignore-scripts', '--no-audit', ...aliases], {
    cwd: folder,
    env: { ...process.env, ...inject('npmEnvironment') },
    stdio: 'pipe',
  });
});
afterAll(() => rmSync(folder, { recursive: true }));

describe.each(SUPPORTED)('with XState %s', (version) => {
  const at = (name) => join(folder, version, name);

  beforeAll(() => {
    mkdirSync(at('node_modules'), { recursive: true });
    symlinkSync(packageOf(version), at('node_modules/xstate'));
    symlinkSync(resolve('.'), at('node_modules/agentic-flow'));
    symlinkSync(resolve('node_modules/better-sqlite3'), at('node_modules/better-sqlite3'));
    for (const name of ['host.mjs', 'machines.mjs', 'types.ts']) copyFileSync(`test/durable/${name}`, at(name));
  });

  test.each(Object.keys(MACHINES))('%s ends as it does under plain XState, though it is killed', (name) =>
    expectToSurvive(at('host.mjs'), name, KILLS),
  );

  test('a history state remembers across a restart', async () => {
    const { open } = instance();
    const machine = createRequire(at('host.mjs'))('xstate').createMachine({
      initial: 'home',
      states: {
        home: {
          initial: 'a',
          on: { LEAVE: 'away' },
          states: { a: { on: { NEXT: 'b' } }, b: {}, last: { type: 'history' } },
        },
        away: { on: { BACK: 'home.last' } },
      },
    });
    for (const type of ['NEXT', 'LEAVE', 'BACK']) {
      const actor = await open(machine);
      await actor.send({ type });
      await actor.stop();
    }
    expect((await open(machine)).getSnapshot().value).toEqual({ home: 'b' });
  });

  test('the types follow from the machine', () => expect(compiled(at('types.ts'))).toEqual(['', 0]));
});

test.each(REFUSED)('a machine from XState %s is refused by name, also as a child', async (version) => {
  const { open, file } = instance();
  const theirs = createRequire(import.meta.url)(packageOf(version));
  const machine = theirs.createMachine({ id: 'theirs', predictableActionArguments: true });
  for (const root of [machine, createMachine({ invoke: { src: machine } })])
    await expect(open(root)).rejects.toMatchObject({
      code: 'NOT_DURABLE',
      message: expect.stringMatching(`"theirs" comes from XState ${version} in .*xstate-${version}, .*">=5.19.3 <6"`),
    });
  expect(existsSync(file)).toBe(false);
});
