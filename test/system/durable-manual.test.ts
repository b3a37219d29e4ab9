import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder, until } from '../support/project.ts';

test("the manual's first program is killed, approved and resumed as it says", async () => {
  const cwd = scratchFolder();
  const [program, command] = Array.from(
    readFileSync('docs/durable.md', 'utf8').matchAll(/^```\w+\n([\s\S]*?)^```/gm),
    ([, code]) => code,
  );
  writeFileSync(join(cwd, 'order.mjs'), program);
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(resolve('.'), join(cwd, 'node_modules/agentic-flow'));
  symlinkSync(resolve('node_modules/xstate'), join(cwd, 'node_modules/xstate'));
  const [first, chunks] = [spawn(process.execPath, ['order.mjs'], { cwd }), []];
  first.stdout.on('data', (chunk) => chunks.push(chunk));
  await until(() => /^charging\ncharging 500.*\napproving/.test(chunks.join(''))).finally(() => first.kill('SIGKILL'));
  await once(first, 'close');
  expect(spawnSync('sh', ['-ec', `${command}node order.mjs`], { cwd, encoding: 'utf8' }).stdout).toBe(
    'approving\nshipped\nshipped for 500\n',
  );
});
