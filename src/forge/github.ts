import { z } from 'zod';
import type { Comment } from '../core/pull-request/comments.ts';
import type { Api } from './api.ts';
import {
  comment,
  commentOf,
  commonCalls,
  mayWrite,
  Pull,
  pullRequestOf,
  Remark,
  remarkIn,
  stateOf,
  Text,
} from './common.ts';
import { type Check, type Forge, ForgeError, orIfMissing } from './forge.ts';

const PAGE = { per_page: 100 };
/** GitHub allows 80 writes a minute. */
const WRITE_GAP_MS = 800;
const MAX_THREAD_PAGES = 100;

const Review = Remark.extend({ state: z.string() });

const InlineComment = Remark.extend({
  in_reply_to_id: z.number().nullish(),
  path: z.string(),
  original_start_line: z.int().nullish(),
  original_line: z.int().nullish(),
  original_commit_id: z.string(),
  side: Text,
});

const CheckRun = z.object({
  id: z.number(),
  name: z.string(),
  conclusion: Text,
  app: z.object({ slug: Text }).nullish(),
  output: z.object({ title: Text, summary: Text, text: Text }),
});
const CheckRuns = z.object({ check_runs: z.array(CheckRun) }).transform(({ check_runs }) => check_runs);

const Statuses = z
  .object({ statuses: z.array(z.object({ context: z.string(), state: z.string(), description: Text })) })
  .transform(({ statuses }) => statuses);

const THREADS = `query ($owner: String!, $repo: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $repo) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } }
  } } }
}`;

const Threads = z.object({
  pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
  nodes: z.array(
    z.object({
      isResolved: z.boolean(),
      comments: z.object({ nodes: z.array(z.object({ fullDatabaseId: z.coerce.string() })) }),
    }),
  ),
});
const ThreadsReply = z.object({ repository: z.object({ pullRequest: z.object({ reviewThreads: Threads }) }) });

function inlineOf(one: z.infer<typeof InlineComment>): Comment {
  const place = { path: one.path, line: one.original_line ?? null, commit: one.original_commit_id };
  return {
    ...commentOf('inline', one),
    thread: `inline-${one.in_reply_to_id ?? one.id}`,
    place: { ...place, firstLine: one.original_start_line ?? null, isRemoved: one.side === 'LEFT' },
  };
}

/** A request for changes stands until it is dismissed, or its author approves. */
const standing = (reviews: readonly z.infer<typeof Review>[]): z.infer<typeof Review>[] =>
  reviews.filter(
    ({ state, user }, index) =>
      state === 'CHANGES_REQUESTED' &&
      !reviews.slice(index).some((later) => later.user === user && later.state === 'APPROVED'),
  );

/** A job goes on after its last error, to clean up. Each line begins with its time. */
function upToLastError(log: string): string {
  const lines = log.split('\n').map((line) => line.replace(/^\d{4}-\d\d-\d\dT\S+Z /, ''));
  return lines.slice(0, lines.findLastIndex((line) => line.startsWith('##[error]')) + 1 || undefined).join('\n');
}

export function github(api: Api): Forge {
  api.writeGapMs = WRITE_GAP_MS;
  const checkOf = ({ id, name, conclusion, app, output }: z.infer<typeof CheckRun>): Check => ({
    name,
    state: stateOf(conclusion),
    summary: [output.title, output.summary].filter(Boolean).join('\n'),
    log: async () =>
      app?.slug === 'github-actions'
        ? upToLastError(await api.tail('/actions/jobs/{job_id}/logs', { job_id: id }).catch(orIfMissing('')))
        : output.text,
  });
  return {
    ...commonCalls(api),
    assertReadable: () => api.get(z.unknown(), '/pulls', { per_page: 1 }),
    isWriter: (login) =>
      mayWrite(api, login).catch((error: unknown) => {
        if (error instanceof ForgeError && error.status === 404) return false;
        throw error;
      }),
    pullRequestsFrom: async (branch) =>
      (await api.list(z.array(Pull), '/pulls', { ...PAGE, state: 'all', head: `${api.owner}:${branch}` })).map(
        pullRequestOf,
      ),
    pullRequest: async (pull_number) => pullRequestOf(await api.get(Pull, '/pulls/{pull_number}', { pull_number })),
    open: async (head, base, { title, body, isDraft }) =>
      pullRequestOf(await api.write(Pull, 'POST', '/pulls', { head, base, title, body, draft: isDraft })),
    async update(pull, { title, body, isDraft }) {
      const changes = { pull_number: pull.number, title, body };
      const { node_id } = await api.write(z.object({ node_id: z.string() }), 'PATCH', '/pulls/{pull_number}', changes);
      if (isDraft === pull.isDraft) return;
      const change = isDraft ? 'convertPullRequestToDraft' : 'markPullRequestReadyForReview';
      const mutation = `mutation ($id: ID!) { ${change}(input: { pullRequestId: $id }) { clientMutationId } }`;
      await api.graphql(z.unknown(), mutation, { id: node_id });
    },
    async comments(number) {
      const ofPull = { ...PAGE, pull_number: number };
      const inline = await api.list(z.array(InlineComment), '/pulls/{pull_number}/comments', ofPull);
      const reviews = await api.list(z.array(Review), '/pulls/{pull_number}/reviews', ofPull);
      const plain = await api.list(z.array(Remark), '/issues/{issue_number}/comments', {
        ...PAGE,
        issue_number: number,
      });
      return [
        ...inline.map(inlineOf),
        ...standing(reviews).map((review) => commentOf('review', review)),
        ...reviews.filter(({ state }) => ['COMMENTED', 'APPROVED'].includes(state)).map(remarkIn),
        ...plain.map((one) => commentOf('plain', one)),
      ];
    },
    async resolvedAmong(number, comments) {
      const resolved = new Set<string>();
      let after: string | null = null;
      for (let page = 0; page === 0 || (after !== null && page < MAX_THREAD_PAGES); page++) {
        const reply: z.infer<typeof ThreadsReply> = await api.graphql(ThreadsReply, THREADS, { number, after });
        const { nodes, pageInfo } = reply.repository.pullRequest.reviewThreads;
        for (const { isResolved, comments } of nodes)
          if (isResolved) resolved.add(`inline-${comments.nodes[0]?.fullDatabaseId}`);
        after = pageInfo.hasNextPage ? pageInfo.endCursor : null;
      }
      return comments.filter(({ thread }) => resolved.has(thread));
    },
    async reply(number, { kind, thread }, body) {
      if (kind !== 'inline') return comment(api, number, body);
      const reply = { pull_number: number, comment_id: thread.replace('inline-', ''), body };
      await api.write(z.unknown(), 'POST', '/pulls/{pull_number}/comments/{comment_id}/replies', reply);
    },
    async checks(ref) {
      const runs = await api.list(CheckRuns, '/commits/{ref}/check-runs', { ...PAGE, ref });
      const statuses = await api.list(Statuses, '/commits/{ref}/status', { ...PAGE, ref });
      return [
        ...runs.map(checkOf),
        ...statuses.map(({ context, state, description }) => ({
          name: context,
          state: stateOf(state),
          summary: description,
          log: async () => '',
        })),
      ];
    },
  };
}
