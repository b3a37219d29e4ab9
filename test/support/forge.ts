// What the tests of pull requests share, whichever forge they use.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { Project, scratchFolder } from './project.ts';
import { writeParts } from './replies.ts';

/** Serves on loopback for as long as the test lasts, and gives the address. */
export async function serve(handle) {
  const server = createServer(async (request, response) => {
    const body = await buffer(request).catch(() => undefined);
    if (body) await handle(request, body, response);
  });
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

/** Somebody else's clone, which reaches the repository by `url` and not through this process. */
export function colleagueAt(url) {
  const cwd = join(scratchFolder(), 'clone');
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid'];
  const git = (...args) => execFileSync('git', [...identity, ...args], { cwd, encoding: 'utf8', stdio: 'pipe' }).trim();
  fs.mkdirSync(cwd);
  git('clone', '-q', url, '.');
  const fetched = (branch) => {
    git('fetch', '-q');
    return `origin/${branch}`;
  };
  return {
    git,
    tip: (branch) => git('rev-parse', fetched(branch)),
    parts: (branch) => git('ls-tree', '--name-only', `${fetched(branch)}:parts`).split('\n'),
    read: (branch, path) => git('show', `${fetched(branch)}:${path}`),
    /** `change` is files by their paths, with null for one that goes; or else it makes its own commit. */
    push(branch, change) {
      git('checkout', '-q', '--detach', fetched(branch));
      for (const [path, text] of Object.entries(change)) {
        fs.mkdirSync(dirname(join(cwd, path)), { recursive: true });
        if (text === null) fs.rmSync(join(cwd, path));
        else fs.writeFileSync(join(cwd, path), text);
      }
      if (typeof change === 'function') change(cwd);
      git('add', '-A');
      if (git('status', '--porcelain')) git('commit', '-qm', 'A change by somebody else');
      git('push', '-qf', 'origin', `HEAD:refs/heads/${branch}`);
      return git('rev-parse', 'HEAD');
    },
  };
}

/** A project of one task whose origin is a forge. The script plays that task, and then `more`. */
export async function onForge(start, { more = [], tasks = 1, ...options } = {}) {
  const project = new Project({ tasks, script: [...writeParts(tasks), ...more], ...options });
  const forge = await start(project);
  const ends = async (code, ...args) => {
    const result = await project.command(...args);
    expect(result.code, result.stdout + result.stderr).toBe(code);
    return result.stdout + result.stderr;
  };
  const run = ['run', '--model', project.model, '--forge', forge.kind, '--branch', 'night'];
  return { project, forge, ends, run, other: colleagueAt(forge.directUrl) };
}

/** The same, once its run has opened a pull request from the branch `night`. */
export async function withPullRequest(start, { flags = [], ...options } = {}) {
  const all = await onForge(start, options);
  await all.ends(0, ...all.run, '--pr', ...flags);
  return all;
}

/** The first message of each attempt at a task. */
export const briefOf = (project, task, attempt = 1) => project.conversation(task, attempt).opening.text;
