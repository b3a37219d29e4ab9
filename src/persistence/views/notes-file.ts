import fs from 'node:fs';
import { join } from 'node:path';
import { plainText } from '../../core/text/encoding.ts';
import { type Layout, VIEW } from '../layout.ts';
import type { Store } from '../run/store.ts';

export const MAX_NOTES_CHARS = 8000;
const HEADING =
  '<!-- Later tasks are shown this file. Edit it freely. A rewind takes back the lines that a task left. -->';
const MARK = / ?<!-- task \d+, note (\d+) -->/;

const seqOf = (line: string): number => Number(MARK.exec(line)?.[1]);

function linesIn({ folder }: Layout): string[] | undefined {
  const path = join(folder, VIEW.notes);
  if (!fs.statSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
  return (plainText(fs.readFileSync(path)) ?? '').trimEnd().split(/\r?\n/);
}

/** The file holds a person's words too, so unlike the other views it is synced. */
function write({ folder, scratch }: Layout, lines: readonly string[]): void {
  const draft = join(scratch, VIEW.notes);
  fs.writeFileSync(draft, `${lines.join('\n')}\n`, { flush: true });
  fs.renameSync(draft, join(folder, VIEW.notes));
}

const shown = (lines: readonly string[]): string =>
  lines
    .flatMap((line) => (line === HEADING ? [] : line.replace(MARK, '')))
    .join('\n')
    .trim();

/** What later tasks are shown. */
export const readNotes = (layout: Layout): string => shown(linesIn(layout) ?? []);

/** Adds the lines that tasks have left, and takes out those of rewound tasks. The oldest make room; a person's never do. */
export function fileNotes(layout: Layout, { handovers, journal }: Store): void {
  const found = linesIn(layout);
  const due = handovers.list(found ? 'due' : 'all');
  if (due.length === 0) return;
  const rewound = new Set(due.flatMap(({ seq, isRewound }) => (isRewound ? seq : [])));
  const kept = (found ?? [HEADING, '']).filter((line) => !rewound.has(seqOf(line)));
  const present = new Set(kept.map(seqOf));
  const lines = [
    ...kept,
    ...due.flatMap(({ seq, number, text, isRewound }) =>
      isRewound || present.has(seq) ? [] : `- ${text} <!-- task ${number}, note ${seq} -->`,
    ),
  ];
  let excess = shown(lines).length - MAX_NOTES_CHARS;
  const capped = lines.filter((line) => {
    if (excess <= 0 || !MARK.test(line)) return true;
    excess -= shown([line]).length + 1;
    return false;
  });
  if (capped.join('\n') !== found?.join('\n')) write(layout, capped);
  if (due.some(({ isFiled }) => !isFiled)) journal.commit(() => handovers.markFiled());
}

/** For a new run: a person's lines stay, and the earlier run's go. */
export function keepOwnNotes(layout: Layout): void {
  const own = linesIn(layout)?.filter((line) => !MARK.test(line));
  if (own && shown(own) !== '') write(layout, own);
  else if (own) fs.rmSync(join(layout.folder, VIEW.notes));
}

/** For a store that is rebuilt, and numbers its notes afresh. All lines stay, as if a person had written them. */
export function unmarkNotes(layout: Layout): void {
  const lines = linesIn(layout);
  if (lines)
    write(
      layout,
      lines.map((line) => line.replace(MARK, '')),
    );
}
