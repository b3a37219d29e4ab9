import {
  blockAfter,
  isScriptName,
  nameOf,
  noResults,
  type Reader,
  type Runner,
  SCRIPT_TESTS,
  testFailure,
} from './results.ts';

const ENTRY = /^( *)([▶✔✖﹣⚠]) (.*?)( \([\d.]+ms\))?( # .*)?$/;

/** The `spec` reporter of node:test. A group opens with ▶ and closes with its own result. */
const readNodeSpec: Reader = (lines) => {
  if (!lines.some((line) => /^ℹ tests \d+$/.test(line))) return undefined;
  const results = noResults();
  const groups: { title: string; failedBefore: number }[] = [];
  const recap = lines.indexOf('✖ failing tests:');
  const detailsOf = (index: number): string[] =>
    blockAfter(lines, index, (line) => /^\S/.test(line) || ENTRY.test(line));
  let isRecap = false;
  let lastEntry = -1;

  for (const [index, line] of lines.entries()) {
    if (line === '✖ failing tests:' || line.startsWith('> ')) isRecap = line.startsWith('✖');
    const [, indent = '', mark, title = '', time, directive] = ENTRY.exec(line) ?? [];
    if (isRecap || !mark) continue;
    const [printed, depth] = [lines.slice(lastEntry + 1, index), indent.length / 2];
    lastEntry = index;
    const [closed] = groups.splice(depth);
    const group = closed?.title === title ? closed : undefined;
    const name = nameOf(...groups.map((one) => one.title), title);
    const isFile = depth === 0 && isScriptName(title);
    if (mark === '▶' && !time) groups.push({ title, failedBefore: results.failed.length });
    else if (directive || mark === '﹣' || mark === '⚠') results.skipped.push(name);
    else if (mark === '✔' && !group) results.passed.push(name);
    else if (mark === '✖' && (!group || group.failedBefore === results.failed.length)) {
      const again = recap < 0 ? -1 : lines.indexOf(line.trim(), recap);
      results.failed.push(testFailure(name, isFile ? printed : detailsOf(again < 0 ? index : again), isFile));
    }
  }
  return results;
};

export const nodeTest: Runner = { read: readNodeSpec, command: /^node( --\S+)* --test( --\S+)*$/, files: SCRIPT_TESTS };
