import { merged, type Results } from './results.ts';
import { RUNNERS } from './runners.ts';

async function fromXml(documents: readonly string[]): Promise<Results[]> {
  if (documents.length === 0) return [];
  const { readJunit } = await import('./junit.ts');
  return documents.flatMap((xml) => readJunit(xml) ?? []);
}

function xmlIn(lines: readonly string[]): string[] {
  const start = lines.findIndex((line) => /^(<\?xml.*\?>)?<testsuites?[\s>]/.test(line));
  const end = lines.findLastIndex((line) => /<\/testsuites?>\s*$/.test(line));
  return start >= 0 && end >= start ? [lines.slice(start, end + 1).join('\n')] : [];
}

/**
 * The tests that a command has reported, or null if it has named none in a form that is known. One command may run
 * several runners. JUnit `reports` count only if the output says less, since they tell of the same tests.
 */
export async function readResults(
  output: readonly string[],
  root: string,
  reports: () => string[],
): Promise<Results | null> {
  const lines = output.map((line) => line.replaceAll(`${root}/`, ''));
  const found = RUNNERS.flatMap(({ read }) => read(lines) ?? []);
  // A stray "ok" in another runner's output is not TAP.
  const tapSign = found.length > 0 ? /^TAP version \d+$/ : /^(TAP version \d+$|(not )?ok (\d+\b|- ))/;
  if (lines.some((line) => tapSign.test(line))) found.push((await import('./tap.ts')).readTap(lines) ?? merged([]));
  if (found.length > 0 && found.every(({ unnamedPasses }) => unnamedPasses === 0)) return merged(found);
  const documents = xmlIn(lines);
  const reported = await fromXml(documents.length > 0 ? documents : reports());
  return reported.length + found.length > 0 ? merged(reported.length > 0 ? reported : found) : null;
}
