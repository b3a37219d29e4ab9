import { structuredPatch } from 'diff';
import { plainText } from '../text/encoding.ts';
import { count } from '../text/wording.ts';
import type { FileState } from './operations.ts';

/** Finding the shortest diff takes time that grows with the square of its size, so past this a plainer one is shown. */
const MAX_EDIT_LENGTH = 2000;

export type FileChange = { path: string; before: FileState; after: FileState };

export function hunksOf(before: string, after: string): string[] {
  const options = { context: 3, maxEditLength: MAX_EDIT_LENGTH };
  const patch = structuredPatch('', '', before, after, undefined, undefined, options);
  if (patch) {
    return patch.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      `@@ -${oldLines ? oldStart : oldStart - 1},${oldLines} +${newLines ? newStart : newStart - 1},${newLines} @@`,
      ...lines,
    ]);
  }
  const signed = (sign: string, text: string): string[] =>
    text === ''
      ? []
      : text
          .replace(/\n$/, '')
          .split('\n')
          .map((line) => sign + line);
  return ['@@', ...signed('-', before), ...signed('+', after)];
}

/** A change set as a unified diff, for people and models to read. */
export function renderDiff(changes: readonly FileChange[]): string {
  return changes
    .flatMap(({ path, before, after }) => {
      const [old, next] = [before, after].map((state) => (state ? plainText(state.bytes) : ''));
      return [
        before && after && before.mode !== after.mode ? [`new mode 100${after.mode.toString(8)}`] : [],
        `--- ${before ? `a/${path}` : '/dev/null'}`,
        `+++ ${after ? `b/${path}` : '/dev/null'}`,
        old === undefined || next === undefined ? '(binary)' : hunksOf(old, next),
      ].flat();
    })
    .join('\n');
}

export type LineCounts = { added: number; removed: number };

export function lineCountsOf({ before, after }: FileChange): LineCounts {
  const [old, next] = [before, after].map((state) => (state ? plainText(state.bytes) : ''));
  const lines = old === undefined || next === undefined ? [] : hunksOf(old, next);
  const signed = (sign: string): number => lines.filter((line) => line.startsWith(sign)).length;
  return { added: signed('+'), removed: signed('-') };
}

/** Such as "2 files, +10 −3", or nothing if there is no change. */
export function sizeOf(changes: readonly FileChange[]): string {
  const counts = changes.map(lineCountsOf);
  const total = (side: keyof LineCounts): number => counts.reduce((sum, one) => sum + one[side], 0);
  return changes.length === 0 ? '' : `${count(changes.length, 'file')}, +${total('added')} −${total('removed')}`;
}
