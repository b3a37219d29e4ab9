import { expect, test } from 'vitest';
import { apiOf, plainKindOf, repositoryAt } from '../../../src/core/pull-request/origin.ts';

test.each([
  ['git@github.com:a/b.git', 'github', 'https://api.github.com/'],
  ['https://user:secret@github.com/a/b/', 'github', 'https://api.github.com/'],
  ['ssh://git@ssh.github.com:443/a/b.git', 'github', 'https://api.github.com/'],
  ['https://firm.ghe.com/a/b', 'github', 'https://api.firm.ghe.com/'],
  ['https://codeberg.org/a/b.git', 'gitea', 'https://codeberg.org/api/v1'],
  ['https://example.org:8443/git/a/b.git', undefined, 'https://example.org:8443/git/api/v1'],
  ['https://github.com.example.org/a/b', undefined, 'https://github.com.example.org/api/v1'],
  ['https://github.com@example.org/a/b', undefined, 'https://example.org/api/v1'],
])('%s is of the kind %s, and its API is %s', (url, kind, api) => {
  const { site, owner, repo } = repositoryAt(url);
  expect([plainKindOf(site), apiOf(kind ?? 'gitea', site).href, owner, repo]).toEqual([kind, api, 'a', 'b']);
});

test.each(['', '/srv/a/b.git', '../a/b', 'file:///srv/a/b.git', 'host:b.git', 'ext::sh -c a/b'])(
  '%j is no forge',
  (url) => expect(repositoryAt(url)).toBeUndefined(),
);
