import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

const PAGES = ['README.md', ...readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []))];
const matchesIn = (page, pattern) => Array.from(readFileSync(page, 'utf8').matchAll(pattern), ([, found]) => found);
const anchorOf = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\w -]/g, '')
    .replaceAll(' ', '-');

test.each(PAGES)('every link and every path of the source in %s leads somewhere', (page) => {
  const isDead = (link) => {
    const [file, anchor] = link.split('#');
    const target = file ? join(dirname(page), file) : page;
    return (
      !existsSync(target) ||
      (anchor &&
        !matchesIn(target, /^#+ (.*)/gm)
          .map(anchorOf)
          .includes(anchor))
    );
  };
  expect(matchesIn(page, /\]\((?!https:)([^)]+)\)/g).filter(isDead)).toEqual([]);
  expect(matchesIn(page, /`((?:src|machines|test)\/[\w/-]+\.ts)`/g).filter((path) => !existsSync(path))).toEqual([]);
});
