import type { AttemptKey } from '../../../machines/shared/vocabulary.ts';
import type { FileState } from '../../core/patch/operations.ts';
import type { FileChange } from '../../core/patch/render.ts';
import { MASK } from '../../core/rules/secrets.ts';
import { plainText } from '../../core/text/encoding.ts';
import type { RunScope } from './scope.ts';

const textOf = (state: FileState | undefined): string => (state && plainText(state.bytes)) ?? '';

/** Whether a change puts the mask where a secret was, also by way of deleting or moving the file first. */
export function writesMask(
  { store, secrets }: RunScope,
  key: AttemptKey,
  { path, before, after }: FileChange,
): boolean {
  if (!textOf(after).includes(MASK)) return false;
  const edits = store.edits.of(key);
  const first = edits.find((edit) => edit.path === path)?.before;
  return secrets.isMaskWritten(textOf(after), [before, first].map(textOf), () =>
    edits.map((edit) => textOf(edit.before)),
  );
}

export const maskRefusal = (path: string): string =>
  `In ${path}, ${MASK} stands for a secret. Such a line may be context in a diff, but cannot be copied or changed.`;
