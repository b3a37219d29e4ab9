// A real Gitea on loopback, with a repository for each test. `owner` and `bot` may write to it, and `stranger` may not.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { afterAll, beforeAll } from 'vitest';
import { serve } from './forge.ts';
import { until } from './project.ts';

const PASSWORD = 'dummy-password-1';
/** Gitea will not run as root. */
const ACCOUNT = process.getuid() === 0 ? { username: 'nobody', uid: 65534, gid: 65534 } : userInfo();

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((closed) => server.close(closed));
  return port;
}

async function startServer() {
  const [folder, port] = [fs.mkdtempSync(join(tmpdir(), 'agentic-flow-forge-')), await freePort()];
  const sections = {
    server: { HTTP_ADDR: '127.0.0.1', HTTP_PORT: port, ROOT_URL: `http://127.0.0.1:${port}/`, DISABLE_SSH: true },
    database: { DB_TYPE: 'sqlite3', PATH: `${folder}/gitea.db`, SQLITE_JOURNAL_MODE: 'WAL', SQLITE_TIMEOUT: 30_000 },
    security: { INSTALL_LOCK: true, PASSWORD_HASH_ALGO: 'pbkdf2_v1' },
    // Short pages make every list a paged one.
    api: { MAX_RESPONSE_ITEMS: 2 },
    'cron.update_checker': { ENABLED: false },
  };
  const lines = Object.entries(sections).flatMap(([name, values]) => [
    `[${name}]`,
    ...Object.entries(values).map((pair) => pair.join('=')),
  ]);
  fs.writeFileSync(`${folder}/app.ini`, [`RUN_USER=${ACCOUNT.username}`, `WORK_PATH=${folder}`, ...lines].join('\n'));
  for (const path of [folder, `${folder}/app.ini`]) fs.chownSync(path, ACCOUNT.uid, ACCOUNT.gid);
  const env = { PATH: process.env.PATH, HOME: folder, USER: ACCOUNT.username };
  const options = { uid: ACCOUNT.uid, gid: ACCOUNT.gid, cwd: folder, env, encoding: 'utf8' };
  const gitea = (...args) => execFileSync('gitea', ['-c', `${folder}/app.ini`, ...args], options);
  gitea('migrate');
  const account = (name) => ['--username', name, '--email', `${name}@example.invalid`, '--password', PASSWORD];
  for (const name of ['owner', 'bot', 'stranger'])
    gitea('admin', 'user', 'create', ...account(name), '--must-change-password=false');
  const child = spawn('gitea', ['-c', `${folder}/app.ini`, 'web'], { ...options, stdio: 'ignore' });
  const stop = async () => {
    child.kill('SIGKILL');
    await once(child, 'exit');
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  };
  return { address: `http://127.0.0.1:${port}`, database: `${folder}/gitea.db`, stop };
}

