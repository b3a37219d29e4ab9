import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { extname } from 'node:path';
import { reply, type Visit } from '../loopback.ts';

const TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
};

/** Answers with one of a page's built files, which are all that is ever read from the disk for a browser. */
export function serveAsset({ response, path }: Visit, page: 'inspector' | 'bridge'): void {
  const name = path === '' ? `${page}.html` : path;
  if (![`${page}.html`, `${page}.js`, 'inspector.css', 'icon.svg'].includes(name))
    reply(response, 404, 'text/plain', 'There is no such page.\n');
  else
    reply(
      response,
      200,
      TYPES[extname(name)] ?? '',
      readFileSync(createRequire(import.meta.url).resolve(`#page/${name}`)),
    );
}
