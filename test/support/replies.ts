// Builds plans, and scripts for the scripted model.

export const call = (tool, args) => ({ tool, args });
export const runTests = (command) => call('run_tests', { command });
export const shell = (command) => call('run_command', { command });
export const patch = (path, ...diff) => call('apply_patch', { path, diff: diff.join('\n') });
export const create = (path, ...lines) =>
  patch(path, '--- /dev/null', `+++ b/${path}`, '@@', ...lines.map((line) => `+${line}`));
export const replace = (path, before, after) => patch(path, '@@', `-${before}`, `+${after}`);
export const remove = (path) => patch(path, `--- a/${path}`, '+++ /dev/null');
export const rename = (from, to) => patch(from, `--- a/${from}`, `+++ b/${to}`);

/** A reply for each call or list of calls, and then a report. `at` is a task's number, or `{ task, attempt }`. */
export function replies(at, ...turns) {
  const place = typeof at === 'number' ? { task: at } : at;
  return [...turns.map((calls) => ({ ...place, calls: [calls].flat() })), { ...place, text: 'It is done.' }];
}

export const range = (count) => Array.from({ length: count }, (_, index) => index + 1);

export const planOf = (count, fields = (_number) => '') =>
  `# Parts\n\nTest: \`sh test.sh\`\n\n${range(count)
    .map((n) => `## Task ${n}: Write part ${n}\n\n${fields(n)}\n\nThe body of part ${n}.\n`)
    .join('\n')}`;

export const writeParts = (count) => range(count).flatMap((n) => replies(n, create(`parts/${n}.txt`, 'good')));

/** The judge's reply. `at` is as above. */
const ruling = (at, text) => ({ ...(typeof at === 'number' ? { task: at } : at), role: 'judge', text });
export const grants = (at, quote) => ruling(at, `RULING: yes\nQUOTE: ${quote}`);
export const refuses = (at, reason = 'Nobody asked for that.') => ruling(at, `RULING: no\n${reason}`);
