import { posix } from 'node:path';
import { z } from 'zod';
import { quote } from '../rules/commands.ts';
import { isNamedBy, isTestFile } from '../rules/paths.ts';
import type { SetupChoice } from '../settings/settings.ts';
import { parseJson } from '../text/json.ts';
import { declaredManager, type ReadText } from './definition.ts';

/** A command that brings dependencies up to date. `manifests` are the changed files that call for it. */
export type Setup = { command: string; manifests: string[]; writes: string[] };

type Tool = {
  manifest: RegExp;
  /** Files of which one shows that this tool is in use, in the manifest's folder or above. */
  signs: string[];
  command: (manifest: string) => string;
  writes: string[];
  /** Whether it serves a manifest that has none of the signs. */
  isDefault?: boolean;
};

const PACKAGE = /^package\.json$/;
const NPM_LOCKS = ['package-lock.json', 'npm-shrinkwrap.json'];
const pip = (venv: string): Tool => ({
  manifest: /^requirements.*\.txt$/,
  signs: [`${venv}/pyvenv.cfg`],
  command: (manifest) => `${venv}/bin/python -m pip install -r ${quote(manifest)}`,
  writes: [],
});

const KEEPING = '# keeping go.mod';
/**
 * `go mod tidy` rewrites go.mod at will, so only its go.sum is kept, with the sums of any requirement that it would
 * drop. go.mod then gains only what the build lacks.
 */
const TIDY_SUMS = `(
  cp go.mod go.kept
  go mod tidy
  if ! cmp -s go.kept go.mod; then
    cp go.kept go.mod
    go mod download $(go list -mod=mod -m -f '{{if not (or .Main .Indirect)}}{{.Path}}{{end}}' all)
  fi
  mv go.kept go.mod
  go list -mod=readonly -deps -test ./... >/dev/null || go list -mod=mod -deps -test ./... >/dev/null
)`;

/** What `sh` is given for a set-up command. */
export const scriptFor = (command: string): string =>
  command.endsWith(KEEPING) ? command.replace('go mod tidy', () => TIDY_SUMS) : command;

/** Go fetches modules as it builds, so the user has nothing to run in their checkout. */
export const needsNoRepeat = (command: string): boolean => command.endsWith(KEEPING);

const TOOLS: readonly Tool[] = [
  {
    manifest: PACKAGE,
    signs: ['pnpm-lock.yaml'],
    command: () => 'pnpm install --no-frozen-lockfile',
    writes: ['pnpm-lock.yaml'],
  },
  { manifest: PACKAGE, signs: ['yarn.lock'], command: () => 'yarn install', writes: ['yarn.lock'] },
  {
    manifest: PACKAGE,
    signs: ['bun.lock', 'bun.lockb'],
    command: () => 'bun install',
    writes: ['bun.lock', 'bun.lockb'],
  },
  {
    manifest: PACKAGE,
    signs: NPM_LOCKS,
    command: () => 'npm install --no-audit --no-fund',
    writes: NPM_LOCKS,
    isDefault: true,
  },
  {
    manifest: /^Cargo\.toml$/,
    signs: ['Cargo.lock'],
    command: () => 'cargo fetch',
    writes: ['Cargo.lock'],
    isDefault: true,
  },
  {
    manifest: /^go\.mod$/,
    signs: ['vendor/modules.txt'],
    command: () => `go mod tidy && go mod vendor ${KEEPING}`,
    writes: ['go.mod', 'go.sum', 'vendor/'],
  },
  {
    manifest: /^go\.mod$/,
    signs: ['go.mod'],
    command: () => `go mod tidy ${KEEPING}`,
    writes: ['go.mod', 'go.sum'],
    isDefault: true,
  },
  // Without the flag, uv uninstalls every extra and group that is not a default.
  { manifest: /^pyproject\.toml$/, signs: ['uv.lock'], command: () => 'uv sync --inexact', writes: ['uv.lock'] },
  {
    manifest: /^pyproject\.toml$/,
    signs: ['poetry.lock'],
    command: () => 'poetry lock && poetry install',
    writes: ['poetry.lock'],
  },
  {
    manifest: /^Gemfile$|\.gemspec$/,
    signs: ['Gemfile'],
    // Bundler would ask the registry even if it has every gem.
    command: () => 'bundle install --local || bundle install',
    writes: ['Gemfile.lock', 'vendor/cache/'],
  },
  pip('.venv'),
  pip('venv'),
];

const LOCK_FILES = [...new Set([...TOOLS.flatMap(({ writes }) => writes), 'composer.lock'])];
export const MANIFESTS = [
  'package.json',
  'Cargo.toml',
  'go.mod',
  'pyproject.toml',
  'requirements.txt',
  'Gemfile',
  'composer.json',
];

export const isLockFile = (path: string): boolean =>
  LOCK_FILES.includes(posix.basename(path)) && !path.endsWith('go.mod');

export const isManifest = (path: string): boolean =>
  !isTestFile(path) &&
  (MANIFESTS.includes(posix.basename(path)) || TOOLS.some(({ manifest }) => manifest.test(posix.basename(path))));

