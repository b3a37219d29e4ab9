// The one rule for what a command has written: it joins the attempt's change, unless it is an artifact or not meant.

import { isSnapshot } from '../gate/file-kinds.ts';
import { isLockFile } from '../gate/setups.ts';
import { isDatabase, isScratch } from './artifacts.ts';

/** A `tool` is a command of the task that is no test, such as a generator. Set-up, a shell and an agent are `other`. */
export type Writer = 'test' | 'failingTest' | 'tool' | 'hook' | 'other';

/** All that is known of one written file. A fact that is left out does not hold. */
export type Write = { path: string } & Partial<
  Record<
    | 'isNew'
    | 'isTracked'
    /** The attempt has edited it already, or its task lists it. */
    | 'isOwn'
    /** The suite writes it with no attempt too, and then with the same content. */
    | 'isOfBaseline'
    | 'isAsInBaseline'
    /** A compiled program, or a file in a build folder that holds no source. */
    | 'isBuilt'
    /** The user's ignored file, or an untracked one that is a lock file or has only moved. */
    | 'isUsers'
    /** Neither git nor a generator could bring back what it held. */
    | 'isIrreplaceable'
    /** A hook has staged it, or has mended it and failed, after which a person would stage it. */
    | 'isStaged',
    boolean
  >
>;

/** An `artifact` stays in the workspace, where a later command may build on it. What is `unwanted` is reverted. */
type Fate = 'change' | 'artifact' | 'unwanted';

function isArtifact({ path, isNew, isTracked, isOfBaseline, isAsInBaseline, isBuilt }: Write, writer: Writer): boolean {
  if (writer === 'tool' && (isTracked || isDatabase(path))) return false;
  if ((isSnapshot(path) || (isLockFile(path) && !isNew)) && !isAsInBaseline) return false;
  // No baseline shows what only a new test or a first build leaves behind.
  return Boolean(isOfBaseline || isBuilt || (isNew && isScratch(path)));
}

function isMeant({ path, isNew, isIrreplaceable, isStaged = false }: Write, writer: Writer): boolean {
  if (writer === 'hook') return isStaged;
  if (writer === 'tool' || writer === 'other' || isLockFile(path) || isSnapshot(path)) return true;
  // Tests that fail leave dumps and screenshots, and any test may overwrite data.
  return !(writer === 'failingTest' && isNew) && !isIrreplaceable;
}

export function fateOf(write: Write, writer: Writer): Fate {
  if (write.isOwn && !write.isUsers) return 'change';
  if (isArtifact(write, writer)) return 'artifact';
  return !write.isUsers && isMeant(write, writer) ? 'change' : 'unwanted';
}
