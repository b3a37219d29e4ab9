import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { Project, scratchFolder } from '../support/project.ts';
import { writeParts } from '../support/replies.ts';

test('the packed package runs a plan with nothing but its declared dependencies', () => {
  const folder = scratchFolder();
  const run = (command, args, cwd = folder) => execFileSync(command, args, { cwd, encoding: 'utf8', stdio: 'pipe' });
  const [{ filename }] = JSON.parse(
    run('npm', ['pack', '--json', '--ignore-scripts', '--pack-destination', folder], '.'),
  );
  run('tar', ['xzf', filename]);
  const installed = join(folder, 'node_modules/agentic-flow');
  mkdirSync(dirname(installed));
  renameSync(join(folder, 'package'), installed);
  const { dependencies, bin } = JSON.parse(readFileSync(join(installed, 'package.json'), 'utf8'));
  for (const name of Object.keys(dependencies)) {
    mkdirSync(dirname(join(folder, 'node_modules', name)), { recursive: true });
    symlinkSync(resolve('node_modules', name), join(folder, 'node_modules', name));
  }

  const project = new Project({ script: writeParts(1) });
  run(join(installed, bin['agentic-flow']), ['run', '--model', project.model], project.root);
  for (const args of [
    ['run', '--restart', '--model', project.model],
    ['worker', '--repo', '.'],
  ])
    expect(() =>
      run(join(installed, bin['agentic-flow']), [...args, '--temporal', 'a.example:1'], project.root),
    ).toThrow(/npm install --global @temporalio\//);
  const program = `import { status } from 'agentic-flow'; console.log((await status({ cwd: process.argv[1] })).state)`;
  expect(run(process.execPath, ['--input-type=module', '-e', program, project.root])).toBe('completed\n');
});

test('the demo fails an attempt, kills the engine and finishes the plan', () => {
  const output = execFileSync(process.execPath, ['scripts/demo.mjs'], {
    encoding: 'utf8',
    env: { ...process.env, TMPDIR: scratchFolder() },
  });
  expect(output).toMatch(
    /replies are scripted[\s\S]*attempt 1: Failed[\s\S]*kill -9[\s\S]*Interrupted[\s\S]*Completed: 3 of 3[\s\S]*real model/,
  );
});
