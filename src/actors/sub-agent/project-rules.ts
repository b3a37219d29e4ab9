// The rules that a project has written down for coding agents: AGENTS.md and CLAUDE.md, in any of its folders.
import { posix } from 'node:path';
import { headOf } from '../../core/text/excerpt.ts';
import { renderPrompt } from '../../llm/prompts.ts';
import { RULES_FILES } from '../../workspace/files/documents.ts';
import { foldersAbove, isInstalled } from '../../workspace/files/places.ts';
import type { StoreScope } from '../shared/scope.ts';
import type { ReadScope } from './tools/tool.ts';

const MAX_FOLDERS = 50;
const MIN_CHARS = 1500;

type RulesFile = { path: string; text: string };

/** The rules that hold for `paths`, from the repository's top down. A file that only repeats or imports another is left out. */
export function rulesFor({ root, git, access }: ReadScope, paths: readonly string[]): RulesFile[] {
  const above = (git?.prefix ?? '')
    .split('/')
    .slice(1)
    .map((_, depth) => '../'.repeat(depth + 1))
    .reverse();
  const places = paths.map((path) => posix.normalize(path.replace(/[^/]*[*?{].*/, '')).replace(/\/$/, ''));
  const isOwn = (chain: string[]): boolean => !chain.some((folder) => isInstalled(posix.join(root, folder)));
  const chains = places.filter((path) => !path.startsWith('/')).map((path) => [...foldersAbove(path).reverse(), path]);
  const folders = [...new Set([...above, '.', '.claude', ...chains.filter(isOwn).flat()])].slice(0, MAX_FOLDERS);
  const files = folders.flatMap((folder) =>
    RULES_FILES.flatMap((name) => {
      const file = access.read(posix.join(folder, name));
      return 'denied' in file || /^(@\S+)?$/.test(file.text.trim()) ? [] : { ...file, text: file.text.trim() };
    }),
  );
  return files.filter(({ text }, index) => files.findIndex((other) => other.text === text) === index);
}

export const rulesForTask = (scope: ReadScope & StoreScope, task: number): RulesFile[] =>
  rulesFor(scope, scope.store.tasks.get(task).spec.files);

export const renderRules = (files: readonly RulesFile[], roomChars: number): string =>
  renderPrompt('rules', {
    files: files.map(({ path, text }) => ({
      path,
      text: headOf(text, Math.max(MIN_CHARS, Math.floor(roomChars / files.length))),
    })),
  });

/** The line that stands above a file's rules wherever they are shown. */
const headingOf = ({ path }: RulesFile): string => renderRules([{ path, text: '' }], 0).split('\n')[0] ?? '';

/** The rules for `path` that a conversation has not been shown yet. */
export const unseenRulesFor = (scope: ReadScope, path: string, conversation: string): RulesFile[] =>
  rulesFor(scope, [path]).filter((file) => !conversation.includes(headingOf(file)));
