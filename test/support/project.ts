// A throw-away project with a real repository, in which the library or the built command is run.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { resume, run, status } from '../../src/engine/index.ts';
import { rememberApproval } from '../../src/engine/project/config.ts';
import { isRunLive } from '../../src/engine/project/project.ts';
import { layoutOf } from '../../src/persistence/layout.ts';
import { Store } from '../../src/persistence/run/store.ts';
import { planOf } from './replies.ts';

export const BIN = resolve('dist/bin/agentic-flow.js');
export const KEY = 'sk-dummy-0123456789abcdef';
export const TEST_SH = 'if grep -rq bad parts; then echo "FAIL: a part is bad"; exit 1; fi\n';

export async function until(condition, patienceMs = 30_000) {
  const deadline = Date.now() + patienceMs;
  while (!(await condition())) {
    if (Date.now() > deadline) throw new Error(`Timed out waiting for ${condition}`);
    await sleep(10);
  }
}

const ROOT = 'my project';

/** A run in the background still writes for a moment after it has come to rest, or has been told to end. */
const removeAfterTest = (folder) =>
  onTestFinished(async () => {
    const layout = layoutOf(join(folder, ROOT));
    if (fs.existsSync(join(layout.folder, 'background.log'))) await until(() => !isRunLive(layout));
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });

export function scratchFolder() {
  const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'agentic-flow-test-')));
  removeAfterTest(folder);
  return folder;
}

const inputOf = (lines) => lines.map((line) => `${line}\n`).join('');

export class Project {
  outside = scratchFolder();
  root = join(this.outside, ROOT);
  /** Commands run in workspaces, from which `..` leads elsewhere, so they find the folder above the project by name. */
  env = { ...process.env, ANTHROPIC_API_KEY: KEY, OPENAI_API_KEY: KEY, OUTSIDE: this.outside };
  model = `scripted/${this.outside}/script.json`;
  events = [];
  /** Only the system tests may count on bubblewrap. */
  sandbox = 'off';

  constructor({ tasks = 1, files = {}, script = [], git = true } = {}) {
    const all = { 'plan.md': planOf(tasks), 'test.sh': TEST_SH, 'parts/0.txt': 'zero\n', ...files };
    for (const [path, content] of Object.entries(all)) if (content !== null) this.write(path, content);
    this.script(script);
    if (!git) return;
    this.git('init', '-q', '-b', 'main');
    fs.appendFileSync(this.at('.git/config'), '[user]\nname = Test\nemail = test@example.invalid\n');
    this.commit('Start');
  }

  at = (path) => join(this.root, path);
  has = (path) => fs.existsSync(this.at(path));
  read = (path) => fs.readFileSync(this.at(path), 'utf8');
  edit = (path, before, after) => this.write(path, this.read(path).replace(before, after));
  git = (...args) => execFileSync('git', args, { cwd: this.root, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  script = (script) => fs.writeFileSync(join(this.outside, 'script.json'), JSON.stringify(script));
  hook = (name, body) => this.write(`.git/hooks/${name}`, `#!/bin/sh\n${body}\n`, 0o755);
  changes = () => this.git('status', '--porcelain', '-uall').split('\n').filter(Boolean);
  /** The subjects of the commits since the start, oldest first. */
  commits = () => this.git('log', '--reverse', '--format=%s').split('\n').slice(1);
  filesOf = (commit = 'HEAD') =>
    this.git('show', '--name-only', '--no-renames', '--format=', commit).split('\n').filter(Boolean);
  eventsOf = (type) => this.events.filter((event) => event.type === type);
  warnings = () => this.eventsOf('warning').map(({ message }) => message);

  /** Whether a command passes in a fresh clone. */
  passesInClone(command = 'sh test.sh') {
    const cwd = join(scratchFolder(), 'clone');
    this.git('clone', '-q', '.', cwd);
    return spawnSync('sh', ['-c', command], { cwd }).status === 0;
  }

  write(path, content, mode) {
    fs.mkdirSync(dirname(this.at(path)), { recursive: true });
    fs.writeFileSync(this.at(path), content, { mode });
    // The user of these tests approves the settings that they write themselves.
    if (path === '.agentic/config.json') rememberApproval(this.root, Buffer.from(content));
  }

  commit(message, ...paths) {
    this.git('add', '-A', ...paths);
    this.git('commit', '-q', '--no-verify', '-m', message, ...paths);
  }

  /** `stopAt` interrupts the run as soon as an event that it accepts has been stored. */
  #options({ stopAt, on, ...options }) {
    const interruption = new AbortController();
    const onEvent = (event) => {
      this.events.push(event);
      on?.(event);
      if (stopAt?.(event)) interruption.abort();
    };
    return { cwd: this.root, env: this.env, signal: interruption.signal, onEvent, sandbox: this.sandbox, ...options };
  }

  run = (options = {}) => run(this.#options({ model: this.model, ...options }));
  resume = (options = {}) => resume(this.#options(options));
  status = () => status({ cwd: this.root });

  stored(read) {
    const store = Store.open(this.at('.agentic/state.db'), 'read');
    try {
      return read(store);
    } finally {
      store.db.close();
    }
  }

  conversation = (task = 1, attempt = 1, conversation = 1) =>
    this.stored((store) => store.messages.get({ task, attempt, conversation }));
  /** The judge's conversation. */
  hearing = (task = 1, attempt = 1, conversation = 1) =>
    this.stored((store) => store.messages.get({ task, attempt, role: 'judge', conversation }));
  /** What the tools answered in one attempt. */
  results = (task = 1, attempt = 1) =>
    this.conversation(task, attempt)
      .messages.filter(({ role }) => role === 'result')
      .map(({ text }) => text);

  #withSandbox = (args) =>
    ['run', 'resume', 'doctor'].includes(args[0]) && !args.includes('--sandbox')
      ? [...args, '--sandbox', this.sandbox]
      : args;

  /** Standard input stays open for `type`, unless `input` is all that there is. */
  start(args, env = this.env, input = undefined) {
    const child = spawn(process.execPath, [BIN, ...this.#withSandbox(args)], {
      cwd: this.root,
      env,
      stdio: 'pipe',
    });
    child.stdin.on('error', () => {});
    if (input !== undefined) child.stdin.end(input);
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text;
      });
    }
    const ended = new Promise((done) => child.on('close', (code, signal) => done({ code, signal, ...output })));
    const kill = (signal = 'SIGKILL') => {
      child.kill(signal);
      return ended;
    };
    onTestFinished(() => kill());
    return { pid: child.pid, output, ended, kill, type: (line) => child.stdin.write(`${line}\n`) };
  }

