import type { JSX } from 'preact';
import { useLoaded } from './api.ts';

export function Report({ revision }: { revision: string }): JSX.Element {
  const { value, problem } = useLoaded<{ markdown: string; notes: string }>('report', revision);
  return (
    <article class="record">
      <h2>
        For a pull request{' '}
        <button type="button" onClick={() => navigator.clipboard.writeText(value?.markdown ?? '')}>
          Copy
        </button>
      </h2>
      <pre>{problem ?? value?.markdown}</pre>
      {value?.notes && <h2>Notes for later tasks</h2>}
      {value?.notes && <pre>{value.notes}</pre>}
    </article>
  );
}
