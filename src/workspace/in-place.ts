// `--workspace in-place` lends the checkout to one command at a time. An attempt's files lie there only while that runs.

import { join } from 'node:path';
import { isSnapshot } from '../core/gate/file-kinds.ts';
import { isLockFile } from '../core/gate/setups.ts';
import type { Edit, FileVersion } from '../core/patch/change-set.ts';
import type { FileState } from '../core/patch/operations.ts';
import { isNamedBy } from '../core/rules/paths.ts';
import type { Settings } from '../core/settings/settings.ts';
import type { Loan } from '../persistence/run/tables/edits.ts';
import { ON_LOAN } from '../persistence/run/tables/edits.ts';
import type { Base, Checkout } from './checkout.ts';
import { baseOf, committedState, restore } from './checkout.ts';
import { stampOf } from './copy/tree.ts';
import { bringTo, isSameFile, readState } from './files/files.ts';
import { existingFolder, statAt } from './files/places.ts';

/**
 * `written` is what the command has made of the files that it was lent or expected to write. Any other change may be
 * the user's, so it is left as it is, and named in `strays`. `modified` are lent files that somebody has edited since.
 */
type Returned = { written: FileVersion[]; strays: string[]; modified: string[] };

export const gatesInPlace = ({ settings }: { settings: Pick<Settings, 'workspace'> }): boolean =>
  settings.workspace === 'in-place';

/** Nothing cuts the return of the user's files short. */
const { signal } = new AbortController();

const unsavedIn = ({ git }: Checkout, base: Base): string[] => [...(git ? base.uncommitted : base.tracked)];
const stampIn = ({ root }: Checkout, path: string): string => stampOf(statAt(join(root, path)));

/** Does `work` with `files` written into the checkout, and then takes them out again. */
export async function lendCheckout<Result>(
  checkout: Checkout,
  { files, claims }: { files: readonly FileVersion[]; claims: Loan['claims'] },
  work: () => Promise<Result>,
): Promise<[Result, Returned]> {
  const { root, store, git } = checkout;
  const base = await baseOf(root, git, signal);
  store.journal.commit(() => {
    const stamps = unsavedIn(checkout, base).map((path) => [path, stampIn(checkout, path)]);
    store.loans.open({ stamps: Object.fromEntries(stamps), claims });
    for (const { path, after } of files) {
      const before = readState(root, path);
      if (before !== 'other')
        store.edits.add(ON_LOAN, { path, before, after, head: base.head, folder: existingFolder(root, path) });
    }
  });
  let result: Result;
  try {
    bringTo('after', root, store.edits.of(ON_LOAN));
    result = await work();
  } catch (error) {
    await returnCheckout(checkout);
    throw error;
  }
  return [result, await returnCheckout(checkout)];
}

/** Ends the loan, if there is one. After a crash, what was written later than `endedMs` is no work of the command's. */
export async function returnCheckout(checkout: Checkout, endedMs = Number.POSITIVE_INFINITY): Promise<Returned> {
  const { root, store, git } = checkout;
  const loan = store.loans.current();
  if (!loan) return { written: [], strays: [], modified: [] };
  const [base, stamps] = [await baseOf(root, git, signal), new Map(Object.entries(loan.stamps))];
  const lent = new Map(store.edits.of(ON_LOAN).map((file) => [file.path, file]));
  const isChanged = (path: string): boolean => {
    const [state, file] = [readState(root, path), lent.get(path)];
    return file ? !isSameFile(state, file.after) : stampIn(checkout, path) !== stamps.get(path);
  };
  const changed = [...new Set([...lent.keys(), ...unsavedIn(checkout, base), ...(git ? [] : stamps.keys())])].filter(
    (path) => isChanged(path) && (statAt(join(root, path))?.mtimeMs ?? Number.POSITIVE_INFINITY) <= endedMs,
  );

  const stateBefore = async (path: string): Promise<FileState | 'other'> => {
    const isExpected = loan.claims && (isLockFile(path) || isSnapshot(path) || isNamedBy(loan.claims, path));
    if (!isExpected || stamps.has(path)) return 'other';
    return git && base.tracked.has(path)
      ? committedState(git, { ...base, uncommitted: new Set() }, path, signal)
      : null;
  };
  const [written, strays]: [Edit[], string[]] = [[], []];
  for (const path of changed) {
    const before = lent.has(path) ? (lent.get(path)?.before ?? null) : await stateBefore(path);
    const after = readState(root, path);
    if (before === 'other' || after === 'other') strays.push(path);
    else written.push({ path, before, after, head: base.head, folder: '' });
  }
  store.journal.commit(() => {
    for (const edit of written) store.edits.add(ON_LOAN, edit);
  });
  const modified = await restore(checkout, ON_LOAN, 'before');
  store.journal.commit(() => {
    store.edits.remove(ON_LOAN);
    store.loans.close();
  });
  return { written, strays, modified };
}
