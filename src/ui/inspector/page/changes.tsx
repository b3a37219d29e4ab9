import type { JSX } from 'preact';
import type { FileDiff } from '../../../core/patch/file-diff.ts';
import { count } from '../../../core/text/wording.ts';
import type { Changes as AllChanges, ChangedFile } from '../../../engine/queries/changes.ts';
import { useLoaded } from './api.ts';
import { ChangedFiles, Counts } from './changed-files.tsx';
import { DiffOfFile } from './diff.tsx';
import { linkToTask } from './place.ts';
import { useSession } from './session.ts';

function LoadedDiff({ file }: { file: ChangedFile }): JSX.Element {
  const fields = { ...useSession().scope, path: file.path, from: file.from ?? undefined };
  const { value, problem } = useLoaded<FileDiff>('diff', fields, JSON.stringify(file));
  return value ? <DiffOfFile {...value} /> : <p class="facts">{problem ?? 'Loading…'}</p>;
}

const authorsOf = ({ tasks }: ChangedFile): JSX.Element => (
  <>
    {tasks.length > 0 && ' by '}
    {tasks.slice(0, 10).map((number) => (
      <a key={number} href={linkToTask(number)}>{`task ${number}`}</a>
    ))}
  </>
);

/** All that the run has changed, by file. */
export function Changes(): JSX.Element {
  const { run, scope } = useSession();
  const { value, problem } = useLoaded<AllChanges>('changes', scope, run.tasks.map(({ status }) => status).join());
  if (!value) return <p class="record facts">{problem ?? 'Loading…'}</p>;
  const { files, total } = value;
  return (
    <article class="record">
      <h2>
        {total === 0 ? 'Nothing has been changed yet' : `${count(total, 'file')} changed`}{' '}
        {total > 0 && <Counts {...value} />}
      </h2>
      <ChangedFiles files={files} diffOf={(file) => <LoadedDiff file={file} />} authorsOf={authorsOf} />
      {total > files.length && <p class="facts">{`The first ${files.length} are listed.`}</p>}
    </article>
  );
}
