import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Secrets } from '../../src/core/rules/secrets.ts';
import { Runner } from '../../src/workspace/exec/runner.ts';
import { isRunning, KEY, scratchFolder, until } from '../support/project.ts';

function setUp(passEnv = []) {
  const [root, scratch] = [scratchFolder(), scratchFolder()];
  const env = {
    ...process.env,
    OPENAI_API_KEY: KEY,
    ALIAS: `Bearer ${KEY}`,
    SHOP_API_KEY: 'shop-12345678',
    GIT_DIR: '/elsewhere',
  };
  const runner = new Runner({ root, scratch }, new Secrets(env), passEnv);
  const run = (line, options = {}) =>
    runner.run({ line, kind: 'test', timeoutMs: 60_000, signal: new AbortController().signal, ...options });
  return {
    run,
    scratch,
    pid: () => readFileSync(join(root, 'pid'), 'utf8'),
    hasPid: () => readdirSync(root).includes('pid'),
  };
}

const STUBBORN_GRANDCHILD = `sh -c 'trap "" TERM; echo $$ > pid.new; mv pid.new pid; exec sleep 600' & until [ -e pid ]; do sleep 0.01; done;`;

test('a command gives its exit code, and its two streams in order', async () => {
  const { run, scratch } = setUp();
  expect(await run('echo a; echo b > /dev/stderr; cat; printf c; exit 7')).toMatchObject({
    exitCode: 7,
    output: 'a\nb\nc',
  });
  expect(readdirSync(scratch)).toEqual(['test.ended']);
});

test.each(['kill -KILL $$', 'kill -KILL 0', 'kill -TERM 0', 'echo 0 >&3; exit 1', 'no-such-program'])(
  '"%s" is no pass',
  async (line) => {
    expect((await setUp().run(line)).exitCode).toBeGreaterThan(0);
  },
);

test('a command gets no key, under any name, unless it is passed on purpose', async () => {
  const line = 'echo "[$OPENAI_API_KEY][$ALIAS][$GIT_DIR][$SHOP_API_KEY]"';
  expect((await setUp().run(line)).output).toBe('[][][][]');
  expect((await setUp(['SHOP_API_KEY']).run(line)).output).toBe('[][][][[redacted]]');
});

test('endless output is kept within bounds, with its failure', async () => {
  const { output } = await setUp().run(
    'seq 400000; echo "FAIL the needle"; seq 400000; head -c 20000000 /dev/zero | tr "\\0" x',
  );
  expect(output).toContain('FAIL the needle');
  expect(output.length).toBeLessThan(200_000);
});

test('what a command leaves running is ended', async () => {
  const { run, pid } = setUp();
  expect((await run(`${STUBBORN_GRANDCHILD} true`)).exitCode).toBe(0);
  await until(() => !isRunning(pid()));
});

test('a time-out ends the whole tree', async () => {
  const { run, pid } = setUp();
  expect((await run(`${STUBBORN_GRANDCHILD} wait`, { timeoutMs: 1500 })).exitCode).toBeNull();
  await until(() => !isRunning(pid()));
});

test('an interruption ends the whole tree', async () => {
  const { run, pid, hasPid } = setUp();
  const interruption = new AbortController();
  const result = run(`${STUBBORN_GRANDCHILD} wait`, { signal: interruption.signal });
  await until(hasPid);
  interruption.abort();
  await expect(result).rejects.toThrow(/abort/);
  await until(() => !isRunning(pid()));
});
