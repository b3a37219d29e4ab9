// Readying an attempt and choosing its files in a repository of 20,000, against one `git grep` through it.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { inScratch, median, report, timeMs } from './measure.mjs';
import { makeProject, watch } from './project.mjs';

const FILES = 20_000;
const TASKS = 9;

/** Real code to fill it with: this repository's own sources, again and again. */
function fill(cwd, env) {
  const sources = fs.readdirSync('src', { recursive: true }).filter((path) => path.endsWith('.ts'));
  for (let file = 0; file < FILES; file++)
    fs.cpSync(
      join('src', sources[file % sources.length]),
      join(cwd, `package-${Math.floor(file / sources.length)}`, sources[file % sources.length]),
    );
  execFileSync('sh', ['-ec', 'git add .; git -c gc.auto=0 commit -qm Fill'], { cwd, env });
}

export default function context() {
  return inScratch(async (folder) => {
    const project = { ...makeProject(folder, TASKS), sandbox: 'auto' };
    const plan = join(project.cwd, 'plan.md');
    fs.writeFileSync(
      plan,
      fs
        .readFileSync(plan, 'utf8')
        .replaceAll(
          'in count.txt.',
          'in the counter, and have the runtime store its snapshot before an effect starts.',
        ),
    );
    fill(project.cwd, project.env);
    const [times, started] = [[], new Map()];
    // The index is built while the baseline runs, which takes a few seconds in any real project of this size.
    const test = 'grep -qx 0 count.txt && sleep 4; true';
    await watch(project, ['run', '--model', project.model, '--test', test], ({ type, task, atMs }) => {
      if (type === 'attempt.started') started.set(task, atMs);
      if (type === 'model.replied' && started.has(task)) times.push(atMs - started.get(task));
      if (type === 'model.replied') started.delete(task);
    });
    const grepMs = await timeMs(() =>
      execFileSync('git', ['grep', '-ilE', 'runtime|snapshot|effect'], { ...project, maxBuffer: 2 ** 28 }),
    );
    for (const [which, ms] of Object.entries({ 'first task': times[0], 'later tasks': median(times.slice(1)) }))
      report(
        `first request among ${FILES} files: ${which}`,
        ms / 1000,
        { atMost: 1, unit: ' s' },
        `${(ms / grepMs).toFixed(2)}× git grep`,
      );
  });
}
