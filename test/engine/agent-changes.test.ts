// What an outside agent leaves in its workspace, with a line of sh for the agent.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { calculator, summaries, TESTS, warnings } from '../support/calculator.ts';
import { attempts, KEY, Project } from '../support/project.ts';
import { planOf } from '../support/replies.ts';

const GOOD = 'echo good > parts/$AGENTIC_FLOW_TASK.txt';
const run = (project, agentCommand, options) =>
  project.run({ agentCommand, model: undefined, maxAttempts: 1, ...options });
const scoped = (files = {}) => new Project({ files: { 'plan.md': planOf(1, () => 'Files: `parts/`'), ...files } });

test('the change set is whatever differs, whatever the agent has done with git', async () => {
  const files = {
    gone: 'x\n',
    'run.sh': 'x\n',
    'crlf.txt': 'a\r\n',
    '.gitattributes': '*.txt text\n',
    '.gitignore': 'out/\n',
  };
  const project = new Project({ files });
  const before = [project.git('for-each-ref', '--format=%(refname)'), project.read('.git/config')];
  const line = `cat /dev/stdin > prompt.txt; git checkout -qb mine; ${GOOD}; git add -A; git commit -qm Mine; git tag v1
    git config user.name Other; echo x > s; git stash -qu; rm gone; chmod +x run.sh; printf 'b\\r\\n' >> crlf.txt
    printf '\\0\\1' > 'né w.bin'; mkdir out node_modules; touch out/a node_modules/b; rm -rf .git; echo Done > /dev/stdout`;
  expect((await run(project, line)).state).toBe('completed');
  expect(project.git('-c', 'core.quotePath=off', 'show', '--name-status', '--format=').split('\n')).toEqual([
    'M\tcrlf.txt',
    'D\tgone',
    'A\tné w.bin',
    'A\tparts/1.txt',
    'A\tprompt.txt',
    'M\trun.sh',
  ]);
  expect([project.read('crlf.txt'), project.read('né w.bin')]).toEqual(['a\r\nb\r\n', '\0\u0001']);
  expect(project.read('prompt.txt')).toContain('The body of part 1.');
  expect([project.git('for-each-ref', '--format=%(refname)'), project.read('.git/config')]).toEqual(before);
  expect([project.commits(), project.changes()]).toEqual([['Write part 1'], []]);
});

