import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { FileDiff } from '../../../core/patch/file-diff.ts';
import type { LineCounts } from '../../../core/patch/line-diff.ts';

/** Files start open until this many changed lines, or this many files, are on the page. */
const OPEN = { lines: 1500, files: 30 };

type Listed = Omit<FileDiff, 'hunks'>;

/** `diffOf` is asked only for a file that is open. */
type Parts<File> = { diffOf: (file: File) => ComponentChildren; authorsOf?: (file: File) => ComponentChildren };

export const Counts = ({ added, removed }: LineCounts): JSX.Element => (
  <span class="counts">
    <ins>{`+${added}`}</ins> <del>{`−${removed}`}</del>
  </span>
);

function Changed<File extends Listed>(props: Parts<File> & { file: File; startsOpen: boolean }): JSX.Element {
  const { file, startsOpen, diffOf, authorsOf } = props;
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details class="changed" open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <code>{file.from ? `${file.from} → ${file.path}` : file.path}</code> <Counts {...file} />{' '}
        <span class="facts">
          {file.kind}
          {authorsOf?.(file)}
        </span>
      </summary>
      {isOpen && diffOf(file)}
    </details>
  );
}

export function ChangedFiles<File extends Listed>({ files, ...parts }: Parts<File> & { files: File[] }): JSX.Element {
  let room = OPEN.lines;
  return (
    <>
      {files.map((file, index) => {
        const startsOpen = index < OPEN.files && file.added + file.removed <= room;
        if (startsOpen) room -= file.added + file.removed;
        return <Changed key={file.path} file={file} startsOpen={startsOpen} {...parts} />;
      })}
    </>
  );
}