/** Starts a server for a file of tests, and gives the function that makes it a project's origin. */
export function useGitea() {
  const server = { made: 0 };
  async function call(user, method, path, body) {
    const headers = {
      authorization: `Basic ${btoa(`${user}:${PASSWORD}`)}`,
      'content-type': 'application/json',
      connection: 'close',
    };
    const response = await fetch(`${server.address}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return text && JSON.parse(text);
  }
  const succeeds = (request) => () => request().then(Boolean, () => false);
  const tokenFor = async (user, ...scopes) =>
    (await call(user, 'POST', `/users/${user}/tokens`, { name: `token-${++server.made}`, scopes })).sha1;
  beforeAll(async () => {
    Object.assign(server, await startServer());
    await until(
      succeeds(() => call('owner', 'GET', '/version')),
      90_000,
    );
  });
  afterAll(() => server.stop());

  /** The engine reaches it through this process, where `onWrite` sees each write `before` and `after` it is made. */
  return async function startGitea(project, owner = 'owner') {
    const name = `shop-${++server.made}`;
    const api = (user, method, path, body) => call(user, method, `/repos/${owner}/${name}${path}`, body);
    if (owner !== 'owner') await call('owner', 'POST', '/orgs', { username: owner });
    await call('owner', 'POST', owner === 'owner' ? '/user/repos' : `/orgs/${owner}/repos`, {
      name,
      default_branch: 'main',
    });
    await api('owner', 'PUT', '/collaborators/bot', { permission: 'write' });
    const directUrl = `${server.address.replace('//', `//owner:${PASSWORD}@`)}/${owner}/${name}.git`;
    project.git('push', '-q', directUrl, 'main');
    await until(succeeds(() => api('owner', 'GET', '/branches/main')));

    const tipOf = (branch) => project.git('ls-remote', directUrl, `refs/heads/${branch}`).split('\t')[0];
    const number = async () => (await api('owner', 'GET', '/pulls?state=all'))[0].number;
    const onPull = async (user, path, body) => api(user, 'POST', path.replace('N', await number()), body);
    async function inline() {
      const found = [];
      for (let page = 1, reviews = []; page === 1 || reviews.length > 0; page++) {
        reviews = await api('owner', 'GET', `/pulls/${await number()}/reviews?page=${page}`);
        for (const { id } of reviews)
          found.push(...(await api('owner', 'GET', `/pulls/${await number()}/reviews/${id}/comments`)));
      }
      return found;
    }
    const forge = {
      ...{ kind: 'gitea', directUrl, name, api, call, tokenFor, onWrite: async () => false },
      pulls: async () =>
        (await api('owner', 'GET', '/pulls?state=all')).map(({ head, base, draft, html_url, ...pull }) => ({
          ...pull,
          branch: head.label,
          base: base.ref,
          isDraft: draft,
          url: html_url,
        })),
      comment: (user, body) => onPull(user, '/issues/N/comments', { body }),
      requestChanges: (user, body) => onPull(user, '/pulls/N/reviews', { event: 'REQUEST_CHANGES', body }),
      review: (user, body) => onPull(user, '/pulls/N/reviews', { event: 'COMMENT', body }),
      // For what its API cannot do.
      sql(statement, ...values) {
        const db = new Sqlite(server.database);
        db.prepare(statement).run(...values);
        db.close();
      },
      commentOnLine: (user, path, new_position, body) =>
        onPull(user, '/pulls/N/reviews', { event: 'COMMENT', comments: [{ path, new_position, body }] }),
      replies: async () =>
        [...(await inline()), ...(await api('owner', 'GET', `/issues/${await number()}/comments`))]
          .filter(({ user }) => user.login === 'bot')
          .map(({ body, path, position }) => ({ body, place: path && `${path}:${position}` })),
      check: (branch, context, state, description) =>
        api('owner', 'POST', `/statuses/${tipOf(branch)}`, { context, state, description }),
      issue: async (user, title, body) => (await api(user, 'POST', '/issues', { title, body })).number,
      close: async () => api('owner', 'PATCH', `/pulls/${await number()}`, { state: 'closed' }),
      // It takes a moment to work out that it can.
      merge: () => until(succeeds(() => onPull('owner', '/pulls/N/merge', { Do: 'merge' }).then(() => true))),
    };
    const address = await serve(async ({ method, url, headers }, body, response) => {
      const write = method !== 'GET' &&
        !url.endsWith('git-upload-pack') && { what: `${method} ${url.split(name).at(-1)}`, body };
      if (write && (await forge.onWrite('before', write))) return response.destroy();
      const { 'transfer-encoding': _, ...passed } = headers;
      const reply = await fetch(server.address + url, {
        method,
        headers: { ...passed, connection: 'close' },
        body: body.length > 0 ? body : undefined,
      });
      const bytes = Buffer.from(await reply.arrayBuffer());
      if (write && (await forge.onWrite('after', write))) return response.destroy();
      response
        .writeHead(
          reply.status,
          [...reply.headers].filter(([key]) => !/^(content-(length|encoding)|transfer-encoding)$/.test(key)).flat(),
        )
        .end(bytes);
    });
    project.git('remote', 'add', 'origin', `${address}/${owner}/${name}.git`);
    project.git('update-ref', 'refs/remotes/origin/main', 'HEAD');
    project.env.GITEA_TOKEN = await tokenFor('bot', 'write:repository', 'write:issue');
    return forge;
  };
}
