import { cargo } from './cargo.ts';
import { ctest } from './ctest.ts';
import { go } from './go.ts';
import { jest } from './jest.ts';
import { mocha } from './mocha.ts';
import { nextest } from './nextest.ts';
import { nodeTest } from './node-spec.ts';
import { pytest } from './pytest.ts';
import type { Runner } from './results.ts';
import { django, unittest } from './unittest.ts';
import { vitest } from './vitest.ts';

/** Gradle reports in JUnit's XML, and writes none for a test task that it takes to be up to date. */
const gradle: Runner = {
  read: () => undefined,
  command: /^gradlew?(?= (.* )?(test|check)( |$))/,
  naming: 'cleanTest --continue',
  isNamingFirst: true,
};

export const RUNNERS: readonly Runner[] = [
  nodeTest,
  vitest,
  jest,
  mocha,
  pytest,
  unittest,
  django,
  go,
  cargo,
  nextest,
  ctest,
  gradle,
];
