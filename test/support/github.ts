// A GitHub Enterprise server with one repository, to which `owner` and `bot` may write. Git is real.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { serve } from './forge.ts';
import { checkRequest } from './openapi.ts';

export const TOKEN = 'ghp_dummy0123456789abcdefghijklmnop';
const SITE = 'https://github.example/owner/shop';
const PAGE_SIZE = 100;

function answerAsGit(root, request, input, response) {
  const { pathname, search } = new URL(request.url, SITE);
  const env = {
    ...{ PATH: process.env.PATH, GIT_PROJECT_ROOT: root, GIT_HTTP_EXPORT_ALL: '1', REMOTE_USER: 'bot' },
    ...{ REQUEST_METHOD: request.method, PATH_INFO: pathname, QUERY_STRING: search.slice(1) },
    ...{ CONTENT_TYPE: request.headers['content-type'], HTTP_CONTENT_ENCODING: request.headers['content-encoding'] },
  };
  const output = execFileSync('git', ['http-backend'], { env, input, stdio: 'pipe' });
  const end = output.indexOf('\r\n\r\n');
  const headers = output.toString('utf8', 0, end).split('\r\n');
  response.writeHead(200, Object.fromEntries(headers.map((line) => line.split(': ')))).end(output.subarray(end + 4));
}

function routesOf(github) {
  const { state, add } = github;
  const pull = ({ pull_number }) => state.pulls.find(({ number }) => number === Number(pull_number));
  const checks = (ref, isStatus) => state.checks.filter((one) => one.ref === ref && one.isStatus === isStatus);
  return {
    'GET ': () => [200, { default_branch: 'main', permissions: { admin: false, pull: true, push: state.mayPush } }],
    'GET /collaborators/{username}/permission': ({ username }) =>
      username.endsWith('[bot]') ? [404] : [200, { permission: state.writers.includes(username) ? 'write' : 'read' }],
    'GET /issues/{issue_number}': ({ issue_number }) => {
      const issue = state.issues.find(({ number }) => number === Number(issue_number));
      return issue ? [200, issue] : [404];
    },
    'GET /pulls': ({ head }) => [200, state.pulls.filter((one) => one.head.label === head).toReversed()],
    'GET /pulls/{pull_number}': (place) => [200, pull(place)],
    'POST /pulls': (_, { head, base, ...description }) => {
      const number = state.pulls.length + 100;
      const where = { head: { ref: head, label: `owner:${head}` }, base: { ref: base } };
      const facts = {
        number,
        node_id: `PR_${number}`,
        html_url: `${SITE}/pull/${number}`,
        user: { login: state.login },
      };
      state.pulls.push({ ...facts, ...where, state: 'open', merged_at: null, ...description });
      return [201, state.pulls.at(-1)];
    },
    'PATCH /pulls/{pull_number}': (place, changes) => [200, Object.assign(pull(place), changes)],
    'GET /pulls/{pull_number}/comments': () => [200, state.inline],
    'GET /pulls/{pull_number}/reviews': () => [200, state.reviews],
    'GET /issues/{issue_number}/comments': () => [200, state.plain],
    'POST /issues/{issue_number}/comments': (_, { body }) => [201, add('plain', state.login, body)],
    'POST /pulls/{pull_number}/comments/{comment_id}/replies': ({ comment_id }, { body }) =>
      state.inline.some(({ id }) => id === Number(comment_id))
        ? [201, github.answer(state.login, Number(comment_id), body)]
        : [404],
    'GET /commits/{ref}/status': ({ ref }) => [
      200,
      {
        statuses: checks(ref, true).map(({ name, result, text }) => ({
          context: name,
          state: result,
          description: text,
        })),
      },
    ],
    'GET /commits/{ref}/check-runs': ({ ref }) => [
      200,
      {
        check_runs: checks(ref, false).map(({ id, name, result }) => ({
          ...{ id, name, status: result ? 'completed' : 'in_progress', conclusion: result },
          app: { slug: 'github-actions' },
        })),
      },
    ],
    'GET /actions/jobs/{job_id}/logs': ({ job_id }) => [302, undefined, { location: `${github.storage}/${job_id}` }],
  };
}

function answerGraphql({ state }, { query, variables }) {
  const pull = state.pulls.find(({ node_id }) => node_id === variables.id);
  if (pull) pull.draft = query.includes('convertPullRequestToDraft');
  const nodes = state.inline
    .filter(({ in_reply_to_id }) => !in_reply_to_id)
    .map(({ id }) => ({ isResolved: state.resolved.includes(id), comments: { nodes: [{ fullDatabaseId: `${id}` }] } }));
  const reviewThreads = { nodes, pageInfo: { hasNextPage: false, endCursor: null } };
  return { data: pull ? {} : { repository: { pullRequest: { reviewThreads } } } };
}

