import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isApproved } from '../../src/core/plan/plan.ts';
import { createDurableActor, idempotencyKey } from '../../src/durable/index.ts';
import { Database } from '../../src/persistence/database.ts';
import { migrate } from '../../src/persistence/migrations.ts';
import { startGitHub } from '../support/github.ts';
import { attempts, Project, scratchFolder } from '../support/project.ts';
import { range } from '../support/replies.ts';
import { FORMATS, RELEASED } from './released.mjs';
import { shapes } from './shape.mjs';
import { storedMachine } from './stored-machine.mjs';

const SHAPES = await shapes((name) => import(/* @vite-ignore */ `../../${name}.ts`));

const fixturesOf = (kind) =>
  readdirSync(FORMATS, { recursive: true }).filter((name) => name.startsWith(`${kind}/`) && name.endsWith('.tgz'));

function unpacked(name) {
  const project = new Project({ git: false, files: { 'test.sh': null, 'parts/0.txt': null } });
  execFileSync('tar', ['xzf', join(FORMATS, name), '--no-same-owner'], { cwd: project.root });
  return project;
}

test.each(Object.entries(SHAPES))(
  'the tables and machines of a %s change only together with its format',
  (kind, shape) => {
    const advice = 'Add a migration to that store, and then run "npm run fixtures".';
    const versions = readdirSync(join(FORMATS, kind)).map(Number);
    expect(
      versions.sort((a, b) => a - b),
      advice,
    ).toEqual(range(shape.version));
    expect(shape, advice).toEqual(JSON.parse(readFileSync(`${FORMATS}/${kind}/${shape.version}/shape.json`, 'utf8')));
  },
);

test.each(fixturesOf('guide'))('the stored guide %s takes up at its stage', async (name) => {
  expect((await unpacked(name).piped([], 'guide', 'plan.md')).stdout).toContain('Stage 2 of 2');
});

test.each(fixturesOf('todo'))('the stored list %s has its items, its history and its next id', async (name) => {
  const { stdout } = await unpacked(name).piped(['redo', 'add four', 'list'], 'todo');
  expect(stdout).toContain('1. [x] one\n2. [ ] zwei\n4. [ ] four\n');
});

test.each(fixturesOf('draft'))('the stored draft %s goes on to its plan', async (name) => {
  const project = unpacked(name);
  expect([(await project.cli('plan')).code, project.read('drafted.md')]).toEqual([0, project.read('plan.md')]);
});

test.each(fixturesOf('instances'))(
  'the stored instance %s goes on with its key, timer, child and event',
  async (name) => {
    const project = unpacked(name);
    const machine = storedMachine(async ({ self }) => idempotencyKey(self));
    const actor = await createDurableActor(machine, { file: project.at('instances.db'), id: 'one' });
    expect(await actor.result).toEqual([new TypeError('kept'), undefined, { $durable: 1 }, project.read('key')]);
  },
);

test('the examples of released formats are as they were released, and cannot be made again', () => {
  const made = spawnSync(process.execPath, ['test/upgrades/make-fixtures.mjs', 'todo'], { encoding: 'utf8' });
  expect([made.status, made.stderr]).toEqual([1, expect.stringContaining('todo store is released')]);
  const sumOf = (name) =>
    createHash('sha256')
      .update(readFileSync(join(FORMATS, name)))
      .digest('hex');
  expect(Object.fromEntries(Object.keys(RELEASED).map((name) => [name, sumOf(name)]))).toEqual(RELEASED);
});

/** What each kind of stored run ends with, where that is not as usual. */
const USUAL = { attempts: [2, 1], commits: ['One', 'Two'], files: ['one.txt', 'plan.md', 'two.txt'], messages: 12 };
const ENDINGS = {
  agent: { messages: 3 },
  // The last is the closing review's.
  review: { messages: 17 },
  judge: { attempts: [2, 2], messages: 15 },
  setup: { files: ['one.lock', ...USUAL.files] },
  decision: { attempts: [2, 2], commits: ['One', 'Rewind to before task 2: Two', 'Two', 'Two'], messages: 16 },
};

test.each(fixturesOf('run'))('the stored run %s is read, and resumes to its end', async (name) => {
  const project = unpacked(name);
  expect((await project.status()).state).toBe(/paused|halted|completed/.exec(name)?.[0] ?? 'interrupted');
  const status = await project.resume({ maxAttempts: 2, step: false });
  const warnings = project
    .warnings()
    .filter((text) => !(name.includes('setup') && text.includes('one.lock || :` there')));
  expect([status.state, project.changes(), warnings]).toEqual(['completed', [], []]);
  expect({
    attempts: attempts(status),
    commits: project.git('log', '--reverse', '--format=%s', status.branch).split('\n').slice(1).sort(),
    files: project.git('ls-tree', '--name-only', status.branch).split('\n'),
    messages: project.stored(({ db }) => db.all('SELECT * FROM messages').length),
  }).toEqual({ ...USUAL, ...ENDINGS[/(\w+)-[\w-]+\.tgz/.exec(name)?.[1]] });
});

