// What needs no sandbox on this machine. The system tests run real commands in one.
import { afterAll, describe, expect, test, vi } from 'vitest';
import { withoutCredentials } from '../../src/core/rules/secrets.ts';
import { profileOf } from '../../src/workspace/sandbox/backends.ts';
import { isPrivate } from '../../src/workspace/sandbox/proxy.ts';
import { Project } from '../support/project.ts';

// Files of tests share their modules, so this one loads its own, and leaves none behind.
const launcher = vi.hoisted(() => {
  vi.resetModules();
  return { path: '' };
});
vi.mock('@deepseek-ai/node-addon-system/landlock-run', () => ({
  launcherPath: () => launcher.path,
  grantArgs: () => [],
}));
afterAll(() => {
  vi.doUnmock('@deepseek-ai/node-addon-system/landlock-run');
  vi.resetModules();
});

describe('a run starts nothing, and names the remedy,', () => {
  const FORBIDDEN = 'echo "bwrap: setting up uid map: Permission denied"; exit 1';
  const OPEN = 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"';
  test.each([
    ['if no back end works', 'linux', FORBIDDEN, {}, /uid map.*Landlock does not.*user namespaces.*--sandbox off/],
    ['if a back end confines nothing', 'linux', OPEN, {}, /it let a command out/],
    ['on a system that has none', 'freebsd', OPEN, {}, /Linux container/],
    ['if the full one is demanded', 'darwin', OPEN, { sandbox: 'on' }, /--sandbox on needs bubblewrap/],
    ['if the network is to be cut', 'linux', FORBIDDEN, { network: false }, /"network": false needs bubblewrap/],
    ['if that is asked of no sandbox', 'linux', OPEN, { sandbox: 'off', network: false }, /switched off/],
  ])('%s', async (_, platform, program, settings, message) => {
    const project = new Project();
    project.write('../bin/bwrap', `#!/bin/sh\n${program}\n`, 0o755);
    project.env.PATH = `${project.outside}/bin:${project.env.PATH}`;
    launcher.path = project.at('../bin/bwrap');
    const spy = vi.spyOn(process, 'platform', 'get').mockReturnValue(platform);
    const error = await project.run({ sandbox: 'auto', ...settings }).catch((thrown) => thrown);
    spy.mockRestore();
    expect([error.code, error.message, project.has('.agentic')]).toEqual([
      'NO_SANDBOX',
      expect.stringMatching(message),
      false,
    ]);
  });
});

test("Seatbelt's profile denies first and allows the deeper paths later, each as text", () => {
  const cwd = '/Users/me/state/a "b\\';
  const rules = [
    { path: cwd, access: 'write' },
    { path: `${cwd}/.git`, access: 'read' },
    { path: '/Users/me/.nvm', access: 'read' },
    { path: '/Users/me', access: 'none' },
  ];
  const lines = profileOf({ rules, cwd }).split('\n');
  expect(lines.slice(0, 3)).toEqual(['(version 1)', '(allow default)', '(deny file-write*)']);
  expect(lines.filter((line) => line.includes('"/Users'))).toEqual([
    '(deny file-read-data (subpath "/Users"))',
    '(deny file-write* (subpath "/Users"))',
    '(deny file-read-data (subpath "/Users/me"))',
    '(deny file-write* (subpath "/Users/me"))',
    '(allow file-read-data (subpath "/Users/me/.nvm"))',
    '(deny file-write* (subpath "/Users/me/.nvm"))',
    String.raw`(allow file-read-data (subpath "/Users/me/state/a \"b\\"))`,
    String.raw`(allow file-write* (subpath "/Users/me/state/a \"b\\"))`,
    String.raw`(allow file-read-data (subpath "/Users/me/state/a \"b\\/.git"))`,
    String.raw`(deny file-write* (subpath "/Users/me/state/a \"b\\/.git"))`,
    '(allow file-read-data (literal "/Users/me/state"))',
    '(allow file-read-data (literal "/Users/me"))',
    '(allow file-read-data (literal "/Users"))',
  ]);
});

test.each([
  ...['127.0.0.2', '10.1.2.3', '172.31.0.1', '192.168.1.1', '169.254.0.1', '0.0.0.0'].map((address) => [address, true]),
  ...['::1', '::', 'fd00::1', 'fe80::1', '::ffff:10.0.0.1'].map((address) => [address, true]),
  ...['198.51.100.7', '172.32.0.1', '2001:db8::1'].map((address) => [address, false]),
])('whether %s is private: %s', (address, expected) => expect(isPrivate(address)).toBe(expected));

test.each([
  ['npm', 'registry=https://r.invalid/\n//r.invalid/:_authToken=canary\n_auth=canary', 'registry=https://r.invalid/'],
  ['Yarn', 'npmAuthToken: canary\nnpmAuthIdent: "a:canary"\nnodeLinker: pnp', 'nodeLinker: pnp'],
  ['pip', 'index-url = https://me:canary@r.invalid/simple', 'index-url = https://r.invalid/simple'],
  ['Maven', '<a><servers>\n<password>canary</password>\n</servers><mirrors/></a>', '<a><mirrors/></a>'],
  ['git', '[url "https://canary@h.invalid/"]\n\textraHeader = canary', '[url "https://h.invalid/"]'],
  ['git over SSH', '[url "ssh://git@h.invalid/"]', '[url "ssh://git@h.invalid/"]'],
  ['Gradle', 'signingKey=c4n4ry-c4n4ry\norg.gradle.caching=true', 'org.gradle.caching=true'],
])('the settings of %s lose their credentials, and keep the rest', (_, text, kept) =>
  expect(withoutCredentials(text)).toBe(kept),
);
