// What test runners record of a project's output, for their tests to expect.
import { keepsEveryLine } from '../patch/change-set.ts';
import type { FileState } from '../patch/operations.ts';
import type { FileChange } from '../patch/render.ts';
import { isTestFile } from '../rules/paths.ts';
import { plainText } from '../text/encoding.ts';

const USUAL_PLACE = /(^|\/)(__snapshots__|snapshots)\/|\.(snap|snapshot|golden|ambr)$|\.(approved|verified)\.\w+$/;
const OUTPUT = /\.(ya?ml|json|txt|out|html?|xml|svg|png|css|md|csv|sql|d\.ts)$/;
const SETTINGS = /(^|\/)(package\.json|\.[^/]*|[^/]*config[^/]*)$/;
const INLINE = /(InlineSnapshot\(\s*)(?:`(?:\\.|[^\\`])*`|'(?:\\.|[^\\'])*'|"(?:\\.|[^\\"])*")?,?\s*/gs;

export const isSnapshot = (path: string): boolean => USUAL_PLACE.test(path);

const withoutInline = (state: FileState): FileState =>
  state && { ...state, bytes: Buffer.from((plainText(state.bytes) ?? '').replace(INLINE, 'InlineSnapshot(')) };

/** Whether updating snapshots may account for a change: to a snapshot, to other output among the tests, or inside a test. */
export function mayBeSnapshotUpdate({ path, before, after }: FileChange): boolean {
  if (isSnapshot(path)) return true;
  if (!isTestFile(path)) return false;
  if (OUTPUT.test(path)) return !SETTINGS.test(path);
  return !keepsEveryLine(before, after) && keepsEveryLine(withoutInline(before), withoutInline(after));
}
