// No test sees this machine's keys, git configuration or home folder.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

const home = mkdtempSync(join(tmpdir(), 'agentic-flow-home-'));
for (const name of Object.keys(process.env))
  if (!/^(PATH|TMPDIR|VITEST.*|STORM_.*)$/.test(name)) delete process.env[name];
Object.assign(process.env, { HOME: home, LANG: 'C.UTF-8', GIT_CONFIG_NOSYSTEM: '1' });
afterAll(() => rmSync(home, { recursive: true, force: true }));
