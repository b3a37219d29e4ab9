// The calls and the replies that GitHub and Gitea have in common.
import { z } from 'zod';
import type { Comment } from '../core/pull-request/comments.ts';
import type { Api } from './api.ts';
import type { Check, Forge, PullRequest } from './forge.ts';

export const Text = z
  .string()
  .nullish()
  .transform((text) => text ?? '');

/** A deleted account has none. */
export const Login = z
  .object({ login: z.string() })
  .nullish()
  .transform((user) => user?.login ?? '');

export const Remark = z.object({ id: z.number(), user: Login, body: Text, html_url: Text });

export const commentOf = (kind: Comment['kind'], { id, user, body, html_url }: z.infer<typeof Remark>): Comment => ({
  id: `${kind}-${id}`,
  kind,
  thread: `${kind}-${id}`,
  author: user,
  text: body,
  url: html_url,
});

/** The text of a review that asks for no change counts as any other comment does. */
export const remarkIn = (review: z.infer<typeof Remark>): Comment => ({
  ...commentOf('review', review),
  kind: 'plain',
});

export const Pull = z.object({
  number: z.int(),
  html_url: z.url({ protocol: /^https?$/ }),
  state: z.string(),
  merged_at: Text,
  user: Login,
  base: z.object({ ref: z.string() }),
  title: Text,
  body: Text,
  draft: z.boolean().default(false),
});

export const pullRequestOf = (pull: z.infer<typeof Pull>): PullRequest => ({
  number: pull.number,
  url: pull.html_url,
  state: pull.state === 'open' ? 'open' : pull.merged_at ? 'merged' : 'closed',
  author: pull.user,
  base: pull.base.ref,
  title: pull.title,
  body: pull.body,
  isDraft: pull.draft,
});

export const stateOf = (word: string): Check['state'] =>
  word === 'success' ? 'passed' : ['failure', 'error', 'timed_out'].includes(word) ? 'failed' : 'undecided';

const Repository = z.object({
  default_branch: z.string(),
  archived: z.boolean().optional(),
  permissions: z.object({ pull: z.boolean(), push: z.boolean() }).optional(),
});

const Issue = z.object({
  title: Text,
  body: Text,
  user: Login,
  state: z.string(),
  pull_request: z.unknown().optional(),
});

const Permission = z.object({ permission: z.string() });

export const isWrite = (permission: string): boolean => ['owner', 'admin', 'write'].includes(permission);

export const mayWrite = async (api: Api, username: string): Promise<boolean> =>
  isWrite((await api.get(Permission, '/collaborators/{username}/permission', { username })).permission);

export const comment = async (api: Api, issue_number: number, body: string): Promise<void> =>
  void (await api.write(z.unknown(), 'POST', '/issues/{issue_number}/comments', { issue_number, body }));

export const commonCalls = (api: Api): Pick<Forge, 'repository' | 'issue'> => ({
  async repository() {
    const { default_branch, archived = false, permissions } = await api.get(Repository, '');
    // An app's token is said to have no right at all, not even the one that it has just used.
    return { defaultBranch: default_branch, isReadOnly: archived || (permissions?.pull === true && !permissions.push) };
  },
  async issue(issue_number) {
    const { title, body, user, state, pull_request } = await api.get(Issue, '/issues/{issue_number}', { issue_number });
    return { title, body, author: user, isOpen: state === 'open', isPullRequest: Boolean(pull_request) };
  },
});