  /** Starts a run, and kills it as soon as there is a file at `path`. */
  async killOnce(path, ...flags) {
    const engine = this.start(['run', '--model', this.model, ...flags]);
    await until(() => this.has(path));
    await engine.kill();
  }

  /** Starts a run in place, and kills it while its tests find the file `path` of an attempt in the checkout. */
  async killInGate(path) {
    const stall = `[ ! -e ${path} ] || [ -e $OUTSIDE/stalled ] || { ps -o pgid= -p $$ > $OUTSIDE/pid; mv $OUTSIDE/pid $OUTSIDE/stalled; exec sleep 600; }`;
    await this.killOnce('../stalled', '--workspace', 'in-place', '--test', `${stall}; sh test.sh`);
    // What is written before the last of the command's processes has died counts as its own.
    const isOfGroup = new RegExp(`^ *${this.read('../stalled').trim()} +[^Z ]`, 'm');
    await until(() => !isOfGroup.test(execFileSync('ps', ['-A', '-o', 'pgid=,stat='], { encoding: 'utf8' })));
  }

  cli = (...args) => this.start(args, this.env, '').ended;
  /** Runs the command with no key, and with lines on its standard input. */
  piped = (lines, ...args) => this.start(args, process.env, inputOf(lines)).ended;

  /** Like `cli`, in this process. */
  command = (...args) => this.#commandLine(args, this.env, '');
  /** Like `piped`, in this process. */
  typed = (lines, ...args) => this.#commandLine(args, process.env, inputOf(lines));

  async #commandLine(args, env, input) {
    const { commandLine } = await import('./command-line.ts');
    return commandLine(this.#withSandbox(args), { cwd: this.root, env, input });
  }
}

/** Has `build` make its project only once for a file of tests. Each later test gets a copy of that, at the same path. */
export function builtOnce(build) {
  let saved: { project; events; copy } | undefined;
  const copyTree = (from, to) => execFileSync('cp', ['-pRP', from, to]);
  return async () => {
    if (!saved) {
      const project = await build();
      const copy = join(fs.mkdtempSync(join(homedir(), 'built-')), 'copy');
      copyTree(project.outside, copy);
      saved = { project, events: [...project.events], copy };
      return project;
    }
    const { project, events, copy } = saved;
    if (fs.existsSync(project.outside)) throw new Error('A test can have only one copy of a project.');
    copyTree(copy, project.outside);
    removeAfterTest(project.outside);
    Object.assign(project, { root: join(project.outside, ROOT), events: [...events] });
    // The index knows the files by their inodes.
    project.git('update-index', '-q', '--refresh');
    return project;
  };
}

export const statuses = ({ tasks }) => tasks.map((task) => task.status);
export const attempts = ({ tasks }) => tasks.map((task) => task.attempts);

/** Accepts the `count`th event of a type. */
export function nth(count, type) {
  let seen = 0;
  return (event) => event.type === type && ++seen === count;
}

/** Whether a process is running. One that has ended but has not been reaped is not. */
export function isRunning(pid) {
  try {
    return !execFileSync('ps', ['-o', 'stat=', '-p', String(pid).trim()], { encoding: 'utf8' })
      .trim()
      .startsWith('Z');
  } catch {
    return false;
  }
}
