// An edit that is given as old and new text becomes a diff, and so is held to all that a diff is.

import { PatchError } from './hunk.ts';
import { lineDiff } from './line-diff.ts';

type Replacement = { path: string; text: string; oldText: string; newText: string };

const withPlainLines = (text: string): string => text.replaceAll('\r\n', '\n');

/** `text` is the file's, and empty if there is none. With no old text, the file is created. */
export function diffOfReplacement({ path, text, ...given }: Replacement): string {
  const [oldText, newText] = [withPlainLines(given.oldText), withPlainLines(given.newText)];
  if (oldText === '' && text !== '')
    throw new PatchError(`${path} already exists. Give the text to replace in old_string.`);
  const start = text.indexOf(oldText);
  if (start < 0) throw new PatchError(`old_string is not in ${path}. Read the file, and copy the text exactly.`);
  if (oldText !== '' && text.includes(oldText, start + 1))
    throw new PatchError(`old_string occurs more than once in ${path}. Add some of the text around it.`);
  if (oldText === newText) throw new PatchError('old_string and new_string are the same.');
  return lineDiff(text, text.slice(0, start) + newText + text.slice(start + oldText.length)).hunks;
}
