import { expect, test } from 'vitest';
import { isNamedBy, isSecretsFile, isTestFile } from '../../../src/core/rules/paths.ts';

test('secrets files are told from their templates and from code', () => {
  const secret = [
    '.env',
    'api/.env.local',
    '.ENV',
    '.env-production',
    '.env~',
    'prod.env',
    '.npmrc',
    'tls/server.key',
    '.ssh/config',
    'secrets.yaml',
    'id_ed25519',
  ];
  const harmless = ['.env.example', 'src/env.ts', 'src/secrets.ts', 'id_ed25519.pub', 'docs/keys.md'];
  expect([...secret, ...harmless].filter(isSecretsFile)).toEqual(secret);
});

test('test files are known by the usual names', () => {
  const tests = [
    'test/a.js',
    'src/a.test.tsx',
    'pkg/a_test.go',
    'test_a.py',
    'test_a.rb',
    'a_spec.rb',
    'main_test.ts',
    'FooTest.php',
    'src/__tests__/a.js',
    'FooTest.java',
    'test.js',
  ];
  expect([...tests, 'src/latest.js', 'contest/a.js', 'test.sh', 'Contest.java'].filter(isTestFile)).toEqual(tests);
});

test.each([
  ['./src/a.js', 'src/a.js', true],
  ['src/', 'src/deep/a.js', true],
  ['src', 'src2/a.js', false],
  ['src/**/*.js', 'src/deep/.a.js', true],
  ['src/*.js', 'src/deep/a.js', false],
  ['app/[id]/page.tsx', 'app/[id]/page.tsx', true],
  ['app/[id]/*.tsx', 'app/i/page.tsx', false],
])('%s names %s: %s', (entry, path, expected) => expect(isNamedBy([entry], path)).toBe(expected));
