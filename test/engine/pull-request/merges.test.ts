import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { briefOf, onForge, withPullRequest } from '../../support/forge.ts';
import { startGitHub } from '../../support/github.ts';
import { statuses } from '../../support/project.ts';
import { writes } from '../../support/pull-request-loop.ts';
import { create, remove, replies } from '../../support/replies.ts';

const parentsOf = (other, branch) => other.git('log', '-1', '--format=%P', other.tip(branch)).split(' ');
const resolves = (at, text) => replies(at, remove('parts/1.txt'), create('parts/1.txt', text));

describe('what others push to the branch', () => {
  test.each([['--pr'], ['--no-step']])('is taken in before a fix, in a run with %s', async (flag) => {
    const { project, forge, ends, run, other } = await onForge(startGitHub, { more: writes(2, 'fix.txt') });
    await ends(0, ...run, flag);
    await ends(0, 'pr');
    const theirs = other.push('night', { 'parts/theirs.txt': 'good' });
    await forge.comment('owner', '/agentic-flow Fix it.');
    await ends(0, 'pr');
    expect([parentsOf(other, 'night'), project.changes()]).toEqual([[theirs], []]);
  });

  test('has its dependencies installed', async () => {
    const files = { '.gitignore': 'deps', 'needs.txt': '', 'test.sh': '[ ! -s needs.txt ] || [ -f deps/installed ]' };
    const { project, forge, ends, run, other } = await onForge(startGitHub, { files, more: writes(2, 'fix.txt') });
    project.write(
      '.agentic/config.json',
      JSON.stringify({ setup: [{ run: 'mkdir -p deps; touch deps/installed', when: ['needs.txt'] }] }),
    );
    await ends(0, ...run, '--pr');
    other.push('night', { 'needs.txt': 'one' });
    await forge.comment('owner', '/agentic-flow Fix it.');
    expect(await ends(0, 'pr')).not.toContain('red');
  });

  test.each([
    ['a revert', (other) => other.git('revert', '--no-edit', 'HEAD'), 'skipped'],
    ['a reworded commit', (other) => other.git('commit', '--amend', '-qm', 'Other words'), 'completed'],
  ])('stands, even if it is %s', async (_, change, status) => {
    const { project, forge, ends, other } = await withPullRequest(startGitHub, { more: writes(2, 'fix.txt') });
    const theirs = other.push('night', () => change(other));
    await forge.comment('owner', '/agentic-flow Fix it.');
    await ends(0, 'pr');
    expect([parentsOf(other, 'night'), statuses(await project.status())]).toEqual([[theirs], [status, 'completed']]);
  });

  test('is merged, with no model and no force, if the run has gone on meanwhile', async () => {
    const { project, ends, other } = await withPullRequest(startGitHub, { more: writes(2, 'more.txt') });
    const theirs = other.push('night', { 'parts/theirs.txt': 'good' });
    await ends(0, 'followup', 'Add more.');
    expect(parentsOf(other, 'night')[1]).toBe(theirs);
    expect(other.parts('night')).toEqual(['0.txt', '1.txt', 'more.txt', 'theirs.txt']);
    expect((await project.status()).tasks.at(-1)).toMatchObject({ title: "Merge origin's night", status: 'completed' });
  });
});

describe('a base that has moved', () => {
  test('is left alone if it does not conflict', async () => {
    const { project, ends, other } = await withPullRequest(startGitHub);
    const before = project.git('rev-parse', 'origin/main');
    other.push('main', { 'parts/theirs.txt': 'good' });
    await ends(0, 'pr');
    expect([(await project.status()).tasks.length, project.git('rev-parse', 'origin/main')]).toEqual([1, before]);
  });

  test('into conflict is merged by a gated task, which leaves no marker and fails no test', async () => {
    const more = [
      replies({ task: 2, attempt: 1 }),
      resolves({ task: 2, attempt: 2 }, 'bad'),
      resolves({ task: 2, attempt: 3 }, 'both'),
    ].flat();
    const { project, ends, other } = await withPullRequest(startGitHub, { more, files: { '.gitignore': '*.log' } });
    const ours = other.tip('night');
    other.push('main', (cwd) => {
      fs.writeFileSync(`${cwd}/kept.log`, 'Tracked, though ignored.\r\n');
      other.git('add', '-f', 'kept.log');
      fs.chmodSync(`${cwd}/test.sh`, 0o755);
    });
    const theirs = other.push('main', { 'parts/1.txt': 'theirs\n', 'parts/0.txt': null, 'new/file.txt': 'unrelated' });
    const output = await ends(0, 'pr');
    expect(output).toContain('parts/1.txt still has conflict markers');
    expect(briefOf(project, 2)).toMatch(/<<<<<<< /);
    expect(briefOf(project, 2)).not.toContain('+unrelated');
    expect([parentsOf(other, 'night'), other.read('night', 'parts/1.txt')]).toEqual([[ours, theirs], 'both']);
    expect(other.git('diff', '--raw', '--name-only', 'origin/main', 'origin/night')).toBe('parts/1.txt');
  });

  test('is merged even if the result is our side, file for file', async () => {
    const { ends, other } = await withPullRequest(startGitHub, { more: resolves(2, 'good') });
    const theirs = other.push('main', { 'parts/1.txt': 'theirs\n' });
    await ends(0, 'pr');
    expect([parentsOf(other, 'night')[1], other.read('night', 'parts/1.txt')]).toEqual([theirs, 'good']);
  });

  test.each([
    ['may have removed tests', [], 0],
    ['does not let the task remove any', [remove('test/kept.test.mjs')], 3],
  ])('%s', async (_, calls, code) => {
    const testOf = (name) => `import test from 'node:test';\ntest('${name}', () => {});\n`;
    const files = Object.fromEntries(['old', 'kept', 'other'].map((name) => [`test/${name}.test.mjs`, testOf(name)]));
    const more = replies(2, remove('parts/1.txt'), create('parts/1.txt', 'both'), ...calls);
    const flags = ['--test', 'node --test', '--max-attempts', '1'];
    const { forge, ends, other } = await withPullRequest(startGitHub, { files, more, flags });
    other.push('main', {
      'parts/1.txt': 'theirs\n',
      'test/old.test.mjs': null,
      'test/other.test.mjs': testOf('renamed'),
    });
    await ends(code, 'pr');
    expect((await forge.pulls())[0].isDraft).toBe(code !== 0);
  });

  test('is left to a person if it brings a link, and the run is complete again once they have merged it', async () => {
    const { ends, other } = await withPullRequest(startGitHub);
    other.push('main', (cwd) => fs.symlinkSync('parts', `${cwd}/link`));
    other.push('main', { 'parts/1.txt': 'theirs\n' });
    expect(await ends(1, 'pr')).toContain('link is no ordinary file');
    other.push('night', () => other.git('merge', '-q', '-Xours', 'origin/main'));
    await ends(0, 'pr');
  });
});
