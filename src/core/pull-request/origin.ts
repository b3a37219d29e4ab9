// What a remote's URL says of its forge.

export type ForgeKind = 'github' | 'gitea';

/** `site` is where its pages are, and ends in a slash. */
export type Repository = { site: URL; owner: string; repo: string; isSsh: boolean };

const SCP_LIKE = /^((?:[^/@]+@)?[^/:]+):(?!\/\/)\/?(.*)$/;

/** Gives nothing for a path, or for any other remote that names no owner and repository on a host. */
export function repositoryAt(remote: string): Repository | undefined {
  const written = remote.replace(SCP_LIKE, 'ssh://$1/$2');
  const url = URL.canParse(written) ? new URL(written) : undefined;
  const [, folder, owner, repo] = /^(.*\/)([\w.-]+)\/([\w.-]+?)(?:\.git)?\/?$/.exec(url?.pathname ?? '') ?? [];
  if (!url?.hostname || !owner || !repo || !/^(https?|ssh|git\+ssh):$/.test(url.protocol)) return undefined;
  const isSsh = url.protocol.includes('ssh');
  return { site: new URL(isSsh ? `https://${url.hostname}/` : url.origin + folder), owner, repo, isSsh };
}

const GITHUB_CLOUD = /^(?:www\.|ssh\.)?(github\.com|[\w-]+\.ghe\.com)$/;

export const plainKindOf = ({ hostname }: URL): ForgeKind | undefined =>
  GITHUB_CLOUD.test(hostname) ? 'github' : ['codeberg.org', 'gitea.com'].includes(hostname) ? 'gitea' : undefined;

/** The host by which a person knows the forge. */
export const hostOf = ({ hostname, host }: URL): string => GITHUB_CLOUD.exec(hostname)?.[1] ?? host;

/** Only GitHub's own cloud has its API on a host of its own. */
export function apiOf(kind: ForgeKind, site: URL): URL {
  if (kind === 'gitea') return new URL('api/v1', site);
  return GITHUB_CLOUD.test(site.hostname) ? new URL(`https://api.${hostOf(site)}`) : new URL('api/v3', site);
}
