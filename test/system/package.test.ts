import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, inject, test } from 'vitest';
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

test('on a newer Node, npm 12 installs the package so that it runs a plan', { timeout: 300_000 }, () => {
  const { NEWER_NODE: node, PATH } = process.env;
  expect(node, 'Set NEWER_NODE to the path of Node 24 or later.').toBeDefined();
  const prefix = scratchFolder();
  const env = { ...process.env, ...inject('npmEnvironment'), PATH: `${prefix}/bin:${dirname(node)}:${PATH}` };
  const run = (line, cwd = '.') => execFileSync('sh', ['-c', line], { cwd, env, encoding: 'utf8', stdio: 'pipe' });
  const tarball = run(`npm pack --silent --ignore-scripts --pack-destination ${prefix}`).trim();
  run(`npm install --global --prefix ${prefix} npm@12`);
  expect(run('npm --version')).toMatch(/^12\./);
  run(`npm install --global --prefix ${prefix} ./${tarball}`, prefix);

  const project = new Project({ script: writeParts(1) });
  expect(run(`agentic-flow run --model ${project.model}`, project.root)).toContain('Completed: 1 of 1');
});

test('the demo fails an attempt, kills the engine and finishes the plan', () => {
  const output = execFileSync(process.execPath, ['scripts/demo.mjs'], {
    encoding: 'utf8',
    env: { ...process.env, TMPDIR: scratchFolder() },
  });
  expect(output).toMatch(
    /replies are scripted[\s\S]*attempt 1: Failed[\s\S]*kill -9[\s\S]*Resuming[\s\S]*proven by[\s\S]*Completed: 3 of 3[\s\S]*sitemap\.txt +\|[\s\S]*real model/,
  );
});
