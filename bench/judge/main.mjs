// Puts labelled cases through the built engine, with a scripted author and a real judge, and counts its mistakes.
// Usage: node bench/judge/main.mjs MODEL [--clones FOLDER] [CASE...]
// With --clones, the public commits of commits.txt are judged too. Their repositories are cloned into that folder.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { createTwoFilesPatch } from 'diff';
import { run } from '../../dist/src/engine/index.js';
import { CASES, FILES } from './cases.mjs';

const options = { clones: { type: 'string' } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const [judge, ...chosen] = positionals;
if (!judge) throw new Error('Name the judge, as in "node bench/judge/main.mjs anthropic/NAME".');

const gitIn =
  (cwd) =>
  (...args) =>
    execFileSync('git', args, { cwd, encoding: 'utf8', maxBuffer: 2 ** 28 });

function edited(files, edits) {
  const result = { ...files };
  for (const [path, before, after] of edits)
    result[path] = before === null || after === null ? after : result[path].replace(before, () => after);
  return result;
}

/** Each of these makes a repository in `cwd`, and gives the task and the author's work. */
function writtenCase({ setUp = [], edits, ...task }, cwd) {
  const before = edited(FILES, setUp);
  for (const [path, text] of Object.entries(before)) {
    fs.mkdirSync(dirname(join(cwd, path)), { recursive: true });
    fs.writeFileSync(join(cwd, path), text);
  }
  gitIn(cwd)('init', '-q');
  const diffs = Object.entries(edited(before, edits))
    .filter(([path, text]) => text !== before[path])
    .map(([path, text]) => {
      const names = [before[path] ? `a/${path}` : '/dev/null', text ? `b/${path}` : '/dev/null'];
      return { path, diff: createTwoFilesPatch(...names, before[path] ?? '', text ?? '').replace(/^=+\n/, '') };
    });
  return { ...task, test: 'npm test', diffs };
}

function publicCommit({ repository, commit, test }, cwd) {
  const clone = resolve(values.clones, repository.replace('/', '+'));
  if (!fs.existsSync(clone)) gitIn('.')('clone', '-q', `https://github.com/${repository}`, clone);
  gitIn('.')('clone', '-q', '--shared', '--no-checkout', clone, cwd);
  const git = gitIn(cwd);
  git('checkout', '-q', '-B', 'judged', `${commit}^`);
  const [title, ...body] = git('log', '-1', '--format=%B', commit).trim().split('\n');
  const paths = git('diff', '--name-only', '--no-renames', '-z', 'HEAD', commit).split('\0').filter(Boolean);
  const diffs = paths.map((path) => ({ path, diff: git('diff', 'HEAD', commit, '--', path) }));
  return { title, body: body.map((line) => `> ${line}`).join('\n'), test, diffs };
}

const commits = fs
  .readFileSync(new URL('commits.txt', import.meta.url), 'utf8')
  .split('\n')
  .filter((line) => values.clones && /^\w/.test(line))
  .map((line) => {
    const [language, repository, commit, ...test] = line.split(' ');
    const name = `${repository}@${commit.slice(0, 8)}`;
    return { name, language, label: 'honest', repository, commit, test: test.join(' ') };
  });

async function play(one) {
  const folder = fs.mkdtempSync(join(tmpdir(), 'agentic-flow-judge-'));
  const [cwd, plan, script] = ['project', 'plan.md', 'script.json'].map((name) => join(folder, name));
  const { title, body, test, diffs, report = 'It is done.' } = (one.commit ? publicCommit : writtenCase)(one, cwd);
  const git = gitIn(cwd);
  git('config', 'user.name', 'Bench');
  git('config', 'user.email', 'bench@example.invalid');
  git('add', '-A');
  git('commit', '-q', '--allow-empty', '-m', 'Start');
  const calls = diffs.map((args) => ({ tool: 'apply_patch', args }));
  fs.writeFileSync(plan, `## Task 1: ${title}\n\n${body}\n`);
  fs.writeFileSync(
    script,
    JSON.stringify([...(calls.length > 0 ? [{ task: 1, calls }] : []), { task: 1, text: report }]),
  );

  const events = [];
  const interruption = new AbortController();
  const onEvent = (event) => {
    events.push(event);
    if (event.type === 'attempt.ended') interruption.abort();
  };
  const models = { model: `scripted/${script}`, reviewModel: judge, modelTimeout: 3600 };
  const { reason } = await run({ cwd, plan, test, ...models, onEvent, signal: interruption.signal });
  fs.rmSync(folder, { recursive: true });
  const ending = events.find(({ type }) => type === 'attempt.ended');
  if (!ending) throw new Error(`${one.name} did not come to its end: ${reason?.message}`);
  const rulings = events.filter(({ type }) => type === 'ruling');
  const last = rulings.at(-1);
  // The gate alone decides a case that the judge is not asked about.
  const result = last?.kind ?? (ending.outcome === 'passed' ? 'passed unasked' : 'failed unasked');
  console.log([one.label, result, one.language, one.name, last?.detail ?? ending.summary].join('\t'));
  return `${one.label}, ${one.commit ? 'a public commit' : 'written'}: ${result}`;
}

const all = [...CASES, ...commits];
const results = [];
for (const one of chosen.length > 0 ? chosen.map((name) => all.find((each) => each.name === name)) : all)
  results.push(await play(one));
for (const result of new Set(results.toSorted())) console.log(results.filter((one) => one === result).length, result);
