// Runs a small project's tests from memory, in a thousandth of the time that processes take. The files are really
// evaluated, and only the shell, npm and node:test are stood in for. test/system/gate.test.ts compares it with those.
import assert from 'node:assert';
import { posix } from 'node:path';
import { compileFunction } from 'node:vm';
import { readResults } from '../../src/core/results/runners.ts';

const ROOT = '/project';
const FOUND_BY_NODE = /(^|\/)test\/.*\.js$|[._-]test\.js$/;
/** Node 20 reports the tests that a name pattern leaves out as skipped. Later versions do not report them. */
const REPORTS_FILTERED = process.versions.node.startsWith('20.');

let lastPid = 0;

class Exit {
  constructor(code = 0) {
    this.code = code;
  }
}

/** Loads a file as a process of its own would, and gives its exit code and the tests that it has declared. */
function load(files, entry) {
  const [tests, modules] = [[], new Map()];
  const declare = (directive) => (name, body) => tests.push({ name, body, directive });
  const exit = (code) => {
    throw new Exit(code);
  };
  const process = { pid: ++lastPid, exit };
  const builtIn = {
    test: { test: Object.assign(declare(''), { skip: declare('SKIP'), todo: declare('TODO') }) },
    assert,
    fs: { readFileSync: (path) => files[path] },
  };

  function evaluate(path) {
    if (files[path] === undefined) throw new Error(`Cannot find module '${path}'`);
    if (path.endsWith('.json')) return JSON.parse(files[path]);
    if (!modules.has(path)) {
      const module = { exports: {} };
      const require = (name) => builtIn[name.replace('node:', '')] ?? evaluate(posix.join(path, '..', name));
      modules.set(path, module);
      compileFunction(files[path], ['require', 'module', 'exports', 'process'])(
        require,
        module,
        module.exports,
        process,
      );
    }
    return modules.get(path).exports;
  }

  try {
    evaluate(entry);
    return { code: 0, tests };
  } catch (error) {
    return { code: error instanceof Exit ? error.code : 1, tests: [] };
  }
}

function pointOf({ name, body, directive }) {
  if (directive) return `ok - ${name} # ${directive}`;
  try {
    body();
    return `ok - ${name}`;
  } catch ({ message }) {
    return `not ok - ${name}\n  ---\n  error: ${JSON.stringify(message)}\n  ...`;
  }
}

/** `node --test`, which prints TAP. A file that reports no test stands as one itself. */
function nodeTest(files, words, print) {
  const [, pattern = '', rest] = /^(?:--test-name-pattern[= ](\S+))? ?(.*)$/.exec(words);
  const paths = rest ? rest.split(' ') : Object.keys(files).filter((path) => FOUND_BY_NODE.test(path));
  if (paths.some((path) => files[path] === undefined)) return 1;
  const points = paths.sort().flatMap((path) => {
    const { code, tests } = load(files, path);
    const reported = tests.flatMap((one) =>
      one.name.match(pattern) ? one : REPORTS_FILTERED ? { ...one, directive: 'SKIP' } : [],
    );
    return reported.length > 0 ? reported.map(pointOf) : `${code === 0 ? 'ok' : 'not ok'} - ${ROOT}/${path}`;
  });
  print('TAP version 13', ...points, `1..${points.length}`);
  return Number(points.some((point) => point.startsWith('not ok')));
}

/** Each is given the files, what its pattern captures, and a way to print. It gives an exit code. */
const COMMANDS = [
  [/^(.*) >\/dev\/null$/, (files, command) => simple(files, command, () => {})],
  [/^(.*) \| cat$/, (files, command, print) => shell(files, `${command} || true`, print)],
  [/^node --test ?(.*)$/, nodeTest],
  [/^node (?:--check )?(\S+\.js)$/, (files, path) => load(files, path).code],
  [/^npm test$/, (files, _, print) => shell(files, JSON.parse(files['package.json']).scripts.test, print)],
  [/^sh (\S+)$/, (files, path, print) => shell(files, files[path], print)],
  [/^grep -q (\w+ \S+)$/, (files, words) => Number(!files[words.split(' ')[1]].includes(words.split(' ')[0]))],
  [/^(|true|exit 0|set -e|echo \w+|node --version)$/, () => 0],
];

function simple(files, command, print) {
  const [pattern, run] = COMMANDS.find(([one]) => one.test(command)) ?? assert.fail(`No stand-in for \`${command}\``);
  return run(files, pattern.exec(command)[1], print);
}

/** Commands on lines of their own, or joined by `&&` and `||`. */
function shell(files, script, print) {
  let code = 0;
  for (const step of script.trim().split(/(?=\n| && | \|\| )/)) {
    const [, joint, command] = /^(\n| && | \|\| |)(.*)$/.exec(step);
    if (joint !== (code === 0 ? ' || ' : ' && ')) code = simple(files, command, print);
  }
  return code;
}

/** `files` has each file's text by its path. The output is read as that of any command is. */
export async function runInMemory(files, command) {
  const output = [];
  const exitCode = shell(files, command, (...lines) => output.push(...lines));
  return { exitCode, results: await readResults(output.join('\n').split('\n'), ROOT, () => []) };
}
