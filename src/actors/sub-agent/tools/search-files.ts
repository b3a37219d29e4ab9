import { setImmediate as yieldToSignals } from 'node:timers/promises';
import { z } from 'zod';
import { isNamedBy } from '../../../core/rules/paths.ts';
import { list } from '../../../core/text/wording.ts';
import { listFiles } from '../../../workspace/files/listing.ts';
import { defineTool, type ReadScope, type Tool } from './tool.ts';

const SHOWN_MATCHES = 100;
const SHOWN_PER_FILE = 20;
const SHOWN_PATHS = 40;
const SHOWN_LINE_CHARS = 240;
const FILES_BETWEEN_BREAKS = 200;

const Args = z.object({ query: z.string().min(1).max(1000), path: z.string().nullish() });

export const searchFiles: Tool<ReadScope> = defineTool(
  { name: 'search_files', schema: Args, subject: 'query' },
  async ({ query, path: within }, { scope: { root, git, access, secrets }, step }) => {
    const fold = (text: string): string => (query === query.toLowerCase() ? text.toLowerCase() : text);
    const paths = (await listFiles(root, git, step.signal)).filter(
      (path) => !access.isHidden(path) && (!within || isNamedBy([within], path)),
    );
    const matches: string[] = [];

    for (const [index, path] of paths.entries()) {
      if (matches.length >= SHOWN_MATCHES) {
        matches.push('[… more files not searched; narrow the query or give a path …]');
        break;
      }
      if (index % FILES_BETWEEN_BREAKS === 0) await yieldToSignals(undefined, { signal: step.signal });
      const file = access.read(path);
      if ('denied' in file || !fold(file.text).includes(query)) continue;
      const found = secrets
        .mask(file.text)
        .split('\n')
        .flatMap((line, row) => {
          const column = fold(line).indexOf(query);
          const from = line.length > SHOWN_LINE_CHARS ? Math.max(0, column - SHOWN_LINE_CHARS / 4) : 0;
          return column < 0 ? [] : [`${path}:${row + 1}:${line.slice(from, from + SHOWN_LINE_CHARS)}`];
        });
      const shown = path === within ? SHOWN_MATCHES : SHOWN_PER_FILE;
      matches.push(...found.slice(0, shown));
      if (found.length > shown) matches.push(`[… ${found.length - shown} more in ${path} …]`);
    }

    const named = paths.filter(
      (path) => fold(path).includes(query) || (query.includes('*') && isNamedBy([query, `**/${query}`], path)),
    );
    if (named.length > 0) matches.unshift(`Files with a matching path: ${list(named, SHOWN_PATHS)}`);
    const hint = /[|\\^$[*]/.test(query) ? ' The query is plain text, not a pattern.' : '';
    return { text: matches.join('\n') || `No match.${hint}` };
  },
);
