import type { Ruling } from '../conversation/ruling.ts';

export const count = (amount: number, noun: string): string => `${amount} ${noun}${amount === 1 ? '' : 's'}`;

/** The first few items, and how many more there are. */
export function list(items: readonly string[], shown = 5): string {
  const more = items.length > shown ? ` and ${items.length - shown} more` : '';
  return items.slice(0, shown).join(', ') + more;
}

export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (ms < 9950) return `${(Math.max(0, ms) / 1000).toFixed(1)}s`;
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  return `${Math.floor(seconds / 3600)}h ${Math.floor((seconds % 3600) / 60)}m`;
}

export function tokens(amount: number): string {
  if (amount < 1000) return count(amount, 'token');
  return amount < 1e6 ? `${(amount / 1e3).toFixed(1)}k tokens` : `${(amount / 1e6).toFixed(2)}M tokens`;
}

export const diskSize = (bytes: number): string =>
  bytes < 999.5e6 ? `${Math.ceil(bytes / 1e6)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;

export const describeCopying = ({ percent, files, bytes }: Record<'percent' | 'files' | 'bytes', number>): string =>
  `copying the project: ${percent}% of ${count(files, 'file')}, ${diskSize(bytes)}`;

export const onWorker = ({ worker }: { worker?: string | null }): string => (worker ? ` on ${worker}` : '');

export function usageLine(
  { inputTokens, outputTokens, costUsd }: { inputTokens: number; outputTokens: number; costUsd: number | null },
  { cacheReadTokens = 0, unreportedReplies = 0 } = {},
): string {
  const cost = costUsd === null ? 'cost unknown' : `$${costUsd.toFixed(costUsd < 0.1 ? 4 : 2)}`;
  if (unreportedReplies > 0 && inputTokens + outputTokens === 0) return `tokens unknown, ${cost}`;
  const cached = cacheReadTokens > 0 ? ` (${Math.round((100 * cacheReadTokens) / inputTokens)}% from the cache)` : '';
  return `${unreportedReplies > 0 ? 'at least ' : ''}${tokens(inputTokens)} in${cached}, ${tokens(outputTokens)} out, ${cost}`;
}

/** A Markdown code block that nothing in `text` can close. */
export function fenced(text: string, language = ''): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text.replace(/\n$/, '')}\n${fence}`;
}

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

/** A ruling in a sentence. `subject` is what the gate had found. */
export function describeRuling({
  kind,
  detail,
  subject,
  exception,
}: Ruling & { subject: string; exception: string }): string {
  if (exception === 'oldFailures' && kind !== 'unusable')
    return `${subject}, and the plan ${kind === 'granted' ? 'does not ask to mend that.' : `is to mend that. ${detail}`}`;
  if (kind === 'granted') return `Allowed by "${detail}": ${subject}.`;
  return kind === 'refused'
    ? `Not allowed: ${subject}. ${detail}`
    : `Not ruled on: ${subject}. The judge's reply was of no use, as ${detail}.`;
}
