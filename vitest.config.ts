import { defineConfig } from 'vitest/config';

const shared = { setupFiles: ['test/support/scrub-environment.ts'], testTimeout: 120_000 };

export default defineConfig({
  test: {
    maxWorkers: '100%',
    projects: [
      { test: { ...shared, name: 'main', include: ['test/**/*.test.ts'], exclude: ['test/system/**'] } },
      { test: { ...shared, name: 'system', include: ['test/system/**/*.test.ts'] } },
    ],
  },
});
