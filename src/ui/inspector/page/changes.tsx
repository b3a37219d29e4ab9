import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { count } from '../../../core/text/wording.ts';
import type { Changes as AllChanges, ChangedFile } from '../../../engine/queries/changes.ts';
import { useLoaded } from './api.ts';
import { Diff } from './diff.tsx';
import { linkToTask } from './place.ts';
import { useSession } from './session.ts';

/** Files start open until this many changed lines, or this many files, are on the page. */
const OPEN = { lines: 1500, files: 30 };

const Counts = ({ added, removed }: Pick<ChangedFile, 'added' | 'removed'>): JSX.Element => (
  <span class="counts">
    <ins>{`+${added}`}</ins> <del>{`−${removed}`}</del>
  </span>
);

function FileDiff({ path, revision }: { path: string; revision: string }): JSX.Element {
  const { value, problem } = useLoaded<{ diff: string }>('diff', { ...useSession().scope, path }, revision);
  return value ? <Diff text={value.diff} /> : <p class="facts">{problem ?? 'Loading…'}</p>;
}

function File({ file, startsOpen }: { file: ChangedFile; startsOpen: boolean }): JSX.Element {
  const [isOpen, setOpen] = useState(startsOpen);
  const { path, kind, tasks } = file;
  return (
    <details class="changed" open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <code>{path}</code> <Counts {...file} />{' '}
        <span class="facts">
          {tasks.length > 0 ? `${kind} by ` : kind}
          {tasks.slice(0, 10).map((number) => (
            <a key={number} href={linkToTask(number)}>{`task ${number}`}</a>
          ))}
        </span>
      </summary>
      {isOpen && <FileDiff path={path} revision={JSON.stringify(file)} />}
    </details>
  );
}

/** All that the run has changed, by file. */
export function Changes(): JSX.Element {
  const { run, scope } = useSession();
  const { value, problem } = useLoaded<AllChanges>('changes', scope, run.tasks.map(({ status }) => status).join());
  if (!value) return <p class="record facts">{problem ?? 'Loading…'}</p>;
  const { files, total } = value;
  const sum = (side: 'added' | 'removed'): number => files.reduce((lines, file) => lines + file[side], 0);
  let room = OPEN.lines;
  return (
    <article class="record">
      <h2>
        {total === 0 ? 'Nothing has been changed yet' : `${count(total, 'file')} changed`}{' '}
        {total > 0 && <Counts added={sum('added')} removed={sum('removed')} />}
      </h2>
      {files.map((file, index) => {
        const startsOpen = index < OPEN.files && file.added + file.removed <= room;
        if (startsOpen) room -= file.added + file.removed;
        return <File key={file.path} file={file} startsOpen={startsOpen} />;
      })}
      {total > files.length && <p class="facts">{`The first ${files.length} are listed.`}</p>}
    </article>
  );
}
