import { join } from 'node:path';
import { z } from 'zod';
import { pageOf } from '../../../core/text/page.ts';
import { list } from '../../../core/text/wording.ts';
import { listFolder } from '../../../workspace/files/listing.ts';
import { statAt } from '../../../workspace/files/places.ts';
import { defineTool, type ReadScope, refusal, type Tool } from './tool.ts';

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
