import picomatch from 'picomatch';

const SECRETS =
  /(^|\/)(\.(flask)?env([._~-][^/]*)?|[^/]*\.env|\.envrc|\.dev\.vars|\.npmrc|\.pypirc|\.netrc|\.pgpass|\.htpasswd|\.git-credentials|id_(rsa|dsa|ecdsa|ed25519)|[^/]*\.(pem|key|p12|pfx|jks|keystore|tfvars|tfstate)|\.?(secrets?|credentials)(\.(json|ya?ml|toml|ini|txt))?|service[-_]?account[^/]*\.json)$|(^|\/)\.(ssh|aws|gnupg|kube|env|secrets)\//i;
/** The folders of agents and editors, each with the files in it that have a place for a token. */
const TOOL_SETTINGS: Record<string, string[]> = {
  '.claude': ['settings.json', 'settings.local.json'],
  '.codex': ['auth.json', 'config.toml'],
  '.continue': ['config.json', 'config.yaml'],
  '.cursor': ['environment.json'],
  '.gemini': ['settings.json', 'oauth_creds.json'],
  '.idea': ['workspace.xml', 'datasources.xml', 'datasources.local.xml'],
  '.qwen': ['settings.json'],
  '.roo': [],
  '.vscode': ['settings.json', 'launch.json', 'sftp.json'],
  '.windsurf': [],
  '.zed': ['settings.json'],
};
/** The same, in whichever folder they are. */
const AGENT_SETTINGS =
  /(^|\/)(\.?mcp\.json|(cline_)?mcp[_-](config|settings)\.json|claude_desktop_config\.json|\.claude\.json|\.?opencode\.jsonc?|\.aider\.conf\.ya?ml)$/i;
const TEMPLATE = /\.(example|sample|template|dist|defaults)(\.\w+)?$/i;
const TESTS =
  /(^|\/)(tests?|__tests__|__snapshots__|specs?|testdata|e2e)\/|(^|\/)(test_[^/]+\.(py|rb)|conftest\.py|tests?\.(py|[cm]?[jt]s))$|[._-](test|spec)\.\w+$|[a-z]Tests?\.(java|kt|cs|swift|php)$/;

export const isToolSettingsFolder = (name: string): boolean => Object.hasOwn(TOOL_SETTINGS, name);

export function isToolSettings(path: string): boolean {
  const [name = '', folder = ''] = path.toLowerCase().split('/').reverse();
  return AGENT_SETTINGS.test(path) || (isToolSettingsFolder(folder) && TOOL_SETTINGS[folder]?.includes(name) === true);
}

/** A file that by its name holds keys or passwords. A template such as `.env.example` does not. */
export const isSecretsFile = (path: string): boolean =>
  (SECRETS.test(path) && !TEMPLATE.test(path)) || isToolSettings(path);

/** A secrets file that the user has not freed with `notSecrets`. */
export const isKeptSecret = (path: string, notSecrets: readonly string[]): boolean =>
  isSecretsFile(path) && !isNamedBy(notSecrets, path);

export const isSecretsTemplate = (path: string): boolean => SECRETS.test(path) && TEMPLATE.test(path);

export const isTestFile = (path: string): boolean => TESTS.test(path);

export const isWithin = (path: string, folder: string): boolean => path === folder || path.startsWith(`${folder}/`);

/** Whether one of a task's `Files:` names `path`: as itself, as a folder above it, or as a glob. */
export function isNamedBy(files: readonly string[], path: string): boolean {
  return files.some((entry) => {
    const name = entry.replace(/^\.?\//, '').replace(/\/$/, '');
    if (name === '' || name === '.' || isWithin(path, name)) return true;
    // Brackets are route parameters, as in `app/[id]/page.tsx`, more often than they are character classes.
    return isGlob(name) && picomatch.isMatch(path, name, { dot: true, literalBrackets: true, nonegate: true });
  });
}

export const isGlob = (entry: string): boolean => /[*?{]/.test(entry);
