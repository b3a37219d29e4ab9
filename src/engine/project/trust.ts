// Whether a file of `.agentic/` came with the repository, and whether the user has approved it.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { AgenticFlowError, messageOf } from '../../core/errors/error.ts';
import { STATE_FOLDER } from '../../persistence/layout.ts';
import { STATE_HOME } from '../../workspace/files/places.ts';

const GIT_TIMEOUT_MS = 60_000;

const isInRepository = (folder: string): boolean =>
  existsSync(join(folder, '.git')) || (folder !== dirname(folder) && isInRepository(dirname(folder)));

/**
 * A repository can also bring the file by tracking its folder as a link or a submodule, or in another letter case.
 * Where git cannot say, the file counts as committed.
 */
export function isCommitted(root: string, name: string): boolean {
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

export const isApproved = (root: string, content: Buffer): boolean => existsSync(approvalOf(root, content));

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
