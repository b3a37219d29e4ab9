// Jobs that share one copy of the dependencies, in the full sandbox.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { homesOf, install, packagesAfterResume, shellIn, UPSETS } from '../support/packages.ts';
import { BIN, nth, Project } from '../support/project.ts';
import { call, create, planOf, range, replies, writeParts } from '../support/replies.ts';

const SETTINGS = { sandbox: 'auto', jobs: 2 };
const IS_OVERLAY = '[ "$(stat -f -c %T node_modules)" = overlayfs ]';

function sideBySide({ files, script = writeParts(4) }) {
  const project = new Project({ files: { 'plan.md': planOf(4, () => 'Depends: none'), ...files }, script });
  Object.assign(project, { sandbox: 'auto' }).env.HOME = join(project.outside, 'home');
  return install(project);
}

const copiesIn = (project) => shellIn(homesOf(project)[0], 'find . -path "*/p9/lib/9.js" | wc -l').trim();

describe("after a resume, tests in an overlay find the checkout's packages", () => {
  test.each(UPSETS)('if %s', async (_, upset) => {
    const { project, found, expected } = await packagesAfterResume(SETTINGS, upset);
    expect([found, fs.existsSync(join(homesOf(project)[0], 'job-1/upper'))]).toEqual([expected, true]);
  });
});

test("four jobs have one copy, and none sees another's writes", async () => {
  const script = range(4).flatMap((task) =>
    replies(task, [
      call('read_file', { path: 'node_modules/.bin/tool' }),
      call('run_command', {
        command: `echo ${task} >> node_modules/p2/lib/1.js; sleep 1; cat node_modules/p2/lib/1.js`,
      }),
      create(`parts/${task}.txt`, 'good'),
    ]),
  );
  const project = sideBySide({ files: { 'test.sh': IS_OVERLAY }, script });
  await project.run({ jobs: 4, stopAt: nth(12, 'tool.used') });
  expect(copiesIn(project)).toBe('1');
  for (const task of range(4))
    expect(project.results(task).join()).toMatch(new RegExp(`// 1 1[^]*// 2 1\\n${task}(?!\\n\\d)`));
  expect([(await project.resume()).state, project.commits().length]).toEqual(['completed', 4]);
  expect([project.read('node_modules/p2/lib/1.js'), homesOf(project)]).toEqual(['// 2 1\n', []]);
});

test('sources and caches can be renamed in an overlay, and hooks and outside agents work there', async () => {
  const rename = (path) => `node -e "fs.renameSync('${path}', 'away'); fs.renameSync('away', '${path}')"`;
  const files = { 'test.sh': `${IS_OVERLAY} && ${rename('parts')} && ${rename('node_modules/.cache')}` };
  const project = sideBySide({ files });
  project.hook('pre-commit', `${IS_OVERLAY} && echo formatted | tee $(git diff --cached --name-only) && git add -u`);
  const agentCommand = `${IS_OVERLAY} && echo new > "parts/$AGENTIC_FLOW_TASK.txt" && git add -A && git commit -qm Mine`;
  expect((await project.run({ jobs: 2, model: undefined, agentCommand })).state).toBe('completed');
  expect(project.read('parts/4.txt')).toBe('formatted\n');
});

test('a user without privileges gets overlays, and is the same user in them', async () => {
  const project = sideBySide({
    files: { 'test.sh': `${IS_OVERLAY} && [ $(id -u) = 1234 ] && echo >> node_modules/p1/lib/2.js` },
  });
  const asUser = ['--map-user=1234', '--map-group=1234', process.execPath, BIN];
  const { status, stdout } = spawnSync('unshare', [...asUser, 'run', '--model', project.model, '--jobs', '2'], {
    cwd: project.root,
    env: project.env,
    encoding: 'utf8',
  });
  expect([status, project.commits().length], stdout).toEqual([0, 4]);
});

test('where no overlay can be mounted, each job has a copy', async () => {
  const project = sideBySide({ files: { 'test.sh': `test -f node_modules/p1/lib/1.js && ! ${IS_OVERLAY}` } });
  project.write('../bin/unshare', '#!/bin/sh\necho "unshare: Operation not permitted"; exit 1\n', 0o755);
  project.env.PATH = `${project.outside}/bin:${project.env.PATH}`;
  await project.run({ jobs: 2, stopAt: nth(3, 'attempt.ended') });
  expect([copiesIn(project), (await project.resume()).state]).toEqual(['2', 'completed']);
});
