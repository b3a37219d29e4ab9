/** Under the home folder: where tools keep what lets their holder act as the user. */
export const CREDENTIALS = `.ssh .gnupg .aws .azure .kube .docker .oci .password-store .terraform.d .pulumi .vault-token
  .netrc .pgpass .my.cnf .pypirc .git-credentials .gem/credentials .cargo/credentials .cargo/credentials.toml
  .m2/settings-security.xml .cache/huggingface/token .bash_history .zsh_history .claude .claude.json .codex .gemini
  .config/gh .config/hub .config/glab-cli .config/gcloud .config/git/credentials .config/op .config/rclone .config/doctl
  .config/temporalio .config/github-copilot .config/anthropic .config/openai .config/containers/auth.json .config/pypoetry/auth.toml
  .config/google-chrome .config/chromium .mozilla .local/share/keyrings .local/share/opencode`.split(/\s+/);

/** Under the home folder: the caches that may be written. Each is made first if the project has the file beside it, or a shell command names the tool. */
export const CACHES: readonly (readonly [folder: string, madeFor?: string, tool?: RegExp])[] = [
  ['.cache', '.'],
  ['.npm', 'package.json', /\bnp[mx]\b/],
  ['.local/share/pnpm/store', 'pnpm-lock.yaml', /\bpnpm\b/],
  ['.yarn/berry', '.yarnrc.yml', /\byarn\b/],
  ['.bun/install/cache'],
  ['.cargo/registry', 'Cargo.toml', /\bcargo\b/],
  ['.cargo/git', 'Cargo.toml', /\bcargo\b/],
  ['.cargo/.package-cache'],
  ['.cargo/.package-cache-mutate'],
  ['go/pkg', 'go.mod', /\bgo (mod|get)\b/],
  ['.m2/repository', 'pom.xml', /\bmvn\b/],
  ['.gradle', 'gradlew', /\bgradle\b/],
  ['.nuget/packages'],
  ['.ccache'],
];

/** The variables that move a cache, with its place under each. */
export const CACHE_VARIABLES: Readonly<Record<string, readonly string[]>> = {
  XDG_CACHE_HOME: [''],
  npm_config_cache: [''],
  NPM_CONFIG_CACHE: [''],
  CARGO_HOME: ['registry', 'git'],
  CARGO_TARGET_DIR: [''],
  GOCACHE: [''],
  GOMODCACHE: [''],
  GOPATH: ['pkg'],
  UV_CACHE_DIR: [''],
  PIP_CACHE_DIR: [''],
  GRADLE_USER_HOME: [''],
};

/** These are replaced by empty ones. `/run` holds the sockets of Docker, systemd and the user's key agents. */
export const PRIVATE = ['/tmp', '/var/tmp', '/run'];

/** What is still needed of `/run`: name resolution, NixOS's programs, and the sockets of local databases. */
export const KEPT = [
  '/etc/resolv.conf',
  '/run/systemd/resolve',
  '/run/current-system',
  '/run/postgresql',
  '/run/mysqld',
];
