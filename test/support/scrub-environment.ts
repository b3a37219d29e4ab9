// No test sees this machine's keys, git configuration or home folder.
import { mkdtempSync, rmSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

const home = mkdtempSync(join(tmpdir(), 'agentic-flow-home-'));
// Where version managers keep their compilers, for the tests that run real ones.
process.env.RUSTUP_HOME ??= join(homedir(), '.rustup');
process.env.PYENV_ROOT ??= join(homedir(), '.pyenv');
for (const name of Object.keys(process.env))
  if (!/^(PATH|TMPDIR|RUSTUP_HOME|PYENV_ROOT|VITEST.*|STORM_.*|WHOLE_SWEEP|SCREENSHOTS|NEWER_NODE)$/.test(name))
    delete process.env[name];
Object.assign(process.env, {
  HOME: home,
  LANG: 'C.UTF-8',
  GIT_CONFIG_NOSYSTEM: '1',
  PYTEST_DISABLE_PLUGIN_AUTOLOAD: '1',
});
afterAll(() => rmSync(home, { recursive: true, force: true }));
