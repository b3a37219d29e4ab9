// All that commands may see beside the project. What is not listed here, or found through PATH, is hidden.
const paths = (text: string): string[] => text.split(/\s+/);

/** The operating system, and what name resolution needs. */
export const SYSTEM = paths(`/usr /bin /sbin /lib /lib32 /lib64 /etc /opt /sys /nix /gnu /snap /home/linuxbrew
  /var/cache/fontconfig /var/lib/ca-certificates /var/lib/dpkg /var/lib/gems /var/lib/snapd /var/lib/sss
  /etc/resolv.conf /run/current-system`);

/** By port: where a local database also listens on a socket. */
export const DATABASE_SOCKETS: Readonly<Record<number, string>> = { 5432: '/run/postgresql', 3306: '/run/mysqld' };

/** Under the home folder: toolchains, and the files that choose among them. */
export const TOOLCHAINS = paths(`.nvm .volta .asdf .pyenv .rbenv .rvm .nodenv .goenv .jenv .sdkman .jdks .rustup
  .cargo/bin .bun/bin .deno/bin .dotnet .ghcup .opam .conda/envs .virtualenvs .gem/ruby .rubies .local/bin .local/lib .local/pipx
  .local/share/pipx .local/share/mise .local/share/fnm .local/share/gem .local/share/pypoetry .local/share/virtualenvs
  .local/share/uv/python .local/share/uv/tools .tool-versions .nvmrc .node-version .python-version .editorconfig
  .gitignore .gitignore_global .config/git/ignore .config/git/attributes
  .cache/ms-playwright .cache/puppeteer .cache/Cypress Library/Caches/ms-playwright Library/Caches/Cypress Library/Python`);

/** The variables that name a toolchain, a library or certificates. */
export const TOOL_VARIABLES =
  paths(`NVM_DIR VOLTA_HOME ASDF_DIR ASDF_DATA_DIR PYENV_ROOT RBENV_ROOT SDKMAN_DIR RUSTUP_HOME
  JAVA_HOME MAVEN_HOME GOROOT DOTNET_ROOT ANDROID_HOME GEM_HOME GEM_PATH VIRTUAL_ENV CONDA_PREFIX PLAYWRIGHT_BROWSERS_PATH
  LD_LIBRARY_PATH NODE_PATH SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE PIP_CERT`);

/** Under the home folder: the settings of tools. Commands get copies, without credentials. */
export const TOOL_SETTINGS =
  paths(`.npmrc .yarnrc .yarnrc.yml .bunfig.toml .config/pnpm/rc .gitconfig .config/git/config
  .cargo/config.toml .config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml .config/pypoetry/config.toml .config/go/env
  .m2/settings.xml .m2/toolchains.xml .gradle/gradle.properties .config/mise/config.toml .config/husky/init.sh
  .gemrc`);

/** Under the home folder: downloads and builds that can be made again. */
export const CACHES = paths(`.npm .local/share/pnpm .yarn/berry .bun/install/cache .cargo/registry .cargo/git go/pkg/mod
  .m2/repository .m2/wrapper .gradle/caches .gradle/wrapper .gradle/jdks .nuget/packages .ccache .cache/ccache .cache/pip
  .cache/uv .cache/pypoetry .cache/pre-commit .cache/go-build .cache/node .cache/node-gyp .cache/yarn .cache/pnpm
  .cache/deno .cache/composer .cache/prisma .cache/huggingface/hub`);

/** The variables that move something out of the home folder, the most specific first. Commands find it in its usual place. */
export const MOVED: Readonly<Record<string, string>> = {
  npm_config_userconfig: '.npmrc',
  NPM_CONFIG_USERCONFIG: '.npmrc',
  npm_config_cache: '.npm',
  NPM_CONFIG_CACHE: '.npm',
  GIT_CONFIG_GLOBAL: '.gitconfig',
  GOCACHE: '.cache/go-build',
  GOMODCACHE: 'go/pkg/mod',
  GOPATH: 'go',
  CARGO_HOME: '.cargo',
  GRADLE_USER_HOME: '.gradle',
  DENO_DIR: '.cache/deno',
  BUN_INSTALL_CACHE_DIR: '.bun/install/cache',
  BUN_INSTALL: '.bun',
  UV_CACHE_DIR: '.cache/uv',
  PIP_CACHE_DIR: '.cache/pip',
  PRE_COMMIT_HOME: '.cache/pre-commit',
  CLAUDE_CONFIG_DIR: '.claude',
  CODEX_HOME: '.codex',
  XDG_CACHE_HOME: '.cache',
  XDG_CONFIG_HOME: '.config',
  XDG_DATA_HOME: '.local/share',
  XDG_STATE_HOME: '.local/state',
};

/** These name places that are hidden. */
export const STALE_VARIABLES = paths(
  'CARGO_TARGET_DIR XDG_RUNTIME_DIR SSH_AUTH_SOCK DBUS_SESSION_BUS_ADDRESS TMP TEMP',
);
