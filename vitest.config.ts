import { availableParallelism, homedir } from 'node:os';
import { join } from 'node:path';
import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

/** A crash at every write, and a stored run from every step. */
const SWEEPS = 'test/{crashes,upgrades}/**/*.test.ts';
/** A clean-up gets as long as a test: on a busy disk, deleting an installed package takes more than the default 10 s. */
const TIMEOUT_MS = 120_000;
/** A process takes the longer to start, the larger its parent is: 250 MB more in a worker double the cost of a run. */
const SMALL_HEAP = ['--max-semi-space-size=4', '--heap-growing-percent=30'];
const shared = {
  execArgv: SMALL_HEAP,
  setupFiles: ['test/support/scrub-environment.ts'],
  testTimeout: TIMEOUT_MS,
  hookTimeout: TIMEOUT_MS,
};

// Tests have a home folder of their own. One that installs a package is told where this machine gets its packages from.
const npmEnvironment = {
  npm_config_userconfig: process.env.npm_config_userconfig ?? join(homedir(), '.npmrc'),
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) =>
      /^(npm_config_(registry|cafile)|node_extra_ca_certs|(https?|no)_proxy)$/i.test(name),
    ),
  ),
};

/** Whole runs, before property tests, SDKs and Graphviz have made the workers large; and the longest sweep, which would end alone. */
const goesFirst = ({ moduleId }) =>
  /test\/((engine|llm\/acp)\/(?!.*(properties|model)\.test)|crashes\/power-loss)/.test(moduleId);

class RunsFirst extends BaseSequencer {
  async sort(files) {
    const sorted = await super.sort(files);
    return [...sorted.filter(goesFirst), ...sorted.filter((file) => !goesFirst(file))];
  }
}

export default defineConfig({
  test: {
    // Most tests spend a part of their time waiting for a process or the disk.
    maxWorkers: availableParallelism() + 1,
    sequence: { sequencer: RunsFirst },
    projects: [
      {
        test: {
          ...shared,
          name: 'main',
          // A worker loads the engine once, and not for each file. So a test puts back whatever it changes in the process.
          isolate: false,
          include: ['test/**/*.test.ts'],
          exclude: ['test/{system,agents}/**', SWEEPS],
        },
      },
      { test: { ...shared, name: 'sweeps', include: [SWEEPS] } },
      { test: { ...shared, name: 'system', provide: { npmEnvironment }, include: ['test/system/**/*.test.ts'] } },
      { test: { ...shared, name: 'agents', provide: { npmEnvironment }, include: ['test/agents/*.test.ts'] } },
    ],
  },
});
