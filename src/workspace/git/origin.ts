// The branches of `origin`. No hook runs, as that would be the project's code with the token and with no sandbox.
import type { Environment } from '../../core/rules/secrets.ts';
import { type Git, NO_HOOKS } from './git.ts';

/** No ref of the user's moves, not even origin/main. */
const FETCH = `${NO_HOOKS} listed=$(git ls-remote origin "$@"); echo "$listed"
  echo "$listed" | while read -r commit ref; do
    [ -z "$commit" ] || git cat-file -e "$commit" 2> /dev/null ||
      { git fetch -q --no-tags --no-recurse-submodules --no-write-fetch-head --refmap= origin "$ref"; git cat-file -e "$commit"; }
  done`;

/** Git LFS would upload its files from a hook. A ref that is refused is an answer, and any other failure is not. */
const PUSH = `${NO_HOOKS} commit=$1 branch=$2; shift 2
  [ $# != 0 ] || [ ! -d "$(git rev-parse --git-common-dir)/lfs/objects" ] || git lfs push origin "$commit" >&2
  said=$(git push --porcelain --no-follow-tags --recurse-submodules=no "$@" origin "$commit:refs/heads/$branch" 2>&1) && exit 0
  echo "$said" | grep -q '^!' || { echo "$said" >&2; exit 1; }
  echo "$said"`;

export class Origin {
  readonly #git: Git;
  readonly #options: { env: Environment; signal: AbortSignal };

  /** Git gets the token in its environment, for `site` alone, and follows no redirect with it. SSH has its own keys. */
  constructor(git: Git, site: URL, token: string, signal: AbortSignal) {
    const header = `Authorization: Basic ${Buffer.from(`x-access-token:${token}`).toString('base64')}`;
    const settings = [
      // An empty value drops any header that a checkout has stored.
      [`http.${site.href}.extraHeader`, ''],
      [`http.${site.href}.extraHeader`, header],
      [`http.${site.href}.followRedirects`, 'false'],
    ];
    const earlier = Number(git.runner.env.GIT_CONFIG_COUNT ?? 0);
    const variables = settings.flatMap(([key, value], index) => [
      [`GIT_CONFIG_KEY_${earlier + index}`, key],
      [`GIT_CONFIG_VALUE_${earlier + index}`, value],
    ]);
    const env = { ...Object.fromEntries(variables), GIT_CONFIG_COUNT: String(earlier + settings.length) };
    [this.#git, this.#options] = [git, { env, signal }];
  }

  /** Gives each branch's tip, or nothing for one that is not there, and fetches their commits. */
  async tipsOf(...branches: string[]): Promise<string[]> {
    const refs = branches.map((branch) => `refs/heads/${branch}`);
    const lines = (await this.#git.text(FETCH, { ...this.#options, args: refs })).split('\n');
    return refs.map((ref) => lines.find((line) => line.endsWith(`\t${ref}`))?.split('\t')[0] ?? '');
  }

  /** Never by force. The branch is `ahead` if it has commits that this one lacks. Any other refusal is given in git's words. */
  async push(
    commit: string,
    branch: string,
    ...flags: [] | ['--dry-run']
  ): Promise<'pushed' | 'ahead' | { refusal: string }> {
    const said = await this.#git.text(PUSH, { ...this.#options, args: [commit, branch, ...flags] });
    if (said === '') return 'pushed';
    return /^!.*\t\[rejected\]/m.test(said) ? 'ahead' : { refusal: said };
  }
}