/** What of a manifest bears on the dependencies. Of package.json, the scripts and the like do not. */
export function essenceOf(path: string, text: string | undefined): string {
  const parsed = PACKAGE.test(posix.basename(path)) && parseJson(text ?? '{}', z.record(z.string(), z.unknown()));
  if (!parsed || 'problem' in parsed) return text ?? '';
  const fields = Object.entries(parsed.value).filter(([name]) =>
    /ependencies|^(overrides|resolutions|workspaces|pnpm)$/.test(name),
  );
  return JSON.stringify(fields.filter(([, value]) => JSON.stringify(value) !== '{}'));
}

const callsForSetup = (path: string): boolean =>
  !/(^|\/)vendor\//.test(path) && (isManifest(path) || (isLockFile(path) && !isTestFile(path)));

function detected(path: string, read: ReadText): Setup[] {
  if (isLockFile(path)) {
    const tool = TOOLS.find(({ writes }) => writes.includes(posix.basename(path)));
    const manifest = MANIFESTS.find((name) => tool?.manifest.test(name));
    const setups = manifest ? detected(posix.join(posix.dirname(path), manifest), read) : [];
    return setups.map((setup) => ({ ...setup, manifests: [path] }));
  }
  const tools = TOOLS.filter(({ manifest }) => manifest.test(posix.basename(path)));
  const at = (tool: Tool | undefined, folder: string): Setup[] => {
    const command = tool?.command(posix.relative(`/${folder}`, `/${path}`));
    const writes = tool?.writes.map((name) => posix.join(folder, name)) ?? [];
    return command
      ? [{ command: folder === '.' ? command : `cd ${quote(`./${folder}`)} && ${command}`, manifests: [path], writes }]
      : [];
  };
  const home = posix.dirname(path);
  for (let folder = home; ; folder = posix.dirname(folder)) {
    // A package that is no workspace of the one above it is installed by itself.
    const isApart =
      folder !== home &&
      path.endsWith('package.json') &&
      !read(posix.join(folder, 'package.json'))?.includes('"workspaces"') &&
      read(posix.join(folder, 'pnpm-workspace.yaml')) === undefined;
    const tool = isApart
      ? undefined
      : (tools.find(({ signs }) => signs.some((sign) => read(posix.join(folder, sign)) !== undefined)) ??
        tools.find(({ command }) =>
          command('').startsWith(`${declaredManager(read(posix.join(folder, 'package.json')))} `),
        ));
    if (tool) return at(tool, folder);
    if (folder === '.')
      return at(
        tools.find(({ isDefault }) => isDefault),
        home,
      );
  }
}

export const commandOf = (choice: SetupChoice): string => (typeof choice === 'string' ? choice : choice.run);

function configured(choice: SetupChoice, paths: readonly string[]): Setup {
  const { when, writes = [] } = typeof choice === 'string' ? {} : choice;
  const manifests = paths.filter((path) => (when ? isNamedBy(when, path) : callsForSetup(path)));
  return { command: commandOf(choice), manifests, writes: [...LOCK_FILES, ...writes] };
}

/** The set-up that changes to `paths` call for: as the settings say, or else by the project's lock files. */
export function setupsFor(
  paths: readonly string[],
  chosen: readonly SetupChoice[] | undefined,
  read: ReadText,
): Setup[] {
  const setups = chosen
    ? chosen.map((choice) => configured(choice, paths))
    : paths.filter((path) => callsForSetup(path) && read(path) !== undefined).flatMap((path) => detected(path, read));
  const byCommand = new Map<string, Setup>();
  for (const setup of setups.filter(({ manifests }) => manifests.length > 0))
    byCommand.set(setup.command, {
      ...setup,
      manifests: [...(byCommand.get(setup.command)?.manifests ?? []), ...setup.manifests],
    });
  return [...byCommand.values()];
}

/**
 * The set-up that a fresh clone with `paths` needs: all that the settings name; or else that of the manifests at its top,
 * or one folder down if there are none, and of those that were `edited`.
 */
export function setupsOfClone(
  paths: readonly string[],
  edited: readonly string[],
  chosen: readonly SetupChoice[] | undefined,
  read: ReadText,
): Setup[] {
  if (chosen) return chosen.map((choice) => configured(choice, paths));
  const manifests = paths.filter(isManifest);
  const within = (depth: number): string[] => manifests.filter((path) => path.split('/').length === depth);
  const wanted = new Set([...within(within(1).length > 0 ? 1 : 2), ...edited]);
  return setupsFor([...wanted].sort(), undefined, read);
}

const INSTALLS =
  /^(?:cd (\S+) && )?((npm|pnpm|yarn|bun) +(i|install|add|ci|remove|uninstall|update|init +(-y|--yes))|bundle +(add|remove|install|update)|cargo +(add|remove|update)|go +(get|mod +(init|tidy|vendor))|(uv|poetry) +(add|remove|lock|sync|install))( |$)/;

/** A command such as `npm install left-pad` is set-up when the plan names it, and may write the manifest as well. */
export function asSetup(command: string, chosen: readonly SetupChoice[] = []): Setup | undefined {
  const choice = chosen.find((one) => commandOf(one) === command);
  if (choice) return configured(choice, []);
  const [, folder = '.', program] = INSTALLS.exec(command) ?? [];
  const tool =
    program &&
    TOOLS.find((one) =>
      one
        .command('')
        .split(' ')
        .includes(program.split(' ')[0] ?? ''),
    );
  if (!tool) return undefined;
  const writes = [...MANIFESTS.filter((name) => tool.manifest.test(name)), ...tool.writes];
  return { command, manifests: [], writes: writes.map((name) => posix.join(folder, name)) };
}
