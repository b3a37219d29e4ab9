// What a file is to the gate, by its name or its first lines: source, generated, or a snapshot.

import type { FileChange } from '../patch/change-set.ts';
import { keepsEveryLine } from '../patch/change-set.ts';
import type { FileState } from '../patch/operations.ts';
import { isTestFile } from '../rules/paths.ts';
import { plainText } from '../text/encoding.ts';
import { isLockFile, isManifest } from './setups.ts';

const CODE =
  /\.(py|pyx|[cm]?[jt]sx?|vue|svelte|c|cc|cpp|cxx|h|hpp|rs|go|java|kt|scala|rb|php|cs|fs|swift|m|exs?|erl|hs|ml|lua|p[lm]|r|jl|dart|zig)$/i;
/** A test runner would trip over these before it came to any source, wherever it reads that. */
const TOOLING =
  /(^|\/)(\.[^/]*(\/|$)|scripts\/|(CMakeLists\.txt|(GNU)?makefile|setup\.py|manage\.py|noxfile\.py|build\.rs|gradlew|mvnw)$)|[.-](config|conf|setup)\.\w+$|\.(json5?|jsonc|toml|ini|cfg|ya?ml|xml|gradle|kts|properties|cmake|mk|sh|md|rst|mod|sum)$/i;

export const isCode = (path: string): boolean => CODE.test(path);

/** Whether a file is a part of the product, and neither a test, a document nor something that tools are set up by. */
export const isSource = (path: string): boolean =>
  !path.startsWith('../') && !TOOLING.test(path) && !isTestFile(path) && !isManifest(path) && !isLockFile(path);

const DOCUMENT = /\.(txt|adoc|mdx)$|(^|\/)(docs?\/|(LICEN[CS]E|NOTICE|AUTHORS|CHANGELOG|README)[^/]*$)/;
const SETTINGS = /(^|\/)\.|[.-](config|conf)\.\w+$|(^|\/)(setup|noxfile)\.py$/;

/** Whether a change to a file changes what the project does, so that a test could show it. */
export const needsEvidence = (path: string): boolean =>
  !DOCUMENT.test(path) && (isSource(path) || ((isCode(path) || path.endsWith('.sh')) && !SETTINGS.test(path)));

const HEADER_BYTES = 500;
const GENERATED = /@generated|DO NOT EDIT|\b(auto-?|automatically |code )generated\b|\bgenerated (by|from|file)\b/i;

/** Whether a file begins by saying that a tool has made it. */
export const isGenerated = (state: FileState): boolean =>
  GENERATED.test(state?.bytes.toString('latin1', 0, HEADER_BYTES) ?? '');

const USUAL_PLACE = /(^|\/)(__snapshots__|snapshots)\/|\.(snap|snapshot|golden|ambr)$|\.(approved|verified)\.\w+$/;
const OUTPUT = /\.(ya?ml|json|txt|out|html?|xml|svg|png|css|md|csv|sql|d\.ts)$/;
const TEST_SETTINGS = /(^|\/)(package\.json|\.[^/]*|[^/]*config[^/]*)$/;
const INLINE = /(InlineSnapshot\(\s*)(?:`(?:\\.|[^\\`])*`|'(?:\\.|[^\\'])*'|"(?:\\.|[^\\"])*")?,?\s*/gs;

export const isSnapshot = (path: string): boolean => USUAL_PLACE.test(path);

const withoutInline = (state: FileState): FileState =>
  state && { ...state, bytes: Buffer.from((plainText(state.bytes) ?? '').replace(INLINE, 'InlineSnapshot(')) };

/** Whether updating snapshots may account for a change: to a snapshot, to other output among the tests, or inside a test. */
export function mayBeSnapshotUpdate({ path, before, after }: FileChange): boolean {
  if (isSnapshot(path)) return true;
  if (!isTestFile(path)) return false;
  if (OUTPUT.test(path)) return !TEST_SETTINGS.test(path);
  return !keepsEveryLine(before, after) && keepsEveryLine(withoutInline(before), withoutInline(after));
}
