// A project with enough installed packages to be copied in bulk, and what may befall them between two processes.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { Homes } from '../../src/workspace/copy/homes.ts';
import { nth, Project } from './project.ts';
import { create, range, replies, runTests } from './replies.ts';

/** Sums up every name, content, link and executable bit. */
const SUM = `{ find node_modules -type f -exec cksum {} +; find node_modules -type f -perm -100; find node_modules ! -type f
  readlink node_modules/.bin/tool; } 2>/dev/null | sort | cksum`;

export const shellIn = (cwd, script) => execFileSync('sh', ['-ec', script], { cwd, encoding: 'utf8' });
export const homesOf = ({ root, env }) => new Homes(root, env).list();

export function install(project, filesEach = 100) {
  for (const name of range(12))
    for (const file of range(filesEach)) project.write(`node_modules/p${name}/lib/${file}.js`, `// ${name} ${file}\n`);
  shellIn(
    project.at('node_modules'),
    'mkdir .bin .cache p1/empty; ln -s ../p1/lib/1.js .bin/tool; chmod +x p1/lib/1.js; echo old > .cache/entry',
  );
  fs.appendFileSync(project.at('.git/info/exclude'), 'node_modules\n');
  return project;
}

/** Each is run in node_modules, by a test in the workspace or by the user in the checkout. */
export const CHANGES = {
  nothing: ':',
  'a file is edited, and keeps its size and time':
    'cp -p p2/lib/1.js was; echo "// x x" > p2/lib/1.js; touch -r was p2/lib/1.js; rm was',
  'files come and go, and change their modes and targets':
    'rm p2/lib/2.js; echo new > p2/lib/new.js; chmod -x p1/lib/1.js; ln -sf ../p3/lib/1.js .bin/tool; rmdir p1/empty; mkdir p2/empty',
  'packages come and go, and one takes the place of another': 'rm -r p2 p3; mv p4 p2; cp -R p5 p13',
  'a folder becomes a file, and a file a folder':
    'rm -r p2/lib p3/lib/1.js; echo file > p2/lib; mkdir p3/lib/1.js; echo a > p3/lib/1.js/a',
  'a cache is written': 'mkdir -p .cache .vite; echo new > .cache/entry; echo new > .vite/entry',
  'all is installed again':
    'cd ..; cp -RP node_modules new; rm -r node_modules; mv new node_modules; echo new > node_modules/p1/lib/2.js',
  'all is removed': 'cd ..; rm -r node_modules',
};

/**
 * Interrupts a run once its tests have made the change `byTests`, calls `meanwhile`, and resumes. Gives the packages as
 * the next test finds them, and as they are in the checkout.
 */
export async function packagesAfterResume(settings, { byTests = ':', meanwhile = (_project) => {} }) {
  const files = { 'test.sh': `${SUM}\n[ ! -e parts/1.txt ] || (cd node_modules && { ${byTests}; }) 2>/dev/null || :` };
  const script = replies(1, [create('parts/1.txt', 'good'), runTests('sh test.sh')], runTests('sh test.sh'));
  const project = install(new Project({ files, script }));
  Object.assign(project, { sandbox: settings.sandbox }).env.HOME = join(project.outside, 'home');
  await project.run({ jobs: settings.jobs, stopAt: nth(2, 'tool.used') });
  await meanwhile(project);
  await project.resume({ stopAt: nth(1, 'tool.used') });
  const [, found] = project.stored(({ testRuns }) => testRuns.of({ task: 1, attempt: 1 }));
  return { project, found: found.output.trim(), expected: shellIn(project.root, `set +e; ${SUM}`).trim() };
}

/** The copy of the packages that a run has kept. */
export const keptPackagesOf = (project) =>
  shellIn(homesOf(project)[0], 'find "$PWD" -path "*/node_modules/p1" -prune').trim().replace(/\/p1$/, '');

/** The cases for `packagesAfterResume`: every change, made by each of those who can. */
export const UPSETS = Object.entries(CHANGES).flatMap(([name, change]) =>
  Object.entries({
    'by the tests': { byTests: change },
    'by the user': { meanwhile: (project) => shellIn(project.at('node_modules'), change) },
    'in the kept copy': { meanwhile: (project) => shellIn(keptPackagesOf(project), change) },
  })
    .slice(0, change === ':' ? 1 : undefined)
    .map(([by, upset]) => [`${name} ${change === ':' ? 'changes' : by}`, upset]),
);
