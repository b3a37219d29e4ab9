// Which forge `origin` is, and the token for it.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { AgenticFlowError } from '../core/errors.ts';
import {
  apiOf,
  type ForgeKind,
  hostOf,
  plainKindOf,
  type Repository,
  repositoryAt,
} from '../core/pull-request/origin.ts';
import { isLoopback } from '../core/rules/hosts.ts';
import type { Environment } from '../core/rules/secrets.ts';
import type { Settings } from '../core/settings/settings.ts';
import type { Git } from '../workspace/git/git.ts';
import { Origin } from '../workspace/git/origin.ts';
import { Api } from './api.ts';
import type { Forge } from './forge.ts';
import { gitea } from './gitea.ts';
import { github } from './github.ts';

const PATIENCE_MS = 20_000;

const FORGES = {
  github: { at: github, variables: ['GITHUB_TOKEN', 'GH_TOKEN'], remedy: 'Set GITHUB_TOKEN, or use "gh auth login".' },
  gitea: { at: gitea, variables: ['GITEA_TOKEN'], remedy: 'Set GITEA_TOKEN.' },
};

export const notReady = (message: string): AgenticFlowError => new AgenticFlowError('FORGE_NOT_READY', message);

/** What a program prints, or nothing if it is missing or fails. */
const outputOf = (program: string, args: string[], env: Environment): Promise<string> =>
  promisify(execFile)(program, args, { env, timeout: PATIENCE_MS }).then(
    ({ stdout }) => stdout.trim(),
    () => '',
  );

/** The address that git uses, or else the one that it was given. SSH may know the host by another name. */
export async function repositoryOf(git: Git): Promise<Repository | undefined> {
  const urls = await git.text('git remote get-url origin 2> /dev/null || :; git config remote.origin.url || :');
  const [repository] = urls.split('\n').flatMap((url) => repositoryAt(url) ?? []);
  if (!repository?.isSsh || plainKindOf(repository.site)) return repository;
  const config = await outputOf('ssh', ['-G', '--', repository.site.hostname], git.runner.env);
  const site = new URL(`https://${/^hostname ([\w.-]+)$/m.exec(config)?.[1] ?? repository.site.hostname}/`);
  return plainKindOf(site) || !repository.site.hostname.includes('.') ? { ...repository, site } : repository;
}

export type Connection = { kind: ForgeKind; name: string; token: string; forge: Forge; origin: Origin };

/** Asks the forge nothing yet. */
export async function connect(
  git: Git,
  settings: Settings,
  env: Environment,
  signal: AbortSignal,
): Promise<Connection> {
  if (!git.isAtLeast(2, 38))
    throw notReady(`Pull requests need git 2.38 or later, and this is ${git.version.join('.')}.`);
  const repository = await repositoryOf(git);
  if (!repository)
    throw notReady(
      'A pull request needs a remote named origin on GitHub or Gitea. Add it with "git remote add origin URL".',
    );
  const { site, owner, repo } = repository;
  const [host, kind] = [hostOf(site), plainKindOf(site) ?? settings.forge];
  if (!kind) throw notReady(`Say what kind of forge ${host} is, with --forge github or --forge gitea.`);
  if (site.protocol === 'http:' && !isLoopback(site) && !settings.allowInsecureHttp)
    throw notReady(`The token would go to ${host} unencrypted. Use https for origin, or set "allowInsecureHttp".`);

  const { at, variables, remedy } = FORGES[kind];
  const token =
    variables.map((name) => env[name]?.trim()).find(Boolean) ??
    (kind === 'github' ? await outputOf('gh', ['auth', 'token', '--hostname', host], env) : '');
  if (token === '') throw notReady(`There is no token for ${host}. ${remedy}`);
  if (!/^[!-~]+$/.test(token)) throw notReady(`The token for ${host} has a space or some other stray character in it.`);
  const passed = settings.passEnv.find((name) => env[name]?.includes(token));
  if (passed)
    throw notReady(`"passEnv" would give the token for ${host} to the tests, in ${passed}. Give them another.`);
  return {
    kind,
    name: `${host}/${owner}/${repo}`,
    token,
    forge: at(new Api({ url: apiOf(kind, site), token, env, signal, repository })),
    origin: new Origin(git, site, token, signal),
  };
}
