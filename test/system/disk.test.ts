// A disk that really is full or read-only: a small tmpfs, in a mount namespace of the test's own.
import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { BIN, nth, Project } from '../support/project.ts';
import { range, writeParts } from '../support/replies.ts';
import { scenario } from '../support/scenario.ts';

test.each([
  ['full', 'cat /dev/zero > ../filler', 'rm ../filler'],
  ['nearly full', 'cat /dev/zero > ../filler; truncate -s -150K ../filler', 'rm ../filler'],
  ['read-only', 'mount -o remount,ro "$disk"', 'mount -o remount,rw "$disk"'],
])('a %s disk stops the run with a clear message, and it finishes once that is mended', async (_, harm, mend) => {
  const project = scenario();
  await project.run({ stopAt: nth(2, 'model.replied') });
  const script = `disk="$PWD/disk"; mkdir disk; mount -t tmpfs -o size=8m tmpfs disk; cp -a "my project" disk; cd "disk/my project"
    { ${harm}; } 2>/dev/null
    "$@" resume > /dev/null; echo "$?"
    ${mend}
    "$@" resume > /dev/null; echo "$?"
    git log --format=%s; git status --porcelain; cat log.txt`;
  const args = ['--map-root-user', '--mount', 'sh', '-c', script, 'sh', process.execPath, BIN];
  const { stdout, stderr } = spawnSync('unshare', args, { cwd: project.outside, encoding: 'utf8' });
  expect(stderr).toMatch(/^agentic-flow: .*(full|no space|read-?only|disk I\/O|unable to open).*Nothing is lost.*\n$/i);
  expect(stdout).toMatch(/^[12]\n0\nWrite part 2\nWrite part 1\nStart\nMM mine\nstart\nsecond try\n$/);
});

test('a copy that the disk has no room for is not begun, and the run goes on once there is', () => {
  const project = new Project({ script: writeParts(1) });
  for (const name of range(6)) project.write(`node_modules/p${name}/large`, Buffer.alloc(20e6, 1));
  const script = `export HOME="$PWD/home"; mkdir home; mount -t tmpfs -o size=100m tmpfs home; cd "my project"
    "$@" run --sandbox off --model "${project.model}" > /dev/null; echo "$?"
    mount -o remount,size=200m "$HOME"
    "$@" resume > /dev/null; echo "$?"`;
  const args = ['--map-root-user', '--mount', 'sh', '-c', script, 'sh', process.execPath, BIN];
  const { stdout, stderr } = spawnSync('unshare', args, { cwd: project.outside, encoding: 'utf8' });
  expect(stderr).toMatch(/needs 121 MB in .*, where 105 MB is free\. Nothing is lost/);
  expect(stdout).toMatch(/^[12]\n0\n$/);
});
