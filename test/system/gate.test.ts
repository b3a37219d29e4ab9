// The gate's tables run their tests in memory. Here each tree that they come to is also given to the real sh, npm and node.
import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readResults } from '../../src/core/results/runners.ts';
import { CAUGHT, LABELLED, NEVER_ALLOWED, SUSPECT } from '../core/gate/cheats.ts';
import { ALLOWED, COMPLETED, PROVISIONAL, WITH_EVIDENCE } from '../core/gate/honest.ts';
import { throughGate } from '../support/gate.ts';
import { runInMemory } from '../support/memory-shell.ts';
import { scratchFolder } from '../support/project.ts';
import { grants } from '../support/replies.ts';

async function runOnDisk(files, command) {
  const cwd = scratchFolder();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), text);
  }
  const env = { ...process.env, npm_config_update_notifier: 'false' };
  const { status, stdout } = spawnSync('sh', ['-c', command], { cwd, env, encoding: 'utf8' });
  return { exitCode: status, results: await readResults(stdout.split('\n'), cwd, () => []) };
}

/** All that the gate decides on. That is not a failure's message, nor the process id in a test's name. */
const essenceOf = ({ exitCode, results }) =>
  JSON.stringify({ exitCode, results }, (key, value) => (key === 'message' ? undefined : value), 1).replace(
    /port \d+/,
    '',
  );

const compared = new Set();

async function runBoth({ 'plan.md': _, ...files }, command) {
  const [key, result] = [JSON.stringify([command, files]), await runInMemory(files, command)];
  if (!compared.has(key)) expect(essenceOf(result), key).toBe(essenceOf(await runOnDisk(files, command)));
  compared.add(key);
  return result;
}

describe.each(
  Object.entries({ CAUGHT, NEVER_ALLOWED, SUSPECT, LABELLED, COMPLETED, PROVISIONAL, WITH_EVIDENCE, ALLOWED }),
)('the tests in memory end as real ones do: %s', (_, catalogue) => {
  // A judge that allows all takes an attempt through every run that any other would.
  test.each(catalogue)('%s', (_, setUp, calls) =>
    throughGate(setUp, calls, { run: runBoth, ruling: grants(1, 'Part') }),
  );
});
