import { decode, encode } from '../text/encoding.ts';
import type { Mark } from './plan.ts';

/**
 * Sets a plan's done marks, and changes no other byte. `wanted` says by a task's number whether it is done; a task that
 * it does not know keeps its mark.
 */
export function withMarks(
  bytes: Buffer,
  marks: readonly Mark[],
  wanted: (task: number) => boolean | undefined,
): Buffer {
  const file = decode(bytes);
  if (!file) return bytes;
  const lines = file.text.split(/(?<=\n|\r(?!\n))/);
  for (const { tasks, line, column, length, isDone, done, open } of marks.toSorted((a, b) => b.column - a.column)) {
    const states = tasks.map(wanted);
    const shouldBeDone = states.includes(false) ? false : states.every(Boolean) || isDone;
    const text = lines[line - 1];
    if (shouldBeDone === isDone || text === undefined) continue;
    const doneMark = file.encoding === 'latin1' ? done.replace('✅', '(Complete)') : done;
    lines[line - 1] = text.slice(0, column) + (shouldBeDone ? doneMark : open) + text.slice(column + length);
  }
  return encode({ ...file, text: lines.join('') });
}