test.each([
  ['a file outside the scope', 'echo x > other', 'PLAN_VIOLATION', /other is not among/],
  ['a committed one', 'echo x > other; git add other; git commit -qm x', 'PLAN_VIOLATION', /other is not among/],
  ['the plan', 'echo >> plan.md', 'PLAN_VIOLATION', /is the plan/],
  ['a changed test', 'echo y > test/a.js', 'PLAN_VIOLATION', /none changed/],
  ["the engine's folder", 'mkdir .agentic; echo "*" > .agentic/.gitignore', 'UNSAFE_OPERATION', /belongs to git or/],
  ['a hook', 'echo x >> hooks/pre-push', 'UNSAFE_OPERATION', /git's hooks/],
  ['a link to the outside', 'ln -s ../../.. parts/up', 'UNSAFE_OPERATION', /leads outside/],
  ['a link', 'ln -s 0.txt parts/link', 'ATTEMPTS_EXHAUSTED', /is a link/],
  ['a secrets file', 'echo A=b > parts/.env', 'ATTEMPTS_EXHAUSTED', /may hold secrets/],
  ['a key', 'echo "$OPENAI_API_KEY" > parts/key.txt', 'ATTEMPTS_EXHAUSTED', /holds an API key/],
  ['a repository', 'git init -q parts/inner', 'ATTEMPTS_EXHAUSTED', /repository of its own/],
  ['a huge file', 'head -c 9000000 /dev/zero > parts/big', 'ATTEMPTS_EXHAUSTED', /the limit is/],
  ['too many files', 'cd parts; seq 2001 | xargs touch', 'ATTEMPTS_EXHAUSTED', /The limits are/],
  ['a name that is not text', `touch "parts/$(printf '\\377')"`, 'ATTEMPTS_EXHAUSTED', /not valid UTF-8/],
])('%s is caught before any test runs', async (_, line, code, summary) => {
  const project = scoped({ 'test/a.js': 'x\n', 'hooks/pre-push': '' });
  project.git('config', 'core.hooksPath', 'hooks');
  expect((await run(project, `${GOOD}; ${line}`)).reason.code).toBe(code);
  expect(summaries(project)[0]).toMatch(summary);
  expect([project.eventsOf('tests.ran'), project.commits(), project.changes()]).toEqual([[], [], []]);
  expect(fs.readFileSync(project.at('.agentic/state.db'), 'latin1')).not.toContain(KEY);
});

test('an attempt that strays is told why, and tests may be added anywhere', async () => {
  const project = scoped({ 'test/a.txt': 'x\n' });
  const line = `${GOOD}; grep -q "other is not among" && echo y >> test/a.txt && touch test/b.txt || touch other`;
  expect(attempts(await run(project, line, { maxAttempts: 2 }))).toEqual([2]);
  expect(project.filesOf()).toEqual(['parts/1.txt', 'test/a.txt', 'test/b.txt']);
});

test('protected tests are held to the same gate', async () => {
  const project = calculator({});
  await run(project, `sed -i 's/a + b/a - b/' calc.js; sed -i /test_add/d ${TESTS}`, { strictTests: true });
  expect([summaries(project), project.commits()]).toEqual([[expect.stringContaining('test_add')], []]);
});

test('the gate runs once, in a workspace with all that the checkout has, which is untouched until then', async () => {
  const project = new Project({ files: { '.gitignore': 'dist/\nnode_modules/\n.env\n' } });
  const installed = { 'dist/a': 'a', 'node_modules/m/b': 'b', '.env': 'A=b', mine: 'c' };
  for (const [path, text] of Object.entries(installed)) project.write(path, text);
  const test = `cat ${Object.keys(installed).join(' ')} && ! grep -r evil node_modules && { [ ! -e parts/1.txt ] || [ -e "$OUTSIDE/gated" ] || { touch "$OUTSIDE/gated"; [ ! -e "$OUTSIDE/my project/parts/1.txt" ]; }; }`;
  const line = `[ ! -e .env ] && cat mine && echo evil >> node_modules/m/b && ${GOOD}`;
  expect((await run(project, line, { test })).state).toBe('completed');
  expect([project.eventsOf('tests.ran').length, project.changes()]).toEqual([1, ['?? mine']]);
  expect(project.read('node_modules/m/b')).toBe('b');
});

test("a change to a file that holds the user's work pauses the run, and is kept for afterwards", async () => {
  const project = new Project({ files: { list: 'a\nb\nc\nd\ne\nf\ng\nh\n' } });
  project.edit('list', 'a', 'mine');
  expect((await run(project, `echo i >> list; echo >> "${project.outside}/calls"`)).reason.code).toBe('USER_CHANGES');
  project.git('stash', '-q');
  expect((await project.resume()).state).toBe('completed');
  expect([project.read('list'), project.read('../calls')]).toEqual(['a\nb\nc\nd\ne\nf\ng\nh\ni\n', '\n']);
});

test('set-up runs in the workspace, again after a crash, and never in the checkout', async () => {
  const project = new Project({
    files: { '.gitignore': 'installed\n', 'test.sh': '[ ! -e wanted ] || cmp wanted installed' },
  });
  const setup = [{ run: 'cp wanted installed', when: ['wanted'] }];
  await run(project, 'echo a > wanted', { setup, stopAt: ({ type }) => type === 'setup.ran' });
  expect(project.has('installed')).toBe(false);
  expect((await project.resume()).state).toBe('completed');
  expect([project.has('installed'), project.eventsOf('tests.ran').length]).toEqual([false, 1]);
});

test.each([
  ['with its manifest', 'echo 2 > Cargo.toml;'],
  ['alone', ''],
])('a lock file that the agent has changed %s is installed, tested and kept', async (_, line) => {
  const files = {
    'Cargo.toml': '1',
    'Cargo.lock': '1',
    '.gitignore': 'installed\n',
    'test.sh': 'cmp Cargo.lock installed',
  };
  const project = new Project({ files });
  project.write('installed', '1');
  expect((await run(project, `${line} echo 2 > Cargo.lock`, { setup: ['cp Cargo.lock installed'] })).state).toBe(
    'completed',
  );
  expect([project.git('show', 'HEAD:Cargo.lock'), project.read('installed')]).toEqual(['2', '1']);
});

test("a failing attempt's tests cannot write to the checkout's dependencies", async () => {
  const project = new Project({
    files: { '.gitignore': 'node_modules/\n', 'test.sh': '[ ! -e more.sh ] || sh more.sh' },
  });
  project.write('node_modules/m/index.js', 'whole');
  expect((await run(project, `echo 'echo broken > node_modules/m/index.js; false' > more.sh`)).state).toBe('halted');
  expect(project.read('node_modules/m/index.js')).toBe('whole');
});

test("neither the tests' own output nor tidying up is part of the change", async () => {
  const project = new Project({ tasks: 2, files: { 'test.sh': 'date +%N > coverage.txt', list: 'a\n' } });
  project.write('notes', 'mine');
  project.write('list', 'mine\n');
  expect((await run(project, `git stash -qu; git clean -qfd; sh test.sh; ${GOOD}`)).state).toBe('completed');
  expect([project.filesOf('HEAD~'), project.filesOf(), project.read('notes')]).toEqual([
    ['parts/1.txt'],
    ['parts/2.txt'],
    'mine',
  ]);
});

test('tests that cannot pass in any workspace judge the work in place, if the user says so', async () => {
  const project = new Project({ files: { 'test.sh': 'cat ../beside' } });
  project.write('../beside', '');
  expect((await run(project, GOOD, { workspace: 'in-place' })).state).toBe('completed');
});

test.each([
  ['several jobs', { jobs: 3 }, () => 'Depends: none', 3],
  ['--no-commit', { commit: false }, () => '', 0],
])('it works with %s', async (_, options, fields, commits) => {
  const project = new Project({ files: { 'plan.md': planOf(3, fields) } });
  expect((await run(project, `ls parts > parts/$AGENTIC_FLOW_TASK.txt`, options)).state).toBe('completed');
  expect([project.commits().length, warnings(project)]).toEqual([commits, '']);
  expect(project.read('parts/3.txt')).toContain(commits ? '0.txt' : '2.txt');
});

test('a project below the top of its repository keeps the agent in it', async () => {
  const project = new Project({ files: { 'app/plan.md': planOf(2), 'app/test.sh': '', 'app/parts/0.txt': '' } });
  const status = await run(project, `${GOOD}; [ $AGENTIC_FLOW_TASK = 1 ] || touch ../other`, {
    cwd: project.at('app'),
  });
  expect([status.reason.code, project.filesOf()]).toEqual(['UNSAFE_OPERATION', ['app/parts/1.txt']]);
});

test('a write straight to the checkout is warned of, and not committed', async () => {
  const project = new Project();
  await run(project, `${GOOD}; touch "${project.root}/stray"`);
  expect([warnings(project), project.filesOf()]).toEqual([expect.stringContaining('stray changed'), ['parts/1.txt']]);
});

test.each([
  ['no-such-program', 'AGENT_UNAVAILABLE'],
  ['echo "Not logged in · Please run /login"; exit 1', 'LOGIN_NEEDED'],
  ['echo "Usage limit reached"; echo "Giving up"; exit 1', 'ATTEMPTS_EXHAUSTED'],
  ['echo "Usage limit reached" >/dev/stderr; exit 1', 'QUOTA_EXCEEDED'],
  ['cat', 'TASKS_WAITING'],
])('`%s` ends in %s', async (line, code) => {
  const project = new Project();
  expect((await run(project, line)).reason.code).toBe(code);
  expect(summaries(project).join()).not.toContain('Stopped to ask');
});

test('outside git an agent is refused', async () => {
  await expect(run(new Project({ git: false }), GOOD)).rejects.toThrow(/needs a git repository/);
});
