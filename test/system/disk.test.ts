// A disk that really is full or read-only: a small tmpfs, in a mount namespace of the test's own.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BIN, nth, Project, until } from '../support/project.ts';
import { range, writeParts } from '../support/replies.ts';
import { scenario } from '../support/scenario.ts';

/** In `script`, "$@" is the built command. */
function withOwnMounts({ outside }, script) {
  const args = ['--map-root-user', '--mount', 'sh', '-c', script, 'sh', process.execPath, BIN];
  return spawnSync('unshare', args, { cwd: outside, encoding: 'utf8' });
}

function withLargePackages() {
  const project = new Project({ script: writeParts(1) });
  for (const name of range(6)) project.write(`node_modules/p${name}/large`, Buffer.alloc(20e6, 1));
  return project;
}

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
  const { stdout, stderr } = withOwnMounts(project, script);
  expect(stderr).toMatch(/^agentic-flow: .*(full|no space|read-?only|disk I\/O|unable to open).*Nothing is lost.*\n$/i);
  expect(stdout).toMatch(/^[12]\n0\nWrite part 2\nWrite part 1\nStart\nMM mine\nstart\nsecond try\n$/);
});

test('a copy that the disk has no room for is not begun, and the run goes on once there is', () => {
  const project = withLargePackages();
  const script = `export HOME="$PWD/home"; mkdir home; mount -t tmpfs -o size=100m tmpfs home; cd "my project"
    "$@" run --sandbox off --model "${project.model}" > /dev/null; echo "$?"
    mount -o remount,size=200m "$HOME"
    "$@" resume > /dev/null; echo "$?"`;
  const { stdout, stderr } = withOwnMounts(project, script);
  expect(stderr).toMatch(/needs 121 MB in .*, where 105 MB is free\. Nothing is lost/);
  expect(stdout).toMatch(/^[12]\n0\n$/);
});

test('a copy waits for the room that an earlier one is giving up', () => {
  const project = withLargePackages();
  project.write('../bin/rm', `#!/bin/sh\n[ "$1" != -rf ] || sleep 3\nPATH='${process.env.PATH}' exec rm "$@"\n`, 0o755);
  const script = `export HOME="$PWD/home" PATH="$PWD/bin:$PATH"; mkdir home; mount -t tmpfs -o size=200m tmpfs home; cd "my project"
    "$@" run --sandbox off --model "${project.model}" --test 'test ! -e parts/1.txt' --max-attempts 1 > /dev/null
    "$@" run --sandbox off --model "${project.model}" --restart > /dev/null; echo "$?"`;
  expect(withOwnMounts(project, script)).toMatchObject({ stdout: '0\n', stderr: '' });
});

test('kept workspaces that have become read-only hold up no run', async () => {
  const [project, gone] = [1, 2].map(() => new Project({ tasks: 2, script: writeParts(2) }));
  const HOME = join(project.outside, 'home');
  for (const one of [project, gone]) await one.run({ env: { ...one.env, HOME }, stopAt: nth(1, 'attempt.ended') });
  fs.rmSync(gone.root, { recursive: true });
  const script = `export HOME="${HOME}"; mount --bind -o ro home home; cd "my project"; "$@" resume > /dev/null; echo "$?"`;
  expect(withOwnMounts(project, script)).toMatchObject({ stdout: '0\n', stderr: '' });
});

test('a worktree that the user has moved to the top of a disk is removed when the run completes', async () => {
  const project = new Project({ tasks: 2, script: writeParts(2) });
  await project.run({ worktree: true, stopAt: nth(1, 'attempt.ended') });
  const { worktree } = project.stored(({ run }) => run.get());
  const script = `mkdir disk; mount -t tmpfs tmpfs disk; touch disk/mine; mv "${worktree}" disk/moved; cd "my project"
    git worktree repair ../disk/moved > /dev/null 2>&1
    "$@" resume > /dev/null; echo "$?"; git worktree list | wc -l; ls ../disk | grep -v trash`;
  expect(withOwnMounts(project, script)).toMatchObject({ stdout: '0\n1\nmine\n', stderr: '' });
});

test("deleting a workspace with a read-only folder changes no file of the user's that is linked in there", async () => {
  const files = {
    '.gitignore': 'out',
    'test.sh': '[ -e out ] || { mkdir -p out/a/b; ln "$OUTSIDE/store" out/a/b; chmod 0 out/a/b out/a; }',
  };
  const project = new Project({ files, script: writeParts(1) });
  project.write('../store', 'mine', 0o444);
  const asUser = ['--map-user=1234', '--map-group=1234', process.execPath, BIN];
  const args = [...asUser, 'run', '--model', project.model, '--sandbox', 'off'];
  const env = { ...project.env, HOME: project.at('../home') };
  expect(spawnSync('unshare', args, { cwd: project.root, env }).status).toBe(0);
  await until(() => fs.readdirSync(project.at('../home/.local/state/agentic-flow')).length === 0);
  expect(fs.statSync(project.at('../store')).mode & 0o777).toBe(0o444);
});

test('two projects that containers show at one path, with one home folder, never have the same workspace', () => {
  const files = { 'test.sh': 'pwd -P >> "$OUTSIDE/where"; test ! -e parts/1.txt' };
  const project = new Project({ files, script: writeParts(1) });
  const script = `export HOME="$PWD/home" OUTSIDE="$PWD"
    (cd "my project"; "$@" run --sandbox off --model "${project.model}" --max-attempts 1) > /dev/null
    cp -a "my project" other; mount --bind other "my project"
    (cd "my project"; "$@" retry 1; "$@" resume) > /dev/null
    sort -u where | wc -l`;
  expect(withOwnMounts(project, script)).toMatchObject({ stdout: '2\n', stderr: '' });
});