test.each(fixturesOf('run').filter((name) => name.includes('pull-request')))(
  'the stored run %s keeps to that one',
  async (name) => {
    const project = unpacked(name);
    const [forge, { runId, pullRequest }] = [await startGitHub(project), await project.status()];
    const where = { head: { ref: `agentic/${runId}` }, base: { ref: 'main' }, user: { login: 'bot' } };
    forge.state.pulls.push({ number: pullRequest.number, html_url: pullRequest.url, state: 'open', ...where });
    await forge.merge();
    expect((await project.command('pr')).code).toBe(0);
    expect((await project.status()).pullRequest).toEqual({ ...pullRequest, state: 'merged' });
  },
);

test("a hint of format 2 is still a person's words, unless an MCP client gave it", () => {
  const project = unpacked('run/2/halted.tgz');
  const db = new Database(project.at('.agentic/state.db'), 'write');
  db.exec("UPDATE tasks SET hint = 'A hint.', isHintAnAgents = key = 2");
  db.close();
  expect(project.stored(({ hints }) => [1, 2].map((task) => hints.of(task).length))).toEqual([1, 0]);
});

test.each(['filesMissing', 'claimUnsupported'])(
  'an attempt of format 2 that is failing for %s goes on',
  async (kind) => {
    const project = unpacked('run/2/discarding.tgz');
    const db = new Database(project.at('.agentic/state.db'), 'write');
    db.run("UPDATE snapshot SET json = replace(json, 'testsFailed', ?)", kind);
    db.close();
    expect(attempts(await project.resume())).toEqual([2, 1]);
  },
);

/** Changes a stored run of format 2 before anything has opened it. */
function editedFormat2(name, sql) {
  const project = unpacked(`run/2/${name}.tgz`);
  const db = new Database(project.at('.agentic/state.db'), 'write');
  db.exec(sql);
  db.close();
  return project;
}

test('what format 2 kept only in sentences is still told', async () => {
  const summary = 'Success; it did not touch a.js; flaky: x';
  const project = editedFormat2(
    'completed',
    `UPDATE attempts SET summary = '${summary}', suspectDiff = '--- a/a.test.js\n+++ b/a.test.js\n' WHERE task = 2;
    UPDATE attempts SET summary = 'Success, and later rewound', outcome = 'rewound' WHERE task = 1 AND attempt = 2`,
  );
  expect((await project.status()).cautions.map(({ text }) => text)).toEqual(
    expect.arrayContaining(['Edited a.test.js.', 'It did not touch a.js.']),
  );
  expect((await project.cli('show', '1')).stdout).toMatch(/Attempt 2: Success, and later rewound$/m);
  const [{ text }] = (await unpacked('run/2/halted.tgz').status()).needs;
  expect(text).toMatch(/^`! grep/);
});

test("a closing review's follow-up of format 2 is still no person's words", () => {
  const project = editedFormat2(
    'completed',
    `UPDATE tasks SET spec = json_set(spec, '$.isFollowUp', json('true')), title = iif(key = 1, 'Mine', 'Review finding: A');
    UPDATE run SET json = json_set(json, '$.followUps', json('["Mine", "Review finding: A"]'))`,
  );
  project.stored(({ tasks, run }) => {
    expect(tasks.all().map(({ spec }) => isApproved(spec))).toEqual([true, false]);
    expect(run.get().followUps.map(({ isUnapproved }) => isUnapproved)).toEqual([false, true]);
  });
});

test('an edit that the user has made to a file of an attempt in place of format 2 is left alone', async () => {
  const project = unpacked('run/2/inPlace-testing.tgz');
  project.write('one.txt', 'bad\nmine\n');
  expect([(await project.resume()).reason.code, project.read('one.txt')]).toEqual(['USER_CHANGES', 'bad\nmine\n']);
});

test('migrations run in order from the stored format, all or none, and also on a copy for a reader', () => {
  const db = new Database(join(scratchFolder(), 'old.db'), 'write');
  db.exec("CREATE TABLE t (steps TEXT); INSERT INTO t VALUES (''); PRAGMA user_version = 2");
  const steps = ['a', 'b', 'c'].map((letter) => (store) => store.run('UPDATE t SET steps = steps || ?', letter));
  const look = (store) => [store.version, store.get('SELECT steps FROM t').steps];

  expect(() => migrate(db, [...steps, (store) => store.exec('nonsense')])).toThrow(/syntax/);
  const copy = db.copyInMemory();
  migrate(copy, steps);
  expect([look(db), look(copy)]).toEqual([
    [2, ''],
    [4, 'bc'],
  ]);
});