function answerRest(github, request, url, body) {
  for (const [route, answer] of Object.entries(routesOf(github))) {
    const pattern = `^${route.replace(' ', ' /api/v3/repos/owner/shop').replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`;
    const match = new RegExp(pattern).exec(`${request.method} ${decodeURIComponent(url.pathname)}`);
    if (!match) continue;
    const replyOf = checkRequest(route.replace(' ', ' /repos/{owner}/{repo}'), url.searchParams, body);
    const [status, fields, headers = {}] = answer({ ...match.groups, ...Object.fromEntries(url.searchParams) }, body);
    if (!Array.isArray(fields)) return [status, replyOf(status, fields), headers];
    const end = Number(url.searchParams.get('page')) * PAGE_SIZE;
    const link = fields.length > end ? { link: `<${github.storage}/next>; rel="next"` } : {};
    return [status, replyOf(status, fields.slice(end - PAGE_SIZE, end)), link];
  }
  throw new Error(`No route for ${request.method} ${url.pathname}`);
}

/** `interfere` may answer a request in the server's place, with a status and headers. */
export async function startGitHub(project) {
  const directUrl = join(project.outside, 'forge/owner/shop.git');
  project.git('clone', '-q', '--bare', '.', directUrl);
  const lists = { pulls: [], issues: [], plain: [], reviews: [], inline: [], resolved: [], checks: [] };
  const state = { ...lists, login: 'bot', writers: ['owner', 'bot'], mayPush: true, lastId: 0 };
  const add = (list, login, body, fields = {}) => {
    const id = ++state.lastId;
    state[list].push({ id, user: { login }, body, html_url: `${SITE}/${list}/${id}`, ...fields });
    return state[list].at(-1);
  };
  const tipOf = (branch) => project.git('-C', directUrl, 'rev-parse', branch);
  const github = {
    ...{ kind: 'github', directUrl, state, add, requests: [], elsewhere: [], interfere: () => undefined },
    pulls: async () =>
      state.pulls.map(({ head, base, draft, html_url, ...pull }) => ({
        ...pull,
        branch: head.ref,
        base: base.ref,
        isDraft: draft,
        url: html_url,
      })),
    comment: async (user, body) => add('plain', user, body),
    requestChanges: async (user, body) => add('reviews', user, body, { state: 'CHANGES_REQUESTED' }),
    review: async (user, body) => add('reviews', user, body, { state: 'COMMENTED' }),
    commentOnLine: async (user, path, original_line, body) =>
      add('inline', user, body, {
        path,
        original_line,
        original_commit_id: tipOf(state.pulls[0].head.ref),
        side: 'RIGHT',
      }),
    answer(user, in_reply_to_id, body) {
      const { path, original_line, original_commit_id } = state.inline.find(({ id }) => id === in_reply_to_id);
      return add('inline', user, body, { path, original_line, original_commit_id, in_reply_to_id });
    },
    replies: async () =>
      [...state.inline, ...state.plain]
        .filter(({ user }) => user.login === state.login)
        .map(({ body, path, original_line }) => ({ body, place: path && `${path}:${original_line}` })),
    async check(branch, name, result, text = '', isStatus = true) {
      const ref = tipOf(branch);
      state.checks = state.checks.filter((one) => one.ref !== ref || one.name !== name);
      state.checks.push({ id: ++state.lastId, ref, name, result, text, isStatus });
    },
    issue: async (user, title, body) =>
      add('issues', user, body, { title, number: state.lastId + 1, state: 'open' }).number,
    close: async () => Object.assign(state.pulls[0], { state: 'closed' }),
    merge: async () => Object.assign(state.pulls[0], { state: 'closed', merged_at: '2026-01-01T00:00:00Z' }),
  };
  github.storage = await serve((request, _, response) => {
    github.elsewhere.push(request.headers.authorization);
    response.end(state.checks.find(({ id }) => `/${id}` === request.url)?.text);
  });

  const faults = [];
  onTestFinished(() => expect(faults).toEqual([]));
  const address = await serve((request, bytes, response) => {
    const url = new URL(request.url, SITE);
    const send = (status, data, headers) => {
      const text = JSON.stringify(data ?? { message: 'No.' });
      const etag = `"${createHash('sha256').update(text).digest('hex')}"`;
      const isKnown = status === 200 && request.headers['if-none-match'] === etag;
      github.requests.push({
        method: request.method,
        path: url.pathname,
        status: isKnown ? 304 : status,
        atMs: Date.now(),
      });
      if (isKnown) response.writeHead(304, { etag }).end();
      else response.writeHead(status, { 'content-type': 'application/json', etag, ...headers }).end(text);
    };
    const [scheme, secret = ''] = request.headers.authorization?.split(' ') ?? [];
    const [status, headers] = github.interfere(request) ?? [];
    if (status) return send(status, undefined, headers);
    if ((scheme === 'Basic' ? atob(secret).split(':')[1] : secret) !== TOKEN) return send(401);
    try {
      if (!url.pathname.startsWith('/api/'))
        return answerAsGit(join(project.outside, 'forge'), request, bytes, response);
      const body = bytes.length > 0 ? JSON.parse(bytes) : undefined;
      send(
        ...(url.pathname === '/api/graphql'
          ? [200, answerGraphql(github, body)]
          : answerRest(github, request, url, body)),
      );
    } catch (error) {
      faults.push(error.message);
      send(422);
    }
  });
  project.git('remote', 'add', 'origin', `${address}/owner/shop.git`);
  project.git('update-ref', 'refs/remotes/origin/main', 'HEAD');
  project.env.GITHUB_TOKEN = TOKEN;
  return github;
}
