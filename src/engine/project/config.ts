// The project's settings, and the user's approval of those that came with the repository.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { AgenticFlowError, badSettings, messageOf } from '../../core/errors.ts';
import { reachingSettings } from '../../core/settings/reach.ts';
import { type Overrides, override, parseOverrides } from '../../core/settings/settings.ts';
import { requiredText } from '../../core/text/encoding.ts';
import { printableJson } from '../../core/text/printable.ts';
import { list } from '../../core/text/wording.ts';
import { type Layout, STATE_FOLDER } from '../../persistence/layout.ts';
import { STATE_HOME } from '../../workspace/files/places.ts';

const GIT_TIMEOUT_MS = 60_000;

export const isInRepository = (folder: string): boolean =>
  existsSync(join(folder, '.git')) || (folder !== dirname(folder) && isInRepository(dirname(folder)));

/**
 * A repository can also bring the file by tracking its folder as a link or a submodule, or in another letter case.
 * Where git cannot say, the file counts as committed.
 */
function isCommitted(root: string, name: string): boolean {
  if (!isInRepository(realpathSync(root))) return false;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG)/.test(name)));
  const { status, stdout } = spawnSync(
    'git',
    ['-c', 'core.fsmonitor=false', 'ls-files', '-z', '--', `:(icase)${STATE_FOLDER}`],
    { cwd: root, env, encoding: 'utf8', timeout: GIT_TIMEOUT_MS },
  );
  const bringsIt = (path: string): boolean => [STATE_FOLDER, `${STATE_FOLDER}/${name}`].includes(path);
  return status !== 0 || stdout.toLowerCase().split('\0').some(bringsIt);
}

/** An approval is for one project, as the same words name other programs and files in another. */
const approvalOf = (root: string, content: Buffer): string =>
  join(
    homedir(),
    STATE_HOME,
    'trusted',
    createHash('sha256')
      .update(`${realpathSync(root)}\0`)
      .update(content)
      .digest('hex'),
  );

const isApproved = (root: string, content: Buffer): boolean => existsSync(approvalOf(root, content));

export function rememberApproval(root: string, content: Buffer): void {
  const file = approvalOf(root, content);
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(file, `${root}\n`);
  } catch (error) {
    throw new AgenticFlowError(
      'STATE_UNWRITABLE',
      `The approval cannot be stored: ${messageOf(error)}. Set HOME to a folder that you can write.`,
    );
  }
}

const NAME = '.agentic/config.json';

export type TrustOptions = {
  /** Approves the settings of a committed `.agentic/config.json` that reach outside the sandbox, as `--trust` does. */
  trust?: boolean;
};

/** `listing` names the settings in question, and `approve` approves the very content that it was made from. */
type PendingApproval = { listing: string; approve: () => void };

function load({ root, config: file }: Layout): { config: Overrides; pending?: PendingApproval } {
  if (!existsSync(file)) return { config: {} };
  let content: Buffer;
  let json: unknown;
  try {
    content = readFileSync(file);
    json = JSON.parse(requiredText(content).trim() || '{}');
  } catch (error) {
    throw badSettings(`${NAME} cannot be read as JSON: ${messageOf(error)}`);
  }
  const config = parseOverrides(json, NAME);
  const reaching = reachingSettings(config);
  if (reaching.length === 0 || isApproved(root, content) || !isCommitted(root, 'config.json')) return { config };
  const listing = [
    `${NAME} is committed, and these of its settings reach outside the sandbox:`,
    ...reaching.map(({ name, value, effect }) => `  ${name}: ${printableJson(value)} (${effect})`),
  ].join('\n');
  return { config, pending: { listing, approve: () => rememberApproval(root, content) } };
}

export const notApproved = ({ listing }: PendingApproval): AgenticFlowError =>
  new AgenticFlowError(
    'NEEDS_A_PERSON',
    `${listing}\nIf you trust them, pass --trust once, or "trust: true" to the library. That holds until the file changes.`,
  );

export const isInvalidConfig = (error: unknown): boolean =>
  error instanceof AgenticFlowError && error.code === 'BAD_SETTINGS';

/** An invalid file has nothing to approve. What becomes of it is left to whoever reads it. */
export function pendingApproval(layout: Layout): PendingApproval | undefined {
  try {
    return load(layout).pending;
  } catch (error) {
    if (isInvalidConfig(error)) return undefined;
    throw error;
  }
}

/** The only way to the file's settings, so that nothing can act on those that still need approval. */
export function readConfig(layout: Layout, { trust }: TrustOptions = {}): Overrides {
  const { config, pending } = load(layout);
  if (pending && trust !== true) throw notApproved(pending);
  pending?.approve();
  return config;
}

/** A record holds settings too. One that came with the repository is somebody else's, and no approval covers it. */
export function assertOwnRecord({ root }: Layout, file: string, stored: Overrides): void {
  const [names, name] = [reachingSettings(stored).map((setting) => setting.name), basename(file)];
  if (names.length > 0 && existsSync(file) && isCommitted(root, name))
    throw badSettings(
      `.agentic/${name} is committed, so ${list(names)} may be somebody else's choice. Delete it, or take it out of git with "git rm --cached".`,
    );
}

/** The project's settings under a command's flags. */
export const chosenSettings = (layout: Layout, flags: Overrides, options?: TrustOptions): Overrides =>
  override(readConfig(layout, options), parseOverrides(flags, 'Settings'));
