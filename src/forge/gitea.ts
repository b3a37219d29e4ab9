// Gitea, and Forgejo, which has kept its API.
import { z } from 'zod';
import type { Comment } from '../core/pull-request/comments.ts';
import type { Api } from './api.ts';
import {
  comment,
  commentOf,
  commonCalls,
  isWrite,
  Login,
  mayWrite,
  Pull,
  pullRequestOf,
  Remark,
  remarkIn,
  stateOf,
  Text,
} from './common.ts';
import { type Description, type Forge, ForgeError, orIfMissing, type PullRequest } from './forge.ts';

const PAGE = { limit: 50 };
/** A draft is known by its title. */
const DRAFT = /^(WIP:|\[WIP\])\s*/i;

const Side = z.object({ repo_id: z.number(), label: z.string(), ref: z.string() });
const ListedPull = Pull.extend({ head: Side, base: Side });

const Review = Remark.extend({ state: z.string(), dismissed: z.boolean(), commit_id: Text, comments_count: z.int() });

const InlineComment = Remark.extend({
  path: z.string(),
  position: z.int(),
  original_position: z.int(),
  commit_id: z.string(),
  resolver: Login,
});

const Status = z.object({ context: z.string(), status: z.string(), description: Text, target_url: Text });
const Statuses = z.object({ statuses: z.array(Status).nullable() }).transform(({ statuses }) => statuses ?? []);

const Team = z.object({
  name: z.string(),
  permission: z.string(),
  units_map: z.record(z.string(), z.string()).nullish(),
});
const NO_ORGANISATION = 405;

const Jobs = z.object({ jobs: z.array(z.object({ id: z.number(), html_url: Text })) });

const pullOf = (pull: z.infer<typeof Pull>): PullRequest => ({
  ...pullRequestOf(pull),
  title: pull.title.replace(DRAFT, ''),
  isDraft: DRAFT.test(pull.title),
});

const written = ({ title, body, isDraft }: Description): { title: string; body: string } => ({
  title: isDraft ? `WIP: ${title}` : title,
  body,
});

type Inline = Comment & { order: number; isResolved: boolean };

/** All comments on one line are one thread. Their own commit is the last to have changed the line, and not the one reviewed. */
function inlineOf(review: z.infer<typeof Review>, all: readonly z.infer<typeof InlineComment>[]): Inline[] {
  const threadOf = (one: (typeof all)[number]): string => `${one.path}:${one.position || -one.original_position}`;
  return all.map((one) => {
    const { path, position, original_position } = one;
    const commit = review.commit_id || one.commit_id;
    return {
      ...commentOf('inline', one),
      thread: threadOf(one),
      place: { path, line: position || original_position || null, isRemoved: position === 0, commit },
      order: one.id,
      // A later review's comment on the same line is open again.
      isResolved: all.some((other) => other.resolver !== '' && threadOf(other) === threadOf(one)),
    };
  });
}

export function gitea(api: Api): Forge {
  async function reviewsOf(index: number): Promise<{ texts: Comment[]; inline: Inline[] }> {
    const all = await api.list(z.array(Review), '/pulls/{index}/reviews', { ...PAGE, index });
    const reviews = all.filter(({ state }) => state !== 'PENDING');
    const inline: Inline[] = [];
    for (const review of reviews.filter(({ comments_count }) => comments_count > 0)) {
      const path = '/pulls/{index}/reviews/{id}/comments';
      inline.push(...inlineOf(review, await api.get(z.array(InlineComment), path, { index, id: review.id })));
    }
    return {
      texts: reviews.flatMap((one) =>
        one.dismissed ? [] : one.state === 'REQUEST_CHANGES' ? commentOf('review', one) : remarkIn(one),
      ),
      inline: inline.sort((a, b) => a.order - b.order),
    };
  }

  /** Only an administrator may ask for another's permission. Those who can be assigned are the writers, and any team that reads. */
  async function isAssignable(login: string): Promise<boolean> {
    if (!(await api.get(z.array(Login), '/assignees')).includes(login)) return false;
    const teams = await api.get(z.array(Team), '/teams').catch((error: unknown) => {
      if (error instanceof ForgeError && error.status === NO_ORGANISATION) return [];
      throw error;
    });
    const readers = teams.find(({ permission, units_map }) => !isWrite(units_map?.['repo.code'] ?? permission));
    if (!readers) return true;
    throw new ForgeError(
      `Gitea does not tell this token whether ${login} may write, or is only in the team ${readers.name}. Use the token of an administrator of the repository.`,
    );
  }

  /** Only Gitea's own Actions have logs, and their statuses name a job by its page. */
  async function logAt(page: string): Promise<string> {
    if (!page.includes('/actions/runs/')) return '';
    const failed = await api.list(
      Jobs.transform(({ jobs }) => jobs),
      '/actions/jobs',
      { ...PAGE, status: 'failure' },
    );
    const job = failed.find(({ html_url }) => html_url.endsWith(page));
    return job ? api.tail('/actions/jobs/{id}/logs', { id: job.id }) : '';
  }

  return {
    ...commonCalls(api),
    assertReadable: () => api.get(z.unknown(), '/issues', { type: 'pulls', limit: 1 }),
    isWriter: async (login) => (await mayWrite(api, login).catch(orIfMissing(undefined))) ?? isAssignable(login),
    pullRequestsFrom: async (branch) =>
      (await api.list(z.array(ListedPull), '/pulls', { ...PAGE, state: 'all' }))
        .filter(({ head, base }) => head.label === branch && head.repo_id === base.repo_id)
        .map(pullOf),
    pullRequest: async (index) => pullOf(await api.get(Pull, '/pulls/{index}', { index })),
    open: async (head, base, description) =>
      pullOf(await api.write(Pull, 'POST', '/pulls', { head, base, ...written(description) })),
    async update({ number }, description) {
      await api.write(z.unknown(), 'PATCH', '/pulls/{index}', { index: number, ...written(description) });
    },
    async comments(index) {
      const { texts, inline } = await reviewsOf(index);
      const plain = await api.get(z.array(Remark), '/issues/{index}/comments', { index });
      return [...inline, ...texts, ...plain.map((one) => commentOf('plain', one))];
    },
    resolvedAmong: async (index) => (await reviewsOf(index)).inline.filter(({ isResolved }) => isResolved),
    async reply(index, { place }, body) {
      if (!place) return comment(api, index, body);
      const line = { [place.isRemoved ? 'old_position' : 'new_position']: place.line ?? 0 };
      const review = {
        index,
        event: 'COMMENT',
        commit_id: place.commit,
        comments: [{ path: place.path, body, ...line }],
      };
      await api.write(z.unknown(), 'POST', '/pulls/{index}/reviews', review);
    },
    checks: async (ref) =>
      (await api.list(Statuses, '/commits/{ref}/status', { ...PAGE, ref })).map((status) => ({
        // Actions name the event too, which differs between a pull request and its base.
        name: status.context.replace(/ \((push|pull_request)\)$/, ''),
        state: stateOf(status.status),
        summary: status.description,
        log: () => logAt(status.target_url).catch(orIfMissing('')),
      })),
  };
}
