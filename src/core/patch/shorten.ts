import { sharing } from '../text/excerpt.ts';
import { count } from '../text/wording.ts';

/** With less room than this for each, files are left out, as little more than their names would be shown. */
const MIN_FILE_CHARS = 250;

/** Cuts a rendered diff to about `maxChars`, the largest files first. */
export function shortenDiff(diff: string, maxChars: number): string {
  if (diff.length <= maxChars) return diff;
  const all = diff.split(/\n(?=diff --git )/);
  const shown = sharing(all.slice(0, Math.ceil(maxChars / MIN_FILE_CHARS)), maxChars);
  const left = all.length - shown.length;
  return [...shown, ...(left > 0 ? [`[… ${count(left, 'more file')} cut …]`] : [])].join('\n');
}
