import { existsSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { AgenticFlowError, badSettings, messageOf } from '../../core/errors/error.ts';
import { reachingSettings } from '../../core/settings/reach.ts';
import { type Overrides, override, parseOverrides } from '../../core/settings/settings.ts';
import { requiredText } from '../../core/text/encoding.ts';
import { printableJson } from '../../core/text/printable.ts';
import { list } from '../../core/text/wording.ts';
import type { Layout } from '../../persistence/layout.ts';
import { isApproved, isCommitted, rememberApproval } from './trust.ts';

const NAME = '.agentic/config.json';

export type TrustOptions = {
  /** Approves the settings of a committed `.agentic/config.json` that reach outside the sandbox, as `--trust` does. */
  trust?: boolean;
};

/** `listing` names the settings in question, and `approve` approves the very content that it was made from. */
export type PendingApproval = { listing: string; approve: () => void };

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
