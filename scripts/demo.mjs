// `npm start`: runs examples/slugs in a scratch copy, kills the engine in the middle of the last task, and resumes.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';

const REFUSED = 2;
const bin = resolve('dist/bin/agentic-flow.js');
const scratch = mkdtempSync(join(tmpdir(), 'agentic-flow-demo-'));
const [cwd, home] = [join(scratch, 'slugs'), join(scratch, 'home')];
// A home of its own keeps the user's git hooks, signing and keys out of the demo.
const env = { PATH: process.env.PATH, HOME: home, npm_config_update_notifier: 'false' };

const git = (...args) => execFileSync('git', args, { cwd, env, encoding: 'utf8' });
const say = (text) => console.log(`\n${text}`);

async function agenticFlow(args, { killAt } = {}) {
  say(`$ agentic-flow ${args.join(' ')}`);
  const engine = spawn(process.execPath, [bin, ...args], { cwd, env, stdio: ['ignore', 'pipe', 'inherit'] });
  createInterface({ input: engine.stdout }).on('line', (line) => {
    console.log(line);
    if (line.trim() === killAt) engine.kill('SIGKILL');
  });
  const [code, signal] = await once(engine, 'close');
  if (code === REFUSED && killAt && !args.includes('--sandbox')) {
    say("The demo runs only this repository's own code, so it can do without a sandbox.");
    return agenticFlow([...args, '--sandbox', 'off'], { killAt });
  }
  if (killAt ? signal !== 'SIGKILL' : code !== 0) throw new Error(`agentic-flow ended with ${signal ?? code}`);
  if (signal) say(`$ kill -9 ${engine.pid}`);
}

mkdirSync(home);
cpSync('examples/slugs', cwd, { recursive: true });
git('init', '--quiet', '--initial-branch=main');
git('config', 'user.name', 'agentic-flow demo');
git('config', 'user.email', 'demo@example.invalid');
git('add', '--all');
git('commit', '--quiet', '--message', 'Start');

say(`This demo needs no key, because the model's replies are scripted (examples/slugs/replies.json).
The patches, the tests, the commits and the crash are real. In task 2 the script claims a success that
the tests deny, and in task 3 the engine is killed with a change half made. That task also changes
what a test expects, which the judge allows by quoting the plan.`);
await agenticFlow(['run', 'plan.md', '--model', 'scripted/replies.json'], { killAt: 'apply_patch src/post.js' });
await agenticFlow(['resume']);
await agenticFlow(['status']);
say('Nobody typed the change to sitemap.txt: a generator wrote it, and it was committed with its task.');
say(`$ git show --stat\n${git('show', '--stat')}`);
console.log(`The project, with its record in .agentic/, is in ${cwd}

To run a plan of your own with a real model, go to your project and run:

  ANTHROPIC_API_KEY=… ${bin} run plan.md`);
