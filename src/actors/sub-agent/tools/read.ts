// The tools that only look at the project.

import { join } from 'node:path';
import { setImmediate as yieldToSignals } from 'node:timers/promises';
import { createContext, Script } from 'node:vm';
import { z } from 'zod';
import { messageOf } from '../../../core/errors.ts';
import { isGlob, isNamedBy } from '../../../core/rules/paths.ts';
import { pageOf } from '../../../core/text/excerpt.ts';
import { list } from '../../../core/text/wording.ts';
import { type Denial, refused } from '../../../workspace/files/access.ts';
import { filesBelow, listFiles, listFolder } from '../../../workspace/files/listing.ts';
import { statAt, statByName } from '../../../workspace/files/places.ts';
import { defineTool, type ReadScope, refusal, type Tool, type ToolAnswer } from './tool.ts';

const PAGE_LINES = 600;
const PAGE_CHARS = 30_000;
const LISTED_ENTRIES = 500;

const count = z.coerce.number().int().nullish();

export const readFile: Tool<ReadScope> = defineTool(
  { name: 'read_file', schema: z.object({ path: z.string(), offset: count, limit: count }), subject: 'path' },
  ({ path, offset, limit }, { scope: { root, access } }) => {
    const place = access.toRead(path);
    if ('denied' in place) return refusal(place);
    if (statAt(join(root, place.path))?.isDirectory()) {
      return {
        text: `The folder ${path} holds: ${list(listFolder(root, place.path, access), LISTED_ENTRIES) || 'nothing'}`,
      };
    }

    const file = access.read(path);
    if ('denied' in file) return refusal(file);
    const lines = Math.min(limit && limit > 0 ? limit : PAGE_LINES, PAGE_LINES);
    const { text, first, last, total } = pageOf(file.text, {
      first: Math.max(1, offset ?? 1),
      lines,
      chars: PAGE_CHARS,
    });
    if (total === 0) return { text: `${path} is empty.` };
    if (first > total) return refusal({ denied: 'refused', why: `${path} has only ${total} lines.` });
    const more = last < total ? ` Go on with offset ${last + 1}.` : '';
    return { text: `[${path}, lines ${first}-${last} of ${total}.${more}]\n${text}` };
  },
);

const SHOWN_MATCHES = 100;
const SHOWN_PER_FILE = 20;
const SHOWN_PATHS = 40;
const SHOWN_LINE_CHARS = 240;
const FILES_BETWEEN_BREAKS = 200;
const PATTERN_TIMEOUT_MS = 1000;

/** Gives the column at which each line matches, or -1. */
type Matcher = (lines: readonly string[]) => number[];

function matcherOf(query: string, isRegex: boolean): Matcher {
  const ignoresCase = !/\p{Lu}/u.test(isRegex ? query.replace(/\\./g, '') : query);
  if (!isRegex) return (lines) => lines.map((line) => (ignoresCase ? line.toLowerCase() : line).indexOf(query));
  // A pattern can backtrack for ever, and only a script can be given a time limit.
  const context = createContext({ pattern: new RegExp(query, ignoresCase ? 'i' : '') });
  const script = new Script('lines.map((line) => line.search(pattern))');
  return (lines) => script.runInContext(Object.assign(context, { lines }), { timeout: PATTERN_TIMEOUT_MS });
}

/** The files to search. A place that is asked for is searched even if git ignores it. */
async function filesAt(
  { root, git, access }: ReadScope,
  within: string,
  signal: AbortSignal,
): Promise<{ paths: string[]; skipsIgnored: boolean } | Denial> {
  const isPattern = isGlob(within) && !statAt(join(root, within));
  const place = access.toRead(isPattern ? within.replace(/[^/]*[*?{].*/, '') || '.' : within);
  if ('denied' in place) return place;
  if (!statByName(join(root, place.path))) return access.missing(place.path, within);
  const isWanted = (path: string): boolean =>
    !access.isHidden(path) && isNamedBy(isPattern ? [within, `**/${within}`] : [place.path], path);
  if (place.path.split('/')[0] === '..')
    return { paths: access.siblingsIn(place.path).filter(isWanted), skipsIgnored: true };
  // Git lists a submodule as one entry.
  const expand = (path: string): string[] =>
    statAt(join(root, path))?.isDirectory() ? filesBelow(root, path) : [path];
  const listed = (await listFiles(root, git, signal)).flatMap(expand).filter(isWanted);
  return listed.length > 0 || place.path === ''
    ? { paths: listed, skipsIgnored: !listed.includes(place.path) }
    : { paths: expand(place.path).filter(isWanted), skipsIgnored: false };
}

function matchesIn(path: string, text: string, match: Matcher, most: number): string[] {
  const lines = text.split('\n');
  const found = match(lines).flatMap((column, row) => {
    const line = lines[row] ?? '';
    const from = line.length > SHOWN_LINE_CHARS ? Math.max(0, column - SHOWN_LINE_CHARS / 4) : 0;
    return column < 0 ? [] : [`${path}:${row + 1}:${line.slice(from, from + SHOWN_LINE_CHARS)}`];
  });
  return found.length > most ? [...found.slice(0, most), `[… ${found.length - most} more in ${path} …]`] : found;
}

const SearchArgs = z.object({
  query: z.string().min(1).max(1000),
  path: z.string().nullish(),
  regex: z.boolean().nullish(),
});

async function search(
  { query, path: within, regex }: z.infer<typeof SearchArgs>,
  scope: ReadScope,
  signal: AbortSignal,
): Promise<ToolAnswer> {
  const match = matcherOf(query, regex === true);
  const files = await filesAt(scope, within || '.', signal);
  if ('denied' in files) return refusal(files);
  const { paths, skipsIgnored } = files;
  const [matches, unread]: [string[], string[]] = [[], []];
  for (const [index, path] of paths.entries()) {
    if (matches.length >= SHOWN_MATCHES) {
      matches.push('[… more files not searched; narrow the query or give a path …]');
      break;
    }
    if (index % FILES_BETWEEN_BREAKS === 0) await yieldToSignals(undefined, { signal });
    const file = scope.access.read(path);
    const most = paths.length === 1 ? SHOWN_MATCHES : SHOWN_PER_FILE;
    if (!('denied' in file)) matches.push(...matchesIn(path, scope.secrets.mask(file.text), match, most));
    else if (statAt(join(scope.root, path))) unread.push(path);
  }
  const columns = match(paths);
  const named = paths.filter(
    (path, index) =>
      columns[index] !== -1 || (!regex && query.includes('*') && isNamedBy([query, `**/${query}`], path)),
  );
  if (named.length > 0) matches.unshift(`Files with a matching path: ${list(named, SHOWN_PATHS)}`);
  const caveats = [
    !regex && /[|\\^$[*]/.test(query) && 'The query was taken as plain text; set regex for a pattern.',
    skipsIgnored &&
      'Secrets files and files that git ignores were not searched. Give an ignored folder as the path to search it.',
    unread.length > 0 && `Not searched, being binary, too large or links: ${list(unread)}.`,
    paths.length === 0 && 'No file is at that path.',
  ];
  return { text: matches.join('\n') || ['No match.', ...caveats].filter(Boolean).join(' ') };
}

export const searchFiles: Tool<ReadScope> = defineTool(
  { name: 'search_files', schema: SearchArgs, subject: 'query' },
  (args, { scope, step }) =>
    search(args, scope, step.signal).catch((error: unknown) => {
      if (!/Invalid regular expression|Script execution timed out/.test(messageOf(error))) throw error;
      return refusal(refused(`the pattern cannot be used, so nothing was searched: ${messageOf(error)}`));
    }),
);
