import type { Ruling } from '../conversation/ruling.ts';

/** A ruling in a sentence. `subject` is what the gate had found. */
export function describeRuling({ kind, detail, subject }: Ruling & { subject: string }): string {
  if (kind === 'granted') return `Allowed by "${detail}": ${subject}.`;
  return kind === 'refused'
    ? `Not allowed: ${subject}. ${detail}`
    : `Not ruled on: ${subject}. The judge's reply was of no use, as ${detail}.`;
}
