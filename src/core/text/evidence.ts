import { list } from './wording.ts';

type Label = 'proven' | 'weak' | 'unproven' | 'not needed';

const MEANINGS: Record<Label, string> = {
  proven: 'proven by',
  weak: 'weak, as without the change the tests only fail to load or name no failure',
  unproven: 'unproven, as no test fails without the change',
  'not needed': 'not needed, as no source changed',
};

/** `provingTests` has a name on each line, of which `most` are given. */
export function describeEvidence(
  { evidence, provingTests }: { evidence: Label | null; provingTests: string },
  most = 3,
): string {
  const names = provingTests
    .split('\n')
    .map((name) => (name.length > 100 ? `…${name.slice(-99)}` : name).toWellFormed());
  return evidence === null
    ? 'none yet'
    : `${MEANINGS[evidence]}${evidence === 'proven' ? ` ${list(names, most)}` : ''}`;
}

/** Such as "2 proven, 1 unproven", or nothing if no task has evidence. */
export const evidenceTotals = (tasks: readonly { evidence: Label | null }[]): string =>
  Object.keys(MEANINGS)
    .map((label) => ({ label, count: tasks.filter(({ evidence }) => evidence === label).length }))
    .flatMap(({ label, count }) => (count > 0 ? `${count} ${label}` : []))
    .join(', ');
