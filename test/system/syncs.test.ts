// Watches the system calls of a real run, git's included, to see that what the store records is on disk by then.
import { execFileSync } from 'node:child_process';
import { dirname, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { BIN, Project } from '../support/project.ts';
import { writeParts } from '../support/replies.ts';

test("a task's files, objects, branch and index are synced, with their folders, before the store moves on", () => {
  const project = new Project({ tasks: 2, script: writeParts(2) });
  const trace = ['-f', '-y', '-o', '../trace', '-e', 'trace=fsync,fdatasync,/^(rename|link)'];
  execFileSync('strace', [...trace, process.execPath, BIN, 'run', '--model', project.model, '--sandbox', 'off'], {
    cwd: project.root,
  });

  const synced = new Set();
  const unsyncedFolders = new Set();
  const named = [];
  const faults = [];
  for (const line of project.read('../trace').split('\n')) {
    const [, file] = /f(?:data)?sync\(\d+<(.*?)>/.exec(line) ?? [];
    const [from, to] = [...line.matchAll(/"(.*?)"/g)].map(([, path]) => resolve(project.root, path));
    if (file?.endsWith('state.db-wal'))
      faults.push(...[...unsyncedFolders].map((folder) => `${folder} was not synced`));
    if (file) synced.add(file) && unsyncedFolders.delete(file);
    // `mv` first tries a rename that replaces nothing.
    if (line.includes('RENAME_NOREPLACE')) continue;
    if (!to || to.includes('/.agentic/') || !to.startsWith(project.root)) continue;
    if (!synced.delete(from)) faults.push(`${to} got its name before its content was synced`);
    else synced.add(to);
    unsyncedFolders.add(dirname(to));
    named.push(to);
  }
  expect(faults).toEqual([]);
  const head = project.git('rev-parse', 'HEAD');
  const lasting = [
    'parts/2.txt',
    `.git/objects/${head.slice(0, 2)}/${head.slice(2)}`,
    '.git/refs/heads/main',
    '.git/index',
  ];
  expect(named).toEqual(expect.arrayContaining(lasting.map(project.at)));
  expect([...synced]).toContain(project.at('.agentic/state.db-wal'));
});
