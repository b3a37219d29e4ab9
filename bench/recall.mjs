// `REPOSITORY=PATH npm run bench -- recall`: how many of a commit's files are among the first ten that its message finds.
// Each commit is judged on the tree and the history before it.
import { execFileSync } from 'node:child_process';
import { SearchIndex } from '../dist/src/llm/retrieval/search-index.js';
import { report } from './measure.mjs';

const COMMITS = 300;
const EARLIER_COMMITS = 1000;
const FIRST = 10;
const COMMON = new Set('the and for with that this from into are was when not use add fix update remove'.split(' '));

const gitIn = (cwd) => (args, input) => execFileSync('git', args, { cwd, input, maxBuffer: 2 ** 30 });

/** The main line's commits, oldest first. A merge counts as one change. */
function historyOf(git) {
  const log = [
    'log',
    '--first-parent',
    '-m',
    '--raw',
    '--no-abbrev',
    '--no-renames',
    '--reverse',
    '--format=%x01%an%x02%B%x02',
  ];
  return String(git(['-c', 'core.quotePath=false', ...log]))
    .split('\x01')
    .slice(1)
    .map((entry) => {
      const [author, body, raw] = entry.split('\x02');
      const files = Array.from(raw.matchAll(/^:\d+ (\d+) \w+ (\w+) (\w)\t(.*)$/gm), ([, mode, blob, status, path]) => ({
        mode,
        blob,
        status,
        path,
      }));
      return { author, files, message: body.replace(/^[\w-]+-by:.*|^Merge pull request.*/gim, '').trim() };
    });
}

/** A task is a change that a person made and described, to between one and ten files that were there. */
const answerOf = ({ files }) => files.flatMap(({ status, path }) => (status === 'A' ? [] : [path]));
const isTask = (commit) =>
  !/\[bot]/.test(commit.author) &&
  !/^(merge|bump|release|start version)/i.test(commit.message) &&
  commit.message !== '' &&
  commit.files.length <= FIRST &&
  answerOf(commit).length > 0;

/** The files that hold the most of the message's words, and then hold them most often. */
function byKeywords(texts, message) {
  const words = [...new Set(message.toLowerCase().match(/\w{3,}/g))].filter((word) => !COMMON.has(word));
  const scored = [...texts].map(([path, { lower }]) => {
    const counts = words.map((word) => lower.split(word).length - 1);
    return { path, score: counts.filter(Boolean).length * 1e6 + counts.reduce((sum, count) => sum + count, 0) };
  });
  return scored.sort((a, b) => b.score - a.score).slice(0, FIRST);
}

/** Walks through the history, and calls `judge` before each of its last tasks. */
function replay(repository, judge) {
  const git = gitIn(repository);
  const history = historyOf(git);
  const start = history.indexOf(history.filter(isTask).at(-COMMITS));
  const [searchIndex, texts, pending] = [new SearchIndex(), new Map(), new Map()];
  for (const [index, commit] of history.entries()) {
    if (index >= start && isTask(commit)) {
      for (const [path, { status, mode, blob }] of pending) {
        const bytes = status === 'D' || !mode.startsWith('100') ? undefined : git(['cat-file', 'blob', blob]);
        searchIndex.set(path, bytes);
        if (bytes && !bytes.includes(0))
          texts.set(path, { text: String(bytes), lower: `${path}\n${bytes}`.toLowerCase() });
        else texts.delete(path);
      }
      pending.clear();
      judge({ searchIndex, texts, message: commit.message, answer: answerOf(commit) });
    }
    for (const file of commit.files) pending.set(file.path, file);
    if (index >= start - EARLIER_COMMITS)
      searchIndex.noteChange({ message: commit.message, paths: commit.files.map(({ path }) => path) });
  }
}

export default function recall() {
  const { REPOSITORY: repository } = process.env;
  if (!repository) return console.log('recall: set REPOSITORY to a clone with at least 300 commits to measure it');
  const sums = { ours: 0, keywords: 0 };
  replay(repository, ({ searchIndex, texts, message, answer }) => {
    const share = (found) => found.filter(({ path }) => answer.includes(path)).length / answer.length / COMMITS;
    sums.ours += share(searchIndex.find(message, [], (path) => texts.get(path)?.text ?? '', FIRST));
    sums.keywords += share(byKeywords(texts, message));
  });
  report(
    'recall in the first 10 files',
    sums.ours * 100,
    { atLeast: 70, unit: '%' },
    `keyword search: ${(sums.keywords * 100).toFixed(1)}%`,
  );
}
